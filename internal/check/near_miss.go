package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/text"
)

// Some references may lead nowhere and do no harm. They are errors only where a near miss shows that they were meant to work.

// isTypo reports whether two names differ in case, in separators, or by one character that is left out or swapped with the next.
// One character in place of another is how siblings differ, as gp2 and gp3 do.
func isTypo(typed, name string) bool {
	if typed == name {
		return false
	}
	long := foldName(typed)
	short := foldName(name)
	if len(long) < len(short) {
		long, short = short, long
	}
	i := 0
	for i < len(short) && long[i] == short[i] {
		i++
	}
	switch {
	case long == short:
		return true
	case len(long) == len(short):
		return i+1 < len(long) && long[i] == short[i+1] && long[i+1] == short[i] && long[i+2:] == short[i+2:]
	}
	return long[i+1:] == short[i:] && (long[i] < '0' || long[i] > '9')
}

func foldName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "-", ""), "_", ""))
}

// maxNearMissCandidates bounds the search for a near name, which a huge render would repeat for each finding.
const maxNearMissCandidates = 200

// nearName finds a misspelling, or the same name with or without a release's prefix.
func nearName(typed string, names []string) string {
	if closest := text.Closest(typed, names); closest != "" {
		return closest
	}
	if i := slices.IndexFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "-"+typed) || strings.HasSuffix(typed, "-"+name)
	}); i >= 0 {
		return names[i]
	}
	return ""
}

// offerNames offers the names that are there, and then another way out.
func offerNames(typed string, names []string, otherwise string) string {
	if len(names) == 0 {
		return otherwise
	}
	choice := text.Fix(typed, names)
	if strings.HasSuffix(choice, "?") {
		return choice + " If not, " + otherwise
	}
	if len(names) == 1 {
		choice = "use " + names[0]
	}
	return choice + "; or " + otherwise
}

// hasNearMiss reports whether a missing object is there with a typo in its name, or is rendered in another namespace.
func (p *providers) hasNearMiss(id objects.ID) bool {
	return slices.ContainsFunc(p.neighbours(id), func(other objects.ID) bool { return isTypo(id.Name, other.Name) }) ||
		slices.ContainsFunc(p.namesakes(id), func(other objects.ID) bool { return other.Namespace != id.Namespace && p.byID[other] != nil })
}

// role judges a binding's role. Charts leave bindings behind when a feature is off, and those grant nothing that is needed.
func (r *referenceCheck) role(ref reference) {
	if _, found := r.provide(ref.to); !found {
		ref.doubtful = !r.hasNearMiss(ref.to) && !r.hasRoleOfOtherKind(ref) && !r.hasIdleRole(ref)
		r.follow(ref)
	}
}

func (r *referenceCheck) hasRoleOfOtherKind(ref reference) bool {
	other := providedID(rbac.Group, "ClusterRole", "", ref.to.Name)
	if ref.to.Kind == "ClusterRole" {
		other = providedID(rbac.Group, "Role", ref.from.Namespace(), ref.to.Name)
	}
	return slices.Contains(r.namesakes(other), other)
}

// hasIdleRole reports whether a rendered role that nothing binds is named much as the missing one, or as the binding.
func (r *referenceCheck) hasIdleRole(ref reference) bool {
	if r.boundRoles == nil {
		r.boundRoles = map[objects.ID]bool{}
		for _, binding := range r.roleBindings() {
			for _, found := range r.referencesOf(binding) {
				r.boundRoles[found.To] = true
			}
		}
	}
	return slices.ContainsFunc(r.ofKind(rbac.Group, ref.to.Kind), func(role *objects.Object) bool {
		id := r.identity(role)
		return !r.boundRoles[id] && r.isRendered(role) && id.Namespace == ref.to.Namespace &&
			(id.Name == ref.from.Name() || nearName(ref.to.Name, []string{id.Name}) != "")
	})
}

// webhookBackend judges a webhook's Service. One whose failures are ignored may come ahead of the chart that serves it.
func (r *referenceCheck) webhookBackend(ref reference, found refs.Reference) {
	if found.Holder.Get("failurePolicy").Str() == "Ignore" {
		ref.doubtful = r.get(ref.to) == nil && !r.hasNearMiss(ref.to)
	}
	r.backend(ref, found)
}
