package check

import (
	"cmp"
	"slices"

	"sluice.dev/sluice/internal/check/vap"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

const tokenMountPath = "/var/run/secrets/kubernetes.io/serviceaccount"

// fromTemplate returns the manifest of a core kind that a controller makes from a template.
func fromTemplate(template *doc.Node, kind, namespace string) *doc.Node {
	metadata := template.Get("metadata")
	return doc.Map(
		doc.F("apiVersion", doc.String("v1")), doc.F("kind", doc.String(kind)), doc.F("spec", template.Get("spec")),
		doc.F("metadata", doc.Map(
			doc.F("namespace", doc.String(namespace)), doc.F("labels", metadata.Get("labels")), doc.F("annotations", metadata.Get("annotations")),
		)),
	)
}

// claimOf returns a claim of a StatefulSet, which gets the labels of the set's selector.
func (*serverView) claimOf(r *policyRequest) *vap.Object {
	root := fromTemplate(r.source, "PersistentVolumeClaim", r.Namespace)
	for _, label := range r.about.Get("spec", "selector", "matchLabels").Fields() {
		root = root.Set(label.Value, "metadata", "labels", label.Key)
	}
	claim := vap.Stored(root, nil)
	claim.Unknown = append(claim.Unknown, kinds.Path{"metadata", "name"}, kinds.Path{"metadata", "ownerReferences"})
	return claim
}

// podOf returns a workload's pod as its controller would create it.
func (s *serverView) podOf(o *objects.Object, namespace string) *vap.Object {
	root := fromTemplate(o.Template(), "Pod", namespace)
	if !o.Meaning().CopiesTemplate {
		return vap.Partial(root)
	}
	for _, claim := range o.Get("spec", "volumeClaimTemplates").Items() {
		volume := doc.Map(doc.F("name", claim.Get("metadata", "name")), doc.F("persistentVolumeClaim", doc.Map()))
		root = root.Set(root.Get("spec", "volumes").Append(volume), "spec", "volumes")
	}
	pod := vap.Stored(root, nil)
	s.admitPod(pod, namespace)

	owner, labels, fields := controllerOfPods(o)
	pod.Root = pod.Root.Set(doc.List(owner.Set(doc.Bool(true), "controller")), "metadata", "ownerReferences")
	pod.Unknown = append(pod.Unknown, kinds.Path{"metadata", "name"}, kinds.Path{"metadata", "generateName"}, kinds.Path{"metadata", "ownerReferences", doc.Each})
	pod.Unknown = append(pod.Unknown, fields...)
	for _, label := range labels {
		pod.Root = pod.Root.Set(doc.Null(), "metadata", "labels", label)
		pod.Unknown = append(pod.Unknown, kinds.Path{"metadata", "labels", label})
	}
	pod.Root = pod.Root.Update(func(claim *doc.Node) *doc.Node {
		if claim.Get("claimName").Str() == "" {
			return claim.Set(doc.Null(), "claimName")
		}
		return claim
	}, "spec", "volumes", doc.Each, "persistentVolumeClaim")
	return pod
}

// controllerOfPods returns what is known of the owner of a workload's pods, and the labels and other fields that it sets on them.
func controllerOfPods(o *objects.Object) (owner *doc.Node, labels []string, fields []kinds.Path) {
	ownedBy := func(apiVersion, kind string) *doc.Node {
		return doc.StringMap(map[string]string{"apiVersion": apiVersion, "kind": kind})
	}
	itself := ownedBy(o.APIVersion(), o.Kind()).SetString(o.Name(), "name")
	switch o.GroupKind().String() {
	case "Deployment.apps":
		return ownedBy("apps/v1", "ReplicaSet"), []string{"pod-template-hash"}, nil
	case "StatefulSet.apps":
		return itself, []string{"controller-revision-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"},
			[]kinds.Path{{"spec", "hostname"}, {"spec", "subdomain"}, {"spec", "volumes", doc.Each, "persistentVolumeClaim", "claimName"}}
	case "DaemonSet.apps":
		return itself, []string{"controller-revision-hash", "pod-template-generation"}, []kinds.Path{{"spec", "affinity", "nodeAffinity"}}
	case "Job.batch", "CronJob.batch":
		return ownedBy("batch/v1", "Job"), vap.JobLabels(), []kinds.Path{{"metadata", "finalizers"}}
	case "ReplicaSet.apps", "ReplicationController":
		return itself, nil, nil
	}
	return doc.Map(), nil, nil
}

// admitPod does to a pod what the server's own mutating plugins do. Where that depends on the cluster, the fields become unknown.
func (s *serverView) admitPod(pod *vap.Object, namespace string) {
	spec := pod.Root.Get("spec")
	name := objects.ServiceAccount(spec)
	spec = spec.SetString(name, "serviceAccountName").SetString(name, "serviceAccount")
	var account *doc.Node
	if o := s.find("", "ServiceAccount", namespace, name); o != nil {
		account = o.Root
	}
	if !cmp.Or(spec.Get("automountServiceAccountToken"), account.Get("automountServiceAccountToken")).IsFalse() {
		spec = withToken(spec)
	}
	pod.Root = pod.Root.Set(withDefaultTolerations(spec), "spec")

	unknownIf := func(applies bool, paths ...kinds.Path) {
		if applies {
			pod.Unknown = append(pod.Unknown, paths...)
		}
	}
	inContainers := func(field string) []kinds.Path {
		return []kinds.Path{{"spec", "containers", doc.Each, field}, {"spec", "initContainers", doc.Each, field}}
	}
	limited := slices.ContainsFunc(s.ofKind("", "LimitRange"), func(o *objects.Object) bool { return o.Namespace() == namespace })
	hasDefaultPriority := slices.ContainsFunc(s.ofKind(schedulingGroup, "PriorityClass"), func(o *objects.Object) bool { return o.Get("globalDefault").IsTrue() })
	unknownIf(account == nil || account.Get("imagePullSecrets").Len() > 0 || s.facts.HasSCCs(), kinds.Path{"spec", "imagePullSecrets"})
	unknownIf(limited, inContainers("resources")...)
	unknownIf(hasDefaultPriority, kinds.Path{"spec", "priorityClassName"})
	unknownIf(spec.Get("runtimeClassName").IsSet(), kinds.Path{"spec", "overhead"}, kinds.Path{"spec", "nodeSelector"})
	unknownIf(s.facts.HasSCCs(), append(inContainers("securityContext"), kinds.Path{"spec", "securityContext"}, kinds.Path{"metadata", "annotations"})...)
}

func withToken(spec *doc.Node) *doc.Node {
	const name = "kube-api-access-xxxxx"
	mounted := objects.UpdateContainers(spec, func(container *doc.Node) *doc.Node {
		mounts := container.Get("volumeMounts")
		if mounts.Find("mountPath", tokenMountPath) != nil {
			return container
		}
		mount := doc.StringMap(map[string]string{"name": name, "mountPath": tokenMountPath}).Set(doc.Bool(true), "readOnly")
		return container.Set(mounts.Append(mount), "volumeMounts")
	})
	if mounted == spec {
		return spec
	}
	item := func(path string) *doc.Node { return doc.Map(doc.F("path", doc.String(path))) }
	sources := doc.List(
		doc.Map(doc.F("serviceAccountToken", item("token").Set(doc.Int(3607), "expirationSeconds"))),
		doc.Map(doc.F("configMap", doc.Map(doc.F("name", doc.String("kube-root-ca.crt")), doc.F("items", doc.List(item("ca.crt").SetString("ca.crt", "key")))))),
		doc.Map(doc.F("downwardAPI", doc.Map(doc.F("items", doc.List(
			item("namespace").Set(doc.StringMap(map[string]string{"apiVersion": "v1", "fieldPath": "metadata.namespace"}), "fieldRef"),
		))))),
	)
	volume := doc.Map(doc.F("name", doc.String(name)), doc.F("projected", doc.Map(doc.F("defaultMode", doc.Int(0o644)), doc.F("sources", sources))))
	return mounted.Set(spec.Get("volumes").Append(volume), "volumes")
}

func withDefaultTolerations(spec *doc.Node) *doc.Node {
	for _, key := range []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} {
		if !objects.Tolerates(spec, key, "", "NoExecute") {
			toleration := doc.StringMap(map[string]string{"key": key, "operator": "Exists", "effect": "NoExecute"}).Set(doc.Int(300), "tolerationSeconds")
			spec = spec.Set(spec.Get("tolerations").Append(toleration), "tolerations")
		}
	}
	return spec
}
