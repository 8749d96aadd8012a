// Package render drives the pipeline: from a project's environments to their final objects.
package render

import (
	"context"
	"sync"

	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/gitops"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/transform"
	"sluice.dev/sluice/internal/tree"
)

// A Renderer renders the environments of one project. It is safe for concurrent use.
type Renderer struct {
	project *project.Project
	options Options
	sources *source.Loader
	checker check.Checker
	parser  tree.Parser
	// sourceLogs holds a *reads.Log for each path that a source names.
	sourceLogs sync.Map
}

// Options say how strictly to check. The zero Options compare with no earlier release.
type Options struct {
	// Baseline returns an environment's last release, or nil. Calls overlap.
	Baseline func(context.Context, *project.Environment) (*tree.Tree, error)
	// Publishing holds the findings to [check.Policy.Publishing].
	Publishing bool
	// SkipRules renders without checking, for a caller that is out to learn the facts that the rules need.
	SkipRules bool
	// Lenient goes on past the errors that the rules find, for a caller that only shows the result.
	Lenient bool
	// Kubernetes, if set, stands in for the version that each environment states.
	Kubernetes string
	// Programs runs exec functions. Without it, each is an error finding.
	Programs *transform.Programs
	// FreshSecrets gives the withheld Secrets real values, which differ on each run. Without it, what a chart generates is empty in them.
	FreshSecrets bool
}

// An Outcome is what rendering some environments found.
type Outcome struct {
	Findings findings.List
	// Objects counts the objects that were checked, and Unchecked those with no known schema.
	Objects   int
	Unchecked check.Unchecked
	// Withheld counts the Secrets that stay out of the tree, and that no fact says are on the cluster.
	Withheld int
}

// Add returns the sum of two outcomes. It may append to o's findings.
func (o Outcome) Add(other Outcome) Outcome {
	o.Findings = append(o.Findings, other.Findings...)
	o.Objects += other.Objects
	o.Withheld += other.Withheld
	o.Unchecked = o.Unchecked.Add(other.Unchecked...)
	return o
}

// New returns a Renderer for p.
func New(p *project.Project, options Options) *Renderer {
	return &Renderer{project: p, options: options, sources: source.NewLoader()}
}

// A Result is one rendered environment.
type Result struct {
	Environment *project.Environment
	// Bundles names the instances in the order to apply them.
	Bundles []string
	// Edges says which bundle follows which, and why.
	Edges   []gitops.Edge
	Objects []*objects.Object
	// Sync holds the agent's objects, which are in the tree but not among Objects. It is zero without delivery.sync.
	Sync tree.Sync
	// Input is what the rules are given, the bundles' requirements included, and Policy what judges their findings.
	Input  check.Input
	Policy check.Policy
	// Checker ran the rules, so it has the schemas and policies compiled. It is nil for a restored tree.
	Checker *check.Checker
	// RanExec says that a program had a part in it, so it depends on more than the project, and must never be cached.
	RanExec bool
	// Reads has every project file that it depends on, but for the environment's own CUE.
	Reads []*reads.Log
	// MayHoldSecret says that plaintext-secret found something, whatever the policy made of that.
	MayHoldSecret bool
}

// Tree returns the result as files.
func (r *Result) Tree() (*tree.Tree, error) {
	return tree.Build(r.Environment.Name, r.Bundles, r.Objects, r.Sync)
}

// Ordered returns the objects in the order to apply them.
func (r *Result) Ordered() []*objects.Object { return tree.Order(r.Bundles, r.Objects) }
