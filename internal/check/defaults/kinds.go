package defaults

import (
	"encoding/base64"
	"math"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// Builtin returns an object of one of Kubernetes' own kinds with its defaults, and reports whether those of its kind are known.
// The object must have been through its Go type, which adds the maps that are never left out.
func Builtin(root *doc.Node) (_ *doc.Node, known bool) {
	o := &objects.Object{Root: root}
	o.UpdatePodSpec(func(pod *doc.Node) *doc.Node {
		return Fill(PodSpec(pod), "securityContext", doc.Map()).Update(volume, "volumes", doc.Each)
	})
	root = o.Root
	switch o.GroupKind().String() {
	case "Pod":
		return root.Update(barePod, "spec"), true
	case "Deployment.apps":
		return root.Update(deployment, "spec"), true
	case "DaemonSet.apps":
		return root.Update(daemonSet, "spec"), true
	case "StatefulSet.apps":
		return root.Update(statefulSet, "spec"), true
	case "ReplicaSet.apps":
		return Fill(root, "spec.replicas", doc.Int(1)), true
	case "Job.batch":
		return Fill(root.Update(job, "spec"), "metadata.labels", root.Get("spec", "template", "metadata", "labels")), true
	case "CronJob.batch":
		return root.Update(cronJob, "spec"), true
	case "Service":
		return root.Update(service, "spec"), true
	case "Secret":
		return Fill(MoveStringData(root), "type", doc.String("Opaque")), true
	case "Namespace":
		root = Fill(root, "spec.finalizers", doc.Strings("kubernetes"))
		return root.SetString(o.Name(), "metadata", "labels", "kubernetes.io/metadata.name"), true
	case "PersistentVolumeClaim":
		return claim(root), true
	case "NetworkPolicy.networking.k8s.io":
		return root.Update(networkPolicy, "spec"), true
	case "RoleBinding." + rbac.Group, "ClusterRoleBinding." + rbac.Group:
		return Fill(root, "roleRef.apiGroup", doc.String(rbac.Group)).Update(subject, "subjects", doc.Each), true
	case "ConfigMap", "ServiceAccount", "ResourceQuota", "Ingress.networking.k8s.io", "PodDisruptionBudget.policy", "Role." + rbac.Group, "ClusterRole." + rbac.Group:
		return root, true
	}
	return root, false
}

// volume makes an emptyDir of one that has only a name.
func volume(n *doc.Node) *doc.Node {
	if n.Len() == 1 {
		return n.Set(doc.Map(), "emptyDir")
	}
	return n
}

func deployment(spec *doc.Node) *doc.Node {
	spec = table{"replicas": doc.Int(1), "revisionHistoryLimit": doc.Int(10), "progressDeadlineSeconds": doc.Int(600)}.fill(spec)
	return spec.Update(rolling(table{"maxSurge": doc.String("25%"), "maxUnavailable": doc.String("25%")}), "strategy")
}

func daemonSet(spec *doc.Node) *doc.Node {
	spec = Fill(spec, "revisionHistoryLimit", doc.Int(10))
	return spec.Update(rolling(table{"maxSurge": doc.Int(0), "maxUnavailable": doc.Int(1)}), "updateStrategy")
}

func rolling(settings table) func(strategy *doc.Node) *doc.Node {
	return func(strategy *doc.Node) *doc.Node {
		strategy = Fill(strategy, "type", doc.String("RollingUpdate"))
		if strategy.Get("type").Str() != "RollingUpdate" {
			return strategy
		}
		return Fill(strategy, "rollingUpdate", doc.Map()).Update(settings.fill, "rollingUpdate")
	}
}

func statefulSet(spec *doc.Node) *doc.Node {
	if spec.Get("updateStrategy", "type").Str() == "" {
		spec = spec.Update(rolling(nil), "updateStrategy")
	}
	spec = Fill(spec, "persistentVolumeClaimRetentionPolicy", doc.Map())
	return table{
		"replicas": doc.Int(1), "revisionHistoryLimit": doc.Int(10), "podManagementPolicy": doc.String("OrderedReady"),
		"updateStrategy.rollingUpdate.partition":           doc.Int(0),
		"persistentVolumeClaimRetentionPolicy.whenDeleted": doc.String("Retain"),
		"persistentVolumeClaimRetentionPolicy.whenScaled":  doc.String("Retain"),
	}.fill(spec).Update(claim, "volumeClaimTemplates", doc.Each)
}

func claim(root *doc.Node) *doc.Node { return Fill(root, "spec.volumeMode", doc.String("Filesystem")) }

func job(spec *doc.Node) *doc.Node {
	if spec.Get("parallelism") == nil {
		spec = Fill(spec, "completions", doc.Int(1))
	}
	retries := doc.Int(6)
	if spec.Get("backoffLimitPerIndex") != nil {
		retries = doc.Int(math.MaxInt32)
	}
	return table{
		"parallelism": doc.Int(1), "backoffLimit": retries, "completionMode": doc.String("NonIndexed"),
		"suspend": doc.Bool(false), "manualSelector": doc.Bool(false),
	}.fill(spec)
}

func cronJob(spec *doc.Node) *doc.Node {
	return table{
		"concurrencyPolicy": doc.String("Allow"), "suspend": doc.Bool(false),
		"successfulJobsHistoryLimit": doc.Int(3), "failedJobsHistoryLimit": doc.Int(1),
	}.fill(spec)
}

func service(spec *doc.Node) *doc.Node {
	spec = table{"type": doc.String("ClusterIP"), "sessionAffinity": doc.String("None"), "ports.*.protocol": doc.String("TCP")}.fill(spec)
	kind := spec.Get("type").Str()
	if kind != "ExternalName" {
		spec = Fill(spec, "internalTrafficPolicy", doc.String("Cluster"))
	}
	if kind == "NodePort" || kind == "LoadBalancer" || kind == "ClusterIP" && spec.Get("externalIPs").Len() > 0 {
		spec = Fill(spec, "externalTrafficPolicy", doc.String("Cluster"))
	}
	if kind == "LoadBalancer" {
		spec = Fill(spec, "allocateLoadBalancerNodePorts", doc.Bool(true))
	}
	return spec.Update(func(port *doc.Node) *doc.Node {
		if port.Get("targetPort").IntOr(-1) == 0 {
			return port.Set(port.Get("port"), "targetPort")
		}
		return port
	}, "ports", doc.Each)
}

// MoveStringData returns a Secret with its stringData encoded in its data, as the server stores it.
func MoveStringData(root *doc.Node) *doc.Node {
	for _, field := range root.Get("stringData").Fields() {
		root = root.SetString(base64.StdEncoding.EncodeToString([]byte(field.Value.Text())), "data", field.Key)
	}
	return root.Without("stringData")
}

func networkPolicy(spec *doc.Node) *doc.Node {
	types := doc.Strings("Ingress")
	if spec.Get("egress").Len() > 0 {
		types = doc.Strings("Ingress", "Egress")
	}
	return table{"policyTypes": types, "ingress.*.ports.*.protocol": doc.String("TCP"), "egress.*.ports.*.protocol": doc.String("TCP")}.fill(spec)
}

func subject(n *doc.Node) *doc.Node {
	if n.Get("kind").Str() == "ServiceAccount" {
		return n
	}
	return Fill(n, "apiGroup", doc.String(rbac.Group))
}
