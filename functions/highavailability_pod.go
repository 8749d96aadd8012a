package functions

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

const (
	requiredTerms = "requiredDuringSchedulingIgnoredDuringExecution"
	// failoverSeconds is how long a pod stays on a lost node. Kubernetes' default is 300.
	failoverSeconds = 60
)

var (
	lostNodeTaints = []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}
	// podWideRights change what every container may do, so one workload's must not spread to the others.
	podWideRights = []string{"hostIPC", "hostNetwork", "hostPID", "securityContext", "shareProcessNamespace"}
)

// template merges the sources' pod templates, labels aside, into one that fails over.
func (h *highAvailability) template(sources []*objects.Object, selector *doc.Node) (*doc.Node, error) {
	pod, annotations := h.newMerge("the pod's "), h.newMerge("the pod's annotation ")
	for _, o := range sources {
		if err := h.checkSource(o, sources[0]); err != nil {
			return nil, err
		}
		own := followSelector(o, selector).Without("serviceAccountName").Without("serviceAccount")
		if err := pod.add(o, own); err != nil {
			return nil, err
		}
		if err := annotations.add(o, o.Template().Get("metadata", "annotations")); err != nil {
			return nil, err
		}
	}
	merged, err := h.electLeaders(pod.result)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(h.NodeSelector)) {
		if old := merged.Get("nodeSelector", key); old.IsSet() && old.Text() != h.NodeSelector[key] {
			return nil, h.refuse("make them agree: spec.nodeSelector can only narrow the choice of nodes",
				"spec.nodeSelector asks for %s=%s, but the sidecars need %s=%s.", key, h.NodeSelector[key], key, old.Text())
		}
		merged = merged.Set(doc.String(h.NodeSelector[key]).At(h.Pos), "nodeSelector", key)
	}
	merged = h.leaveLostNodes(h.keepApart(merged, selector)).Set(doc.String(h.Name).At(h.Pos), "serviceAccountName")
	return doc.Map(doc.F("spec", merged)).Set(annotations.result, "metadata", "annotations"), nil
}

func (h *highAvailability) checkSource(o, first *objects.Object) error {
	if !slices.ContainsFunc(o.PodSpec().Get("containers").Items(), func(c *doc.Node) bool { return sidecarRole(c) != "" }) {
		return h.refuse("take it out of spec.targets", "%s runs no CSI attacher, provisioner, resizer, snapshotter or health monitor.", o.ID())
	}
	if o.Get("spec", "volumeClaimTemplates").Len() > 0 {
		return h.refuse("take it out of spec.targets", "%s has volumeClaimTemplates, whose data a Deployment would leave behind.", o.ID())
	}
	isOff := func(n *doc.Node) bool { return !n.IsTrue() && n.Len() == 0 }
	for _, key := range podWideRights {
		if a, b := first.PodSpec().Get(key), o.PodSpec().Get(key); !a.Equal(b) && (!isOff(a) || !isOff(b)) {
			return h.conflict(first, o, "the pod's "+key)
		}
	}
	return nil
}

func (h *highAvailability) conflict(a, b *objects.Object, what string) error {
	return h.refuse("make them agree, or rename one of the two, in a Patch before this function",
		"%s and %s cannot be merged: they differ in %s.", a.ID(), b.ID(), what)
}

// A fieldMerge joins the same part of several objects, and remembers who brought what.
type fieldMerge struct {
	result   *doc.Node
	owners   map[string]*objects.Object
	conflict func(a, b *objects.Object, field string) error
}

func (h *highAvailability) newMerge(prefix string) *fieldMerge {
	return &fieldMerge{
		owners:   map[string]*objects.Object{},
		conflict: func(a, b *objects.Object, field string) error { return h.conflict(a, b, prefix+field) },
	}
}

func (m *fieldMerge) add(o *objects.Object, fields *doc.Node) error {
	for _, field := range fields.Fields() {
		var err error
		switch field.Key {
		case "containers", "initContainers", "volumes", "imagePullSecrets":
			err = m.addItems(o, field, func(item *doc.Node) string { return "name=" + item.Get("name").Str() })
		case "tolerations", "topologySpreadConstraints":
			err = m.addItems(o, field, (*doc.Node).String)
		case "nodeSelector":
			for _, label := range field.Value.Fields() {
				if err := m.addValue(o, label.Value, field.Key, label.Key); err != nil {
					return err
				}
			}
		default:
			err = m.addValue(o, field.Value, field.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *fieldMerge) addValue(o *objects.Object, value *doc.Node, keys ...string) error {
	path := doc.Path{}.Key(keys...).String()
	switch old := m.result.Get(keys...); {
	case !value.IsSet():
	case old == nil:
		m.result = m.result.Set(value, keys...)
		m.owners[path] = o
	case !old.Equal(value):
		return m.conflict(m.owners[path], o, path)
	}
	return nil
}

func (m *fieldMerge) addItems(o *objects.Object, list doc.Field, identity func(*doc.Node) string) error {
	for _, item := range list.Value.Items() {
		id, merged := identity(item), m.result.Get(list.Key)
		path := list.Key + "[" + id + "]"
		if i := slices.IndexFunc(merged.Items(), func(other *doc.Node) bool { return identity(other) == id }); i < 0 {
			m.result = m.result.Set(merged.Append(item), list.Key)
			m.owners[path] = o
		} else if !merged.Items()[i].Equal(item) {
			return m.conflict(m.owners[path], o, path)
		}
	}
	return nil
}

// followSelector returns o's pod, in which the rules that spread its own replicas name the new ones.
func followSelector(o *objects.Object, selector *doc.Node) *doc.Node {
	follow := func(old *doc.Node) *doc.Node {
		if selectsPodsOf(old, o) {
			return selector
		}
		return old
	}
	return o.PodSpec().
		Update(follow, "affinity", "podAntiAffinity", requiredTerms, doc.Each, "labelSelector").
		Update(follow, "affinity", "podAntiAffinity", "preferredDuringSchedulingIgnoredDuringExecution", doc.Each, "podAffinityTerm", "labelSelector").
		Update(follow, "topologySpreadConstraints", doc.Each, "labelSelector")
}

func (h *highAvailability) keepApart(pod, selector *doc.Node) *doc.Node {
	term := doc.Map(doc.F("labelSelector", selector), doc.F("topologyKey", doc.String("kubernetes.io/hostname"))).AllAt(h.Pos)
	terms := pod.Get("affinity", "podAntiAffinity", requiredTerms)
	if slices.ContainsFunc(terms.Items(), term.Equal) {
		return pod
	}
	return pod.Set(terms.Append(term), "affinity", "podAntiAffinity", requiredTerms)
}

// leaveLostNodes puts its tolerations first: eviction goes by the first that fits a taint, and the pod's own may fit all for ever.
func (h *highAvailability) leaveLostNodes(pod *doc.Node) *doc.Node {
	var tolerations []*doc.Node
	for _, taint := range lostNodeTaints {
		tolerations = append(tolerations, doc.StringMap(map[string]string{"key": taint, "operator": "Exists", "effect": "NoExecute"}).
			Set(doc.Int(failoverSeconds), "tolerationSeconds").AllAt(h.Pos))
	}
	for _, own := range pod.Get("tolerations").Items() {
		if !slices.Contains(lostNodeTaints, own.Get("key").Str()) || own.Get("effect").Str() != "NoExecute" {
			tolerations = append(tolerations, own)
		}
	}
	return pod.Set(doc.List(tolerations...), "tolerations")
}
