package admission

import (
	"slices"
	"sync"

	"sluice.dev/sluice/internal/doc"
)

const (
	// everyonesSCC is granted to every authenticated user.
	everyonesSCC = "restricted-v2"
	// userNamespaceSCC is too, where it exists.
	userNamespaceSCC = "restricted-v3"
	anyUIDSCC        = "anyuid"
	privilegedSCC    = "privileged"
)

// The Kubernetes minors of the OpenShift releases that changed the SCCs.
const (
	openShift417 = 30
	openShift420 = 33
	openShift421 = 34
)

// versionedSCCs come with some releases only, or with an add-on. A cluster may have one that the model lacks.
var versionedSCCs = []string{"hostmount-anyuid-v2", "nested-container", "node-exporter", "restricted-v3"}

// defaultSCCs returns the SCCs that every OpenShift cluster has, from the least that can be granted to the most.
var defaultSCCs = sync.OnceValue(func() []*scc {
	restricted := doc.Map(
		doc.F("requiredDropCapabilities", doc.Strings("KILL", "MKNOD", "SETUID", "SETGID")),
		doc.F("runAsUser", strategy(mustRunAsRange)),
		doc.F("seLinuxContext", strategy(mustRunAs)),
		doc.F("fsGroup", strategy(mustRunAs)),
		doc.F("supplementalGroups", strategy(runAsAny)),
		doc.F("volumes", doc.Strings("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret")),
	)
	nonRoot := restricted.Set(strategy(mustRunAsNonRoot), "runAsUser").Set(strategy(runAsAny), "fsGroup")
	anyUID := nonRoot.Set(strategy(runAsAny), "runAsUser").Set(doc.Strings("MKNOD"), "requiredDropCapabilities")
	hostNetwork := allowing(restricted, "allowHostNetwork", "allowHostPorts").Set(strategy(mustRunAs), "supplementalGroups")
	hostMount := allowing(anyUID, "allowHostDirVolumePlugin").Set(anyUID.Get("volumes").Append(doc.String("nfs")), "volumes")
	host := []string{"allowHostDirVolumePlugin", "allowHostIPC", "allowHostNetwork", "allowHostPID", "allowHostPorts"}
	privileged := allowing(allowing(anyUID, host...), "allowPrivilegedContainer").
		Set(strategy(runAsAny), "seLinuxContext").Without("requiredDropCapabilities")
	for _, list := range []string{"allowedCapabilities", "allowedUnsafeSysctls", "seccompProfiles", "volumes"} {
		privileged = privileged.Set(doc.Strings("*"), list)
	}
	return []*scc{
		{everyonesSCC, secondVersion(restricted)},
		{"nonroot-v2", secondVersion(nonRoot)},
		{"restricted", restricted},
		{"nonroot", nonRoot},
		{anyUIDSCC, anyUID.Set(doc.Int(rootPriority), "priority")},
		{"hostnetwork-v2", secondVersion(hostNetwork)},
		{"hostnetwork", hostNetwork},
		{"hostmount-anyuid", hostMount},
		{"hostaccess", allowing(restricted, host...)},
		{privilegedSCC, privileged},
	}
})

// sccsOfRelease returns the default SCCs as one release has them. A minor of 0 is not known, and stands for the newest.
func sccsOfRelease(minor int) []*scc {
	sccs := slices.Clone(defaultSCCs())
	if minor == 0 || minor >= openShift417 {
		hostMount := findSCC(sccs, "hostmount-anyuid")
		sccs = append(sccs, &scc{"hostmount-anyuid-v2", hostMount.Set(strategy(runAsAny), "seLinuxContext")})
	}
	if minor != 0 && minor < openShift420 {
		for i, s := range sccs {
			volumes := slices.DeleteFunc(s.Get("volumes").Strs(), func(kind string) bool { return kind == "image" })
			sccs[i] = &scc{s.name, s.Set(doc.Strings(volumes...), "volumes")}
		}
		return sccs
	}
	restricted := findSCC(sccs, everyonesSCC).Node
	nested := inUserNamespace(restricted, 0).Without("requiredDropCapabilities").
		Set(doc.Bool(true), "allowPrivilegeEscalation").
		Set(doc.Strings("SETUID", "SETGID"), "allowedCapabilities").
		Set(doc.Strings("*"), "seccompProfiles").
		Set(doc.String("container_engine_t"), "seLinuxContext", "seLinuxOptions", "type")
	return append(sccs, &scc{userNamespaceSCC, inUserNamespace(restricted, 1000)}, &scc{"nested-container", nested})
}

// inUserNamespace makes an SCC require a user namespace, and allow every id in it from first on.
func inUserNamespace(n *doc.Node, first int64) *doc.Node {
	low := doc.Int(first)
	high := doc.Int(65534)
	groups := strategy(mustRunAs).Set(doc.List(doc.Map(doc.F("min", low), doc.F("max", high))), "ranges")
	return n.Set(doc.String("RequirePodLevel"), "userNamespaceLevel").
		Set(strategy(mustRunAsRange).Set(low, "uidRangeMin").Set(high, "uidRangeMax"), "runAsUser").
		Set(groups, "fsGroup").
		Set(groups, "supplementalGroups")
}

// rootPriority puts an SCC ahead of restricted-v2, which would otherwise take the pod and assign it a user.
const rootPriority = 10

func secondVersion(first *doc.Node) *doc.Node {
	return first.Set(doc.Bool(false), "allowPrivilegeEscalation").
		Set(doc.Strings("NET_BIND_SERVICE"), "allowedCapabilities").
		Set(doc.Strings("ALL"), "requiredDropCapabilities").
		Set(doc.Strings("runtime/default"), "seccompProfiles")
}

func strategy(name string) *doc.Node { return doc.Map(doc.F("type", doc.String(name))) }

func allowing(n *doc.Node, fields ...string) *doc.Node {
	for _, field := range fields {
		n = n.Set(doc.Bool(true), field)
	}
	return n
}
