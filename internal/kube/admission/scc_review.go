package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// firstAllocatedID is where OpenShift starts handing out ranges of ids to namespaces.
const firstAllocatedID = 1_000_000_000

var safeSysctls = []string{
	"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports",
	"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout", "net.ipv4.tcp_keepalive_intvl",
	"net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_syncookies",
}

// laterSafeSysctls are safe from OpenShift 4.21.
var laterSafeSysctls = []string{"net.ipv4.tcp_rmem", "net.ipv4.tcp_wmem"}

// A review is one SCC's look at one pod. What the pod leaves unset, admission fills with a value that passes.
type review struct {
	scc *scc
	pod *doc.Node
	// allocated holds the annotations of the pod's Namespace.
	allocated *doc.Node
	reasons   Reasons
}

func (m *Model) refusals(s *scc, o *objects.Object) Reasons {
	r := review{scc: s, pod: o.PodSpec(), allocated: m.namespaceMetadata(o.Namespace()).Get("annotations")}
	for container := range objects.Containers(r.pod) {
		r.container(container)
	}
	r.host()
	r.volumes()
	r.groups()
	r.sysctls(m.facts.Minor())
	r.seccomp(r.pod.Get("securityContext", "seccompProfile"))
	r.seLinux(r.pod.Get("securityContext", "seLinuxOptions"))
	return r.reasons
}

func (r *review) refuse(at *doc.Node, format string, args ...any) { r.add(at, false, format, args...) }

func (r *review) add(at *doc.Node, unsure bool, format string, args ...any) {
	reason := Reason{Text: fmt.Sprintf(format, args...), At: at, unsure: unsure}
	if !slices.ContainsFunc(r.reasons, func(other Reason) bool { return other.Text == reason.Text }) {
		r.reasons = append(r.reasons, reason)
	}
}

func (r *review) container(container *doc.Node) {
	name := container.Get("name").Str()
	context := container.Get("securityContext")
	if n := context.Get("privileged"); n.IsTrue() && !r.scc.Get("allowPrivilegedContainer").IsTrue() {
		r.refuse(n, "container %q may not be privileged", name)
	}
	if n := context.Get("allowPrivilegeEscalation"); n.IsTrue() && r.scc.Get("allowPrivilegeEscalation").IsFalse() {
		r.refuse(n, "container %q may not allow privilege escalation", name)
	}
	if n := context.Get("readOnlyRootFilesystem"); n.IsFalse() && r.scc.Get("readOnlyRootFilesystem").IsTrue() {
		r.refuse(n, "container %q must have a read-only root filesystem", name)
	}
	for _, n := range context.Get("capabilities", "add").Items() {
		if !r.scc.lists("allowedCapabilities", n.Str()) && !r.scc.lists("defaultAddCapabilities", n.Str()) {
			r.refuse(n, "container %q may not add capability %s", name, n.Str())
		}
	}
	for n := range container.All("ports", doc.Each) {
		port := n.Get("hostPort")
		if port.IntOr(0) == 0 && r.pod.Get("hostNetwork").IsTrue() {
			port = n.Get("containerPort") // The API server makes it a host port.
		}
		if port.IntOr(0) != 0 && !r.scc.Get("allowHostPorts").IsTrue() {
			r.refuse(port, "container %q may not use host port %s", name, port.Text())
		}
	}
	r.user(container)
	r.seccomp(context.Get("seccompProfile"))
	r.seLinux(context.Get("seLinuxOptions"))
}

func (r *review) user(container *doc.Node) {
	user := objects.EffectiveSecurity(r.pod, container, "runAsUser")
	options := r.scc.Get("runAsUser")
	uid, fixed := user.Int()
	switch r.scc.strategy("runAsUser") {
	case mustRunAsNonRoot:
		if fixed && uid == 0 {
			r.refuse(user, "runAsUser may not be 0")
		} else if n := objects.EffectiveSecurity(r.pod, container, "runAsNonRoot"); !fixed && n.IsFalse() {
			r.refuse(n, "runAsNonRoot may not be false")
		}
	case mustRunAs:
		if fixed && !user.Equal(options.Get("uid")) {
			r.refuse(user, "runAsUser must be %s", options.Get("uid").Text())
		}
	case mustRunAsRange:
		ranges := parseRanges(r.allocated.Get("openshift.io/sa.scc.uid-range").Str())
		if low, high := options.Get("uidRangeMin"), options.Get("uidRangeMax"); low.IsSet() && high.IsSet() {
			ranges = []idRange{{low.IntOr(0), high.IntOr(0)}}
		}
		r.id("runAsUser", user, ranges)
	}
}

func (r *review) groups() {
	allocated := parseRanges(cmp.Or(r.allocated.Get("openshift.io/sa.scc.supplemental-groups"), r.allocated.Get("openshift.io/sa.scc.uid-range")).Str())
	check := func(field string, ids []*doc.Node, fallback []idRange) {
		if r.scc.strategy(field) != mustRunAs {
			return
		}
		var ranges []idRange
		for _, n := range r.scc.Get(field, "ranges").Items() {
			ranges = append(ranges, idRange{n.Get("min").IntOr(0), n.Get("max").IntOr(0)})
		}
		if ranges == nil {
			ranges = fallback
		}
		for _, id := range ids {
			r.id(field, id, ranges)
		}
	}
	check("supplementalGroups", r.pod.Get("securityContext", "supplementalGroups").Items(), allocated)
	if len(allocated) > 0 {
		allocated = []idRange{{allocated[0].low, allocated[0].low}} // Only the first id may be the fsGroup.
	}
	check("fsGroup", []*doc.Node{r.pod.Get("securityContext", "fsGroup")}, allocated)
}

type idRange struct{ low, high int64 }

// parseRanges reads a list of "FIRST/SIZE" and "FIRST-LAST".
func parseRanges(text string) []idRange {
	var ranges []idRange
	for block := range strings.SplitSeq(text, ",") {
		first, second, _ := strings.Cut(strings.Replace(block, "/", "-", 1), "-")
		low, lowErr := strconv.ParseInt(first, 10, 64)
		high, highErr := strconv.ParseInt(second, 10, 64)
		if strings.Contains(block, "/") {
			high += low - 1
		}
		if lowErr == nil && highErr == nil {
			ranges = append(ranges, idRange{low, high})
		}
	}
	return ranges
}

// id checks a fixed user or group. With no ranges, the cluster has yet to allocate them.
func (r *review) id(field string, n *doc.Node, ranges []idRange) {
	id, fixed := n.Int()
	before := len(r.reasons)
	switch {
	case !fixed || slices.ContainsFunc(ranges, func(r idRange) bool { return r.low <= id && id <= r.high }):
	case len(ranges) == 0:
		r.add(n, id >= firstAllocatedID, "%s %d must be in the range that the cluster allocates to the namespace", field, id)
	default:
		r.refuse(n, "%s %d must be from %d to %d", field, id, ranges[0].low, ranges[0].high)
	}
	if len(r.reasons) > before {
		r.reasons[before].fixedID = true
	}
}

func (r *review) host() {
	for _, field := range []string{"Network", "PID", "IPC"} {
		if n := r.pod.Get("host" + field); n.IsTrue() && !r.scc.Get("allowHost"+field).IsTrue() {
			r.refuse(n, "host%s is not allowed", field)
		}
	}
	if n := r.pod.Get("hostUsers"); !n.IsFalse() && r.scc.Get("userNamespaceLevel").Str() == "RequirePodLevel" {
		r.refuse(cmp.Or(n, r.pod), "hostUsers must be false")
	}
}

func volumeType(volume *doc.Node) string {
	for _, field := range volume.Fields() {
		if field.Key != "name" && field.Value.IsSet() {
			return field.Key
		}
	}
	return "emptyDir"
}

// sccVolumeNames holds the volume types that an SCC spells differently from a pod.
var sccVolumeNames = map[string]string{"cephfs": "cephFS", "storageos": "storageOS", "vsphereVolume": "vsphere"}

func (r *review) volumes() {
	for _, volume := range r.pod.Get("volumes").Items() {
		kind := volumeType(volume)
		allowed := !r.scc.Get("volumes").IsSet() || r.scc.lists("volumes", cmp.Or(sccVolumeNames[kind], kind))
		switch drivers := r.scc.Get("allowedFlexVolumes"); {
		case kind == "hostPath":
			allowed = r.scc.Get("allowHostDirVolumePlugin").IsTrue() // The API server makes the list agree with this.
		case kind == "flexVolume" && drivers.Len() > 0:
			allowed = allowed && drivers.Find("driver", volume.Get(kind, "driver").Str()) != nil
		}
		if !allowed {
			r.refuse(cmp.Or(volume.Get(kind), volume), "volume %q may not be of type %s", volume.Get("name").Str(), kind)
		}
	}
}

func (r *review) sysctls(minor int) {
	for n := range r.pod.All("securityContext", "sysctls", doc.Each, "name") {
		matches := func(pattern string) bool {
			prefix, isPrefix := strings.CutSuffix(pattern, "*")
			return pattern == n.Str() || isPrefix && strings.HasPrefix(n.Str(), prefix)
		}
		safe := slices.Contains(safeSysctls, n.Str()) || minor >= openShift421 && slices.Contains(laterSafeSysctls, n.Str())
		allowed := safe || slices.ContainsFunc(r.scc.Get("allowedUnsafeSysctls").Strs(), matches)
		if !allowed || slices.ContainsFunc(r.scc.Get("forbiddenSysctls").Strs(), matches) {
			r.refuse(n, "sysctl %s is not allowed", n.Str())
		}
	}
}

func (r *review) seccomp(profile *doc.Node) {
	name := objects.ProfileName(profile)
	if name == "" || r.scc.lists("seccompProfiles", name) || name == "runtime/default" && r.scc.lists("seccompProfiles", "docker/default") {
		return
	}
	r.refuse(profile, "seccomp profile %s is not allowed", name)
}

func (r *review) seLinux(options *doc.Node) {
	if options.Len() == 0 || r.scc.strategy("seLinuxContext") != mustRunAs {
		return
	}
	wanted := r.scc.Get("seLinuxContext", "seLinuxOptions")
	for _, field := range []string{"user", "role", "type"} {
		if options.Get(field).Str() != wanted.Get(field).Str() {
			r.refuse(cmp.Or(options.Get(field), options), "the SELinux %s may not be %q", field, options.Get(field).Str())
		}
	}
	level := cmp.Or(wanted.Get("level").Str(), r.allocated.Get("openshift.io/sa.scc.mcs").Str())
	if n := options.Get("level"); n.Str() != "" && !slices.Equal(levelParts(n.Str()), levelParts(level)) {
		r.add(n, level == "", "the SELinux level must be the namespace's own")
	}
}

// levelParts splits an SELinux level, whose categories may come in any order.
func levelParts(level string) []string {
	return slices.Sorted(strings.FieldsFuncSeq(level, func(r rune) bool { return r == ':' || r == ',' }))
}

// withDefaults returns a pod's spec with those of s's defaults that Pod Security, which runs next, looks at.
func (s *scc) withDefaults(pod *doc.Node) *doc.Node {
	if s == nil {
		return pod
	}
	fill := func(n, value *doc.Node, keys ...string) *doc.Node {
		keys = append([]string{"securityContext"}, keys...)
		if n.Get(keys...).IsSet() {
			return n
		}
		return n.Set(value, keys...)
	}
	if slices.Contains(s.Get("seccompProfiles").Strs(), "runtime/default") {
		pod = fill(pod, doc.String("RuntimeDefault"), "seccompProfile", "type")
	}
	return objects.UpdateContainers(pod, func(container *doc.Node) *doc.Node {
		if s.Get("allowPrivilegeEscalation").IsFalse() || s.Get("defaultAllowPrivilegeEscalation").IsFalse() {
			container = fill(container, doc.Bool(false), "allowPrivilegeEscalation")
		}
		nonRoot := s.strategy("runAsUser") != runAsAny || objects.EffectiveSecurity(pod, container, "runAsUser").IntOr(0) > 0
		if nonRoot && !objects.EffectiveSecurity(pod, container, "runAsNonRoot").IsSet() {
			container = fill(container, doc.Bool(true), "runAsNonRoot")
		}
		drop := container.Get("securityContext", "capabilities", "drop").Append(s.Get("requiredDropCapabilities").Items()...)
		return container.Set(drop, "securityContext", "capabilities", "drop")
	})
}
