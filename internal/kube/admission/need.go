package admission

import (
	"cmp"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// A Need is the least that admits a pod.
type Need struct {
	// Level is the strictest level that admits the pod, once its SCC has filled in defaults.
	Level Level
	// Reasons says why the next stricter level does not.
	Reasons Reasons
	// SCC names the SCC to grant. It is empty if the account has one that will do, or if Tailored is set.
	SCC string
	// Tailored is set when only privileged, of the default SCCs, admits a pod that asks for far less. See [TailorSCC].
	Tailored bool
}

// Need returns the least that admits o's pods. With root, their images must be left to start as root.
// A malformed pod needs nothing.
func (m *Model) Need(o *objects.Object, root bool) Need {
	return m.need(o, root, m.sccsApply(o.Namespace()))
}

func (m *Model) need(o *objects.Object, root, underSCCs bool) Need {
	var need Need
	plain := m.typed(o, nil)
	if plain == nil {
		return need
	}
	need.Level, need.Reasons = plain.level()
	if !underSCCs {
		return need
	}
	root = root && mayStartAsRoot(o.PodSpec())
	suits := func(s *scc) bool { return s != nil && (!root || s.strategy("runAsUser") == runAsAny) }
	chosen := m.firstSCC(o)
	if !suits(chosen) {
		chosen = m.leastSCC(o, need.Level, suits)
		if chosen == nil {
			need.Tailored = need.Level < Privileged && requiredSCC(o) == ""
			return need
		}
		need.SCC = chosen.name
	}
	need.Level, need.Reasons = m.typed(o, chosen).level()
	return need
}

// leastSCC returns the least default SCC that admits o's pods, or nil. A pod that keeps off the host gets none that opens it.
func (m *Model) leastSCC(o *objects.Object, level Level, suits func(*scc) bool) *scc {
	pinned := requiredSCC(o)
	for _, preset := range defaultSCCs() {
		s := findSCC(m.sccs, preset.name)
		opensHost := preset.Get("allowHostNetwork").IsTrue() || preset.Get("allowHostDirVolumePlugin").IsTrue()
		if pinned != "" && pinned != s.name || opensHost && level < Privileged {
			continue
		}
		if suits(s) && len(m.refusals(s, o)) == 0 {
			return s
		}
	}
	return nil
}

func mayStartAsRoot(pod *doc.Node) bool {
	return objects.FindContainer(pod, func(c *doc.Node) bool {
		return !objects.EffectiveSecurity(pod, c, "runAsNonRoot").IsTrue() && objects.EffectiveSecurity(pod, c, "runAsUser").IntOr(0) == 0
	}) != nil
}

// TailorSCC returns an SCC, for one account, that allows what its workloads ask for and nothing on the host.
// Their pods must meet the baseline level.
func TailorSCC(account rbac.Account, workloads []*objects.Object, root bool) *doc.Node {
	base := findSCC(defaultSCCs(), anyUIDSCC)
	users := mustRunAsRange
	seLinux := mustRunAs
	volumes := base.Get("volumes").Strs()
	var capabilities, sysctls []string
	profiles := []string{"runtime/default"}
	for _, o := range workloads {
		pod := o.PodSpec()
		for _, owner := range append(slices.Collect(objects.Containers(pod)), pod) {
			context := owner.Get("securityContext")
			capabilities = append(capabilities, context.Get("capabilities", "add").Strs()...)
			if name := objects.ProfileName(context.Get("seccompProfile")); name != "" && !slices.Contains(profiles, name) {
				profiles = append(profiles, name)
			}
			if context.Get("seLinuxOptions").Len() > 0 {
				seLinux = runAsAny
			}
			if uid, fixed := context.Get("runAsUser").Int(); fixed {
				users = mustRunAsNonRoot
				root = root || uid == 0
			}
			root = root || context.Get("runAsNonRoot").IsFalse()
		}
		for _, volume := range pod.Get("volumes").Items() {
			kind := volumeType(volume)
			volumes = append(volumes, cmp.Or(sccVolumeNames[kind], kind))
		}
		for name := range pod.All("securityContext", "sysctls", doc.Each, "name") {
			if !slices.Contains(safeSysctls, name.Str()) {
				sysctls = append(sysctls, name.Str())
			}
		}
	}
	tailored := base.Node
	if root {
		users = runAsAny
	} else {
		tailored = tailored.Without("priority").Set(doc.Strings("ALL"), "requiredDropCapabilities")
	}
	if slices.Contains(capabilities, "MKNOD") && root {
		tailored = tailored.Without("requiredDropCapabilities") // An SCC may not both allow and drop one.
	}
	for _, required := range []string{
		"allowHostDirVolumePlugin", "allowHostIPC", "allowHostNetwork", "allowHostPID", "allowHostPorts",
		"allowPrivilegedContainer", "readOnlyRootFilesystem",
	} {
		tailored = tailored.Set(doc.Bool(false), required)
	}
	return tailored.Set(doc.String(sccGroup+"/v1"), "apiVersion").Set(doc.String(sccKind), "kind").
		Set(doc.String(account.Namespace+"."+account.Name), "metadata", "name").
		Set(doc.Strings(account.User()), "users").
		Set(strategy(users), "runAsUser").
		Set(strategy(seLinux), "seLinuxContext").
		Set(doc.Strings(profiles...), "seccompProfiles").
		Set(sortedSet(capabilities), "allowedCapabilities").
		Set(sortedSet(sysctls), "allowedUnsafeSysctls").
		Set(sortedSet(volumes), "volumes")
}

func sortedSet(values []string) *doc.Node {
	if len(values) == 0 {
		return nil
	}
	return doc.Strings(slices.Compact(slices.Sorted(slices.Values(values)))...)
}
