package functions

import (
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/transform"
)

const (
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	masterRole       = "node-role.kubernetes.io/master"
	workerRole       = "node-role.kubernetes.io/worker"
	// MicroK8s sets no role label, but this one.
	microK8sRole      = "node.kubernetes.io/microk8s-controlplane"
	microK8sRoleValue = "microk8s-controlplane"
)

var controlPlaneFunction = transform.Descriptor{
	Kind: "ControlPlane", Decode: transform.Decode[controlPlane], Fact: "nodes",
	Automatic: func(facts *cluster.Facts) transform.Spec {
		if len(facts.Nodes) == 0 {
			return nil
		}
		return &controlPlane{Nodes: facts.Nodes}
	},
}

// controlPlane fits the pods that ask for the control plane to the way this cluster labels and taints it.
type controlPlane struct {
	// Nodes stands in for the cluster's pools.
	Nodes map[string]cluster.NodePool `json:"nodes"`
	Pos   doc.Pos
}

func (c *controlPlane) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(c.Nodes)) {
		for _, taint := range c.Nodes[name].Taints {
			if taint.Key == "" || !slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, taint.Effect) {
				return transform.Invalid("nodes", "A taint of the pool "+name+" lacks a key or a known effect.",
					"give it a key, and the effect NoSchedule, PreferNoSchedule or NoExecute")
			}
		}
	}
	return nil
}

func (c *controlPlane) Apply(set *transform.Set) error {
	nodes := c.Nodes
	if len(nodes) == 0 {
		nodes = set.Cluster.Nodes
	}
	if len(nodes) == 0 {
		return findings.Configf(c.Pos, "ControlPlane knows no node pools to fit pods to.").
			WithFix("state the control plane's labels and taints in spec.nodes")
	}
	if pools := controlPlanePoolsOf(nodes); len(pools) > 0 {
		for _, o := range set.Objects {
			o.UpdatePodSpec(pools.fit)
		}
	}
	return nil
}

// controlPlanePools are the pools that have control-plane nodes, in the order of their names.
type controlPlanePools []cluster.NodePool

func controlPlanePoolsOf(nodes map[string]cluster.NodePool) (pools controlPlanePools) {
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		pool := nodes[name]
		_, isWorker := pool.Labels[workerRole]
		// Some hosted clusters put the master role on plain workers.
		isControlPlane := hasRole(pool, controlPlaneRole) || hasRole(pool, microK8sRole) || hasRole(pool, masterRole) && !isWorker
		if isControlPlane && (pool.Count == nil || *pool.Count > 0) {
			pools = append(pools, pool)
		}
	}
	return pools
}

func isRoleKey(key string) bool {
	return key == controlPlaneRole || key == masterRole || key == microK8sRole
}

// isRoleValue is true for the ways of saying that a node has a role.
func isRoleValue(value string) bool {
	return value == "" || value == "true" || value == microK8sRoleValue
}

func hasRole(pool cluster.NodePool, key string) bool {
	value, found := pool.Labels[key]
	return found && isRoleValue(value)
}

// roleLabel returns the label that marks pool, under the wanted key if it has that one.
func roleLabel(pool cluster.NodePool, wanted string) (key, value string) {
	for _, key = range []string{wanted, controlPlaneRole, masterRole, microK8sRole} {
		if hasRole(pool, key) {
			break
		}
	}
	return key, pool.Labels[key]
}

func (p controlPlanePools) fit(pod *doc.Node) *doc.Node {
	required := []string{"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms", doc.Each}
	preferred := []string{"affinity", "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution", doc.Each, "preference"}
	pod = pod.Update(p.fitSelector, "nodeSelector")
	pod = p.fitTerms(p.fitTerms(pod, required), preferred)

	selector, terms := pod.Get("nodeSelector"), slices.Collect(pod.All(required...))
	for _, pool := range p {
		asked := selectsRole(selector, pool) || slices.ContainsFunc(terms, func(term *doc.Node) bool { return termSelectsRole(term, pool) })
		if asked && !selectorRulesOut(selector, pool) {
			pod = tolerate(pod, pool.Taints)
		}
	}
	return pod
}

func asksForRole(field doc.Field) bool {
	return isRoleKey(field.Key) && field.Value.Kind() == doc.StringKind && isRoleValue(field.Value.Str())
}

// selectsRole reports whether a nodeSelector asks for the control plane, and only in ways that pool answers to.
func selectsRole(selector *doc.Node, pool cluster.NodePool) (asks bool) {
	for _, field := range selector.Fields() {
		if asksForRole(field) {
			if value, found := pool.Labels[field.Key]; !found || value != field.Value.Str() {
				return false
			}
			asks = true
		}
	}
	return asks
}

// selectorRulesOut reports whether a nodeSelector wants another value for one of pool's labels, its role aside.
func selectorRulesOut(selector *doc.Node, pool cluster.NodePool) bool {
	return slices.ContainsFunc(selector.Fields(), func(field doc.Field) bool {
		value, found := pool.Labels[field.Key]
		return found && !asksForRole(field) && value != field.Value.Text()
	})
}

func (p controlPlanePools) fitSelector(selector *doc.Node) *doc.Node {
	open := slices.DeleteFunc(slices.Clone(p), func(pool cluster.NodePool) bool { return selectorRulesOut(selector, pool) })
	if len(open) == 0 || slices.ContainsFunc(open, func(pool cluster.NodePool) bool { return selectsRole(selector, pool) }) {
		return selector
	}
	for _, field := range selector.Fields() {
		if asksForRole(field) {
			key, value := roleLabel(open[0], field.Key)
			selector = selector.Without(field.Key).Set(doc.String(value).At(field.Value.Pos()), key)
		}
	}
	return selector
}

// expressionAsksForRole is false for NotIn and DoesNotExist: a pod that avoids the control plane is left alone.
func expressionAsksForRole(expression *doc.Node) bool {
	operator, values := expression.Get("operator").Str(), expression.Get("values").Strs()
	return isRoleKey(expression.Get("key").Str()) && (operator == "Exists" || operator == "In" && slices.ContainsFunc(values, isRoleValue))
}

// termSelectsRole is [selectsRole] for a term of a node affinity.
func termSelectsRole(term *doc.Node, pool cluster.NodePool) (asks bool) {
	for _, expression := range term.Get("matchExpressions").Items() {
		if expressionAsksForRole(expression) {
			if !objects.MatchesNode(expression, pool.Labels) {
				return false
			}
			asks = true
		}
	}
	return asks
}

// fitTerms fits the terms at keys, unless one fits already: charts often list a term for each spelling.
func (p controlPlanePools) fitTerms(pod *doc.Node, keys []string) *doc.Node {
	for term := range pod.All(keys...) {
		if slices.ContainsFunc(p, func(pool cluster.NodePool) bool { return termSelectsRole(term, pool) }) {
			return pod
		}
	}
	return pod.Update(func(expression *doc.Node) *doc.Node {
		if !expressionAsksForRole(expression) {
			return expression
		}
		key, value := roleLabel(p[0], expression.Get("key").Str())
		if values := expression.Get("values"); expression.Get("operator").Str() == "In" && !slices.Contains(values.Strs(), value) {
			expression = expression.Set(values.Append(doc.String(value).At(values.Pos())), "values")
		}
		return expression.SetString(key, "key")
	}, append(slices.Clip(keys), "matchExpressions", doc.Each)...)
}

// tolerate adds a toleration for each lasting taint that would keep pod away.
func tolerate(pod *doc.Node, taints []cluster.Taint) *doc.Node {
	for _, taint := range taints {
		// These taints mark a node that is not ready. Only the pod's author may choose to tolerate them.
		transient := strings.HasPrefix(taint.Key, "node.kubernetes.io/") || strings.HasPrefix(taint.Key, "node.cloudprovider.kubernetes.io/")
		tolerations := pod.Get("tolerations")
		if transient || taint.Effect == "PreferNoSchedule" || tolerations.IsSet() && tolerations.Kind() != doc.ListKind ||
			objects.Tolerates(pod, taint.Key, taint.Value, taint.Effect) {
			continue
		}
		toleration := map[string]string{"key": taint.Key, "operator": "Exists", "effect": taint.Effect}
		if taint.Value != "" {
			toleration["operator"] = "Equal"
			toleration["value"] = taint.Value
		}
		pod = pod.Set(tolerations.Append(doc.StringMap(toleration)), "tolerations")
	}
	return pod
}
