// Package follow expands the objects with which a repository tells Flux, Argo CD or k3s what to apply, until nothing new appears.
// The packages below it know the agents. It runs no program from a repository, and reads no file outside one.
package follow

import (
	"context"
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/source/remote"
	"sluice.dev/sluice/internal/watchdog"
)

// An Agent knows what one agent makes of its objects.
type Agent interface {
	// Follows reports whether o is one that Expand takes.
	Follows(o *objects.Object) bool
	// Expand returns what the agent would apply for o. It may be called again, and at the same time as for other objects,
	// so it must depend on nothing but o and scope, and change neither o nor what scope finds.
	// Its error is findings, or comes from [Unfollowedf] or from scope. With an error, the expansion holds what is known all the same.
	Expand(scope *Scope, o *objects.Object) (units.Expansion, error)
	// RootSources returns the git sources that the root's own objects are applied from, as far as they tell.
	RootSources(root Root) []GitSource
}

// A Root is where following starts.
type Root struct {
	// Paths are in the repository.
	Paths   []string
	Objects []*objects.Object
	// Repository is at its top.
	Repository source.Folder
	// URLs holds the remotes of the checkout.
	URLs []string

	builds   []units.Build
	releases []units.Release
}

// A Request is the input of [Follow].
type Request struct {
	Repository Repository
	// Paths names files and folders of the repository, from its top. Piped holds further objects of the root.
	Paths []string
	Piped []*objects.Object
	// Namespace is where the root's objects that name none are applied. It may be empty.
	Namespace string
	Agents    []Agent
	// Destination is the name or the URL of the cluster to check, if that is not the one that the agent runs on.
	Destination string
	Cluster     Target
	Remote      remote.Upstream
	// Loader lets several requests share their charts.
	Loader *source.Loader
}

// A Target is what is known of the cluster, apart from the repository.
type Target struct {
	Facts *cluster.Facts
	// CRDs and Objects are what it has already.
	CRDs, Objects []*objects.Object
}

// A Result is what a repository puts on a cluster.
type Result struct {
	// Units holds every unit in the order that it was reached, the root first.
	Units   []*units.Unit
	Cluster *units.Cluster
	// Findings are those of reading and expanding. Their bundle is the unit's name.
	Findings findings.List
}

// An Unfollowed object is one whose own objects are not known. Its JSON form is public.
type Unfollowed struct {
	Object findings.Object `json:"object"`
	Reason string          `json:"reason"`
}

// Unfollowed lists the units that could not be expanded. It is never nil.
func (r *Result) Unfollowed() []Unfollowed {
	all := []Unfollowed{}
	for _, unit := range r.Units {
		if unit.Unfollowed != "" {
			all = append(all, Unfollowed{unit.Object.Blame(), unit.Unfollowed})
		}
	}
	return all
}

// Reaches reports whether any unit goes to the request's Destination.
func (r *Result) Reaches() bool {
	return slices.ContainsFunc(r.Units, func(unit *units.Unit) bool { return unit.Remote && !unit.Elsewhere })
}

// Follow reads the root, and expands it. Its error is a failure to run.
func Follow(ctx context.Context, request Request) (*Result, error) {
	w := &walk{Request: request, ctx: ctx, dog: watchdog.From(ctx), tasks: map[objects.ID]*task{}}
	root, found, err := w.readRoot()
	if err != nil {
		return nil, err
	}
	for _, agent := range request.Agents {
		w.rootSources = append(w.rootSources, agent.RootSources(root)...)
	}
	last, err := w.settle(&units.Unit{Expansion: units.Expansion{Objects: root.Objects, Builds: root.builds, Releases: root.releases}})
	if err != nil {
		return nil, err
	}
	isNoUnit := func(unit *units.Unit) bool { return unit.Object != nil && w.tasks[unit.Object.ID()].isNoUnit }
	checked := units.NewCluster(slices.DeleteFunc(last.checked.Units, isNoUnit))
	checked.Secrets = last.byKind[objects.GroupKind{Kind: "Secret"}]
	var redactor redact.Redactor
	redactor.AddSecrets(checked.Secrets...)
	// A unit that applies the root's own files finds their faults again.
	ofRoot := found
	isToldOfRoot := func(finding findings.Finding) bool {
		return slices.ContainsFunc(ofRoot, func(told findings.Finding) bool {
			return told.Pos() == finding.Pos() && told.Message == finding.Message
		})
	}
	for _, unit := range last.units[1:] {
		unit.Unfollowed = redactor.Message(redact.WithoutLogin(unit.Unfollowed)) // It may quote a chart, which may quote its values.
		found = append(found, slices.DeleteFunc(w.tasks[unit.Object.ID()].findings.In("", unit.Name()), isToldOfRoot)...)
	}
	return &Result{Units: slices.DeleteFunc(last.units, isNoUnit), Cluster: checked, Findings: slices.Concat(found, last.cycles)}, nil
}
