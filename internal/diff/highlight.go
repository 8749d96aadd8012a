package diff

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/admission"
	"sluice.dev/sluice/internal/kube/objects"
)

// A sighting is a highlight and the field that gives rise to it.
type sighting struct {
	Highlight
	path doc.Path
}

// sightings holds each highlight once, in the order found.
type sightings struct {
	all  []sighting
	seen map[Highlight]bool
}

func (s *sightings) add(concern Concern, path doc.Path, format string, args ...any) {
	highlight := Highlight{concern, fmt.Sprintf(format, args...)}
	if s.seen[highlight] {
		return
	}
	if s.seen == nil {
		s.seen = map[Highlight]bool{}
	}
	s.seen[highlight] = true
	s.all = append(s.all, sighting{highlight, path})
}

// highlights compares two redacted objects. For a new object, before has no root.
func highlights(before, after *objects.Object) []sighting {
	var found sightings
	found.rights(before, after)
	had := privileges(before)
	for _, privilege := range privileges(after).all {
		if !had.seen[privilege.Highlight] {
			found.add(Privilege, privilege.path, "%s", privilege.Text)
		}
	}
	if before.Root != nil {
		found.lostGuards(before, after)
	}
	old := parts(before)
	for _, part := range parts(after) {
		switch from, to := part.in(old).Get("image").Str(), part.Get("image").Str(); from {
		case to:
		case "":
			found.add(Image, part.path.Key("image"), "%s runs %s", part.name, to)
		default:
			found.add(Image, part.path.Key("image"), "%s runs %s, not %s", part.name, to, from)
		}
	}
	return found.all
}

// A podPart is a pod's spec or one of its containers: what has a security context.
type podPart struct {
	*doc.Node
	name string
	path doc.Path
}

func parts(o *objects.Object) []podPart {
	pod := o.PodSpec()
	if pod == nil {
		return nil
	}
	keys, _ := o.TemplatePath()
	path := slices.Clip(doc.Path{}.Key(keys...).Key("spec"))
	all := []podPart{{pod, "the pod", path}}
	for container := range objects.Containers(pod) {
		below, _ := pod.PathTo(container)
		all = append(all, podPart{container, fmt.Sprintf("container %q", container.Get("name").Str()), slices.Clip(slices.Concat(path, below))})
	}
	return all
}

// in returns the same part of another version of the pod, or nil.
func (p podPart) in(others []podPart) *doc.Node {
	for _, other := range others {
		if other.name == p.name {
			return other.Node
		}
	}
	return nil
}

// privileges lists what o asks for, or grants, beyond an ordinary pod's rights.
func privileges(o *objects.Object) sightings {
	var found sightings
	for _, part := range parts(o) {
		ask := func(field, wanted, text string) {
			keys := strings.Split(field, ".")
			for n := range part.All(keys...) {
				if below, _ := part.PathTo(n); wanted == "" {
					found.add(Privilege, slices.Concat(part.path, below), "%s %s %s", part.name, text, n.Text())
				} else if n.Text() == wanted {
					found.add(Privilege, slices.Concat(part.path, below), "%s %s", part.name, text)
				}
			}
		}
		ask("hostNetwork", "true", "uses the node's network")
		ask("hostPID", "true", "sees the node's processes")
		ask("hostIPC", "true", "shares the node's IPC")
		ask("volumes.*.hostPath.path", "", "mounts the node's")
		ask("ports.*.hostPort", "", "listens on the node's port")
		ask("securityContext.privileged", "true", "is privileged")
		ask("securityContext.windowsOptions.hostProcess", "true", "is a host process")
		ask("securityContext.allowPrivilegeEscalation", "true", "may escalate its privileges")
		ask("securityContext.capabilities.add.*", "", "has the capability")
		ask("securityContext.runAsUser", "0", "runs as root")
		ask("securityContext.procMount", "Unmasked", "sees all of /proc")
		ask("securityContext.seccompProfile.type", "Unconfined", "is not confined by seccomp")
		ask("securityContext.appArmorProfile.type", "Unconfined", "is not confined by AppArmor")
	}
	if o.Is("security.openshift.io", "SecurityContextConstraints") {
		for _, field := range o.Root.Fields() {
			if path := (doc.Path{}).Key(field.Key); strings.HasPrefix(field.Key, "allow") && field.Value.IsTrue() {
				found.add(Privilege, path, "sets %s", field.Key)
			} else if slices.Contains([]string{"users", "groups", "allowedCapabilities"}, field.Key) {
				for _, item := range field.Value.Strs() {
					found.add(Privilege, path, "has %s among its %s", item, field.Key)
				}
			}
		}
	}
	if o.Is("", "Namespace") && o.Get(enforceKeys...).Str() == admission.Privileged.String() {
		found.add(Privilege, doc.Path{}.Key(enforceKeys...), "admits privileged pods")
	}
	return found
}

var enforceKeys = []string{"metadata", "labels", admission.EnforceLabel}

// lostGuards finds the restrictions that before had and after lacks.
func (s *sightings) lostGuards(before, after *objects.Object) {
	old := parts(before)
	for _, part := range parts(after) {
		lose := func(field, wanted, text string) {
			keys := strings.Split("securityContext."+field, ".")
			holds := func(n *doc.Node) bool {
				return n.Get(keys...).Text() == wanted || slices.Contains(n.Get(keys...).Strs(), wanted)
			}
			if holds(part.in(old)) && !holds(part.Node) {
				s.add(Privilege, part.path.Key(keys...), "%s %s", part.name, text)
			}
		}
		lose("runAsNonRoot", "true", "no longer sets runAsNonRoot")
		lose("allowPrivilegeEscalation", "false", "may escalate its privileges")
		lose("readOnlyRootFilesystem", "true", "may write to its root file system")
		lose("capabilities.drop", "ALL", "no longer drops all capabilities")
	}
	if account := objects.ServiceAccount(after.PodSpec()); len(old) > 0 && account != objects.ServiceAccount(before.PodSpec()) {
		s.add(RBAC, old[0].path.Key("serviceAccountName"), "the pod has the rights of the service account %s", account)
	}
	from, enforced := admission.ParseLevel(before.Get(enforceKeys...).Str())
	if to, enforces := admission.ParseLevel(after.Get(enforceKeys...).Str()); after.Is("", "Namespace") && enforced && (!enforces || to > from) {
		s.add(Privilege, doc.Path{}.Key(enforceKeys...), "no longer enforces the %s level", from)
	}
}
