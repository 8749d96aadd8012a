package follow

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/source/remote"
	"sluice.dev/sluice/internal/watchdog"
)

// A Scope is all that one expansion may ask. If an answer changes later, the expansion is done again, so an object
// that is not there yet needs no waiting for: say what follows from its absence.
type Scope struct {
	walk     *walk
	survey   *survey
	task     *task
	lookups  []lookup
	findings findings.List
	// builds holds those that succeeded, and rootReleases the charts that the root is.
	builds       []units.Build
	rootReleases []units.Release
}

// ask returns the answer to a question, and records both.
func ask[T any](s *Scope, question func(*survey) T, equal func(a, b T) bool) T {
	answer := question(s.survey)
	s.lookups = append(s.lookups, func(later *survey) bool { return equal(answer, question(later)) })
	return answer
}

func equal[T comparable](a, b T) bool { return a == b }

// Find returns an object that the repository puts on the agent's cluster, or that `cluster.objects` holds, or nil.
func (s *Scope) Find(id objects.ID) *objects.Object {
	return ask(s, func(now *survey) *objects.Object { return now.byID[id] }, sameObject)
}

// OfKind is [Scope.Find] for every object of a kind.
func (s *Scope) OfKind(kind objects.GroupKind) []*objects.Object {
	return ask(s, func(now *survey) []*objects.Object { return now.byKind[kind] }, sameObjects)
}

// Matching is [Scope.OfKind] for the objects that pass a test. A change to any other does not repeat the expansion.
func (s *Scope) Matching(kind objects.GroupKind, test func(*objects.Object) bool) []*objects.Object {
	matching := func(now *survey) []*objects.Object {
		return slices.DeleteFunc(slices.Clone(now.byKind[kind]), func(o *objects.Object) bool { return !test(o) })
	}
	return ask(s, matching, sameObjects)
}

// Derive returns what a function makes of every object of a kind. The expansion is repeated only if that result changes.
func Derive[T comparable](s *Scope, kind objects.GroupKind, from func([]*objects.Object) T) T {
	return ask(s, func(now *survey) T { return from(now.byKind[kind]) }, equal)
}

// Watch holds work of the agent's own, such as a template, to the limits on time and memory.
func (s *Scope) Watch(work watchdog.Work) (done func()) { return s.walk.dog.Watch(work) }

// Maker returns the object for which an operator makes another, as it makes a Secret for an ExternalSecret, or nil.
func (s *Scope) Maker(id objects.ID) *objects.Object {
	return ask(s, func(now *survey) *objects.Object { return now.makers()[id] }, sameObject)
}

// Facts describes the cluster that is being checked.
func (s *Scope) Facts() *cluster.Facts { return s.walk.Cluster.Facts }

// Remote supplies the content of URLs and OCI artifacts. For git and for charts, use [Scope.Git] and [Scope.OpenChart].
func (s *Scope) Remote() remote.Upstream { return s.walk.Remote }

// RootPaths returns the files and folders that the user named, from the top of the repository.
func (s *Scope) RootPaths() []string { return s.walk.Paths }

// Report adds findings that do not stop the expansion.
func (s *Scope) Report(found ...findings.Finding) { s.findings = append(s.findings, found...) }

// Check reports the warnings among found. If there is an error, it returns them all.
func (s *Scope) Check(found findings.List) error {
	if err := found.Err(); err != nil {
		return err
	}
	s.Report(found...)
	return nil
}

// ScopeOf says whether a kind is namespaced. beside holds the CRDs that the unit is about to apply.
func (s *Scope) ScopeOf(kind objects.GroupKind, beside kinds.Table) kinds.Scope {
	if known := beside.Of(kind).Scope; known != kinds.UnknownScope {
		return known
	}
	return ask(s, func(now *survey) kinds.Scope { return now.table.Of(kind).Scope }, equal)
}

// Place returns copies of objects as the API server would keep them: those that name no namespace get one, and cluster-scoped ones lose theirs.
// A kind that nothing defines is taken to be namespaced.
func (s *Scope) Place(all []*objects.Object, namespace string) []*objects.Object {
	table := objects.WithCRDs(nil, all)
	placed := make([]*objects.Object, len(all))
	for i, o := range all {
		placed[i] = o.Clone()
		switch {
		case s.ScopeOf(o.GroupKind(), table) == kinds.ClusterScoped:
			placed[i].Root = o.Root.Without("metadata", "namespace")
		case o.Namespace() == "" && namespace != "":
			placed[i].Root = o.Root.Set(doc.String(namespace).At(o.Pos()), "metadata", "namespace")
		}
	}
	return placed
}

// Reaches returns nil if a cluster other than the agent's own is the one that is being checked. names holds its name and its URL, where they are known.
// Otherwise its error leaves the unit unfollowed. Either way the caller sets Remote in the expansion.
func (s *Scope) Reaches(names ...string) error {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if slices.Contains(names, s.walk.Destination) {
		return nil
	}
	reason := "It goes to another cluster."
	if len(names) > 0 {
		reason = fmt.Sprintf("It goes to another cluster, which --destination %s would check.", names[0])
	}
	return unfollowedError{reason: reason, elsewhere: true}
}
