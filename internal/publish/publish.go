// Package publish puts hydrated trees in git branches, OCI registries and OCI layouts, and fetches them back.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/store/forge"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/store/oci"
	"sluice.dev/sluice/internal/tree"
)

// parallel bounds the destinations that are read or written at once.
const parallel = 4

// A Release is one environment's tree and the places that it goes to.
type Release struct {
	Tree tree.Lazy
	// Recalled, if set, is the [tree.Tree.Sum] that a cache gives for the environment. Tree then has no Load, and only the
	// environment and digest of its marker. Such a release is never sent: each target holds it already, or [Options.Render] replaces it.
	Recalled string
	Targets  []Location
	// Gate, if set, says whether Tree may replace a different tree that is stored at a target, which may not match its digest.
	// It is asked again if the target moves before it is written. Calls overlap.
	Gate func(target Location, stored *tree.Tree) bool
	// Vet, if set, is asked before Gate, and also about a target that is empty or holds the same tree.
	Vet func(context.Context, Held) bool
	// RenamedFrom is the environment's earlier name. Its tree may be replaced, and is what an empty target is gated against.
	RenamedFrom string
	Step        Step
}

// Held is what a target holds before it is written.
type Held struct {
	Target Location
	// Tree is nil if the target is empty, and has no files if the release is recalled. Changes says that the release's files differ from it.
	Tree    *tree.Tree
	Changes bool
	// Recorded says that the target's ledger takes note of the release even if its tree is the same.
	Recorded bool
	// Candidate says that the release is kept beside the target, and replaces nothing.
	Candidate bool
	// Revision returns the source revision that the target records, or "". It may contact the server.
	Revision func() (string, error)
	// Former is the tree under the environment's earlier name, if the release takes its place. FormerAt may be Target.
	Former   *tree.Tree
	FormerAt Location
}

// Options apply to a whole run.
type Options struct {
	Source Source
	Git    git.Options
	OCI    oci.Options
	// DryRun reads and gates every target, and writes nothing.
	DryRun bool
	// Review, if set, is asked once all targets are read. A no stops the run as a gate's does.
	Review func(context.Context, []Series) bool
	// Notes tell which targets hold a recalled release. Render returns fresh releases, in order, for the environments
	// whose targets do not. It is called before anything is written, and again only if a target moves. Calls do not overlap.
	Notes  known.Notes
	Render func(ctx context.Context, environments []string) ([]Release, error)
}

// A Status says what a run did to one target.
type Status string

// The outcomes for a target.
const (
	Published Status = "published"
	Unchanged Status = "unchanged"
	Failed    Status = "failed"
	// Refused is for a target whose gate said no.
	Refused Status = "refused"
	// New and Changed take the place of Published in a dry run.
	New     Status = "new"
	Changed Status = "changed"
	// Candidate is for a tree that waits beside the target, and Proposed for one that waits to be merged.
	Candidate Status = "candidate"
	Proposed  Status = "proposed"
	// OnHold is for a target that was left alone after a rollback, and Resumed for one whose hold was lifted.
	OnHold  Status = "held"
	Resumed Status = "resumed"
	// Waiting is for a target that has no candidate ready.
	Waiting Status = "waiting"
)

// A FileChange is one file that a publish adds, changes or removes.
type FileChange struct {
	Path   string      `json:"path"`
	Status tree.Status `json:"status"`
}

// ErrGate says that a gate refused a release before anything was written.
var ErrGate = errors.New("the gate refused a release, and nothing was published")

// A Result is the outcome for one environment at one target.
type Result struct {
	Environment string   `json:"environment"`
	Location    Location `json:"location"`
	Status      Status   `json:"status"`
	// Commit is the head of the git branch, and Digest is the OCI manifest's.
	Commit string `json:"commit,omitempty"`
	Digest string `json:"digest,omitempty"`
	Error  string `json:"error,omitempty"`
	// ContentTag is an OCI tag that holds this tree and never moves. Signed says that this run added a signature.
	ContentTag string `json:"contentTag,omitempty"`
	Signed     bool   `json:"signed,omitempty"`
	Warning    string `json:"warning,omitempty"`
	// Previous is the digest in the marker of the tree that the target held when it was last read.
	Previous string `json:"previous,omitempty"`
	// Files is set in a dry run.
	Files []FileChange `json:"files,omitempty"`
	// Revision is the source revision of a tree that is promoted or rolled back to.
	Revision string `json:"revision,omitempty"`
	// Reason is a clause that says why the target is held or waiting.
	Reason string `json:"reason,omitempty"`
	// Proposal is set if the tree went to another branch than the target's. Commit is then that branch's head.
	Proposal *Proposal `json:"proposal,omitempty"`
}

// Warn adds a sentence to Warning.
func (r *Result) Warn(sentence string) { r.Warning = strings.TrimSpace(r.Warning + " " + sentence) }

// PullRequest returns that of the proposal, or nil.
func (r *Result) PullRequest() *forge.PullRequest {
	if r.Proposal == nil {
		return nil
	}
	return r.Proposal.PullRequest
}

// A Proposal is a branch for somebody to merge into the live one.
type Proposal struct {
	// Repository is the git URL without credentials, or a folder.
	Repository string `json:"repository"`
	LiveBranch string `json:"liveBranch"`
	Branch     string `json:"branch"`
	// Differs is false if there is nothing to merge.
	Differs bool `json:"differs"`
	// PullRequest is set once a forge has been asked, if one is open or has just been closed.
	PullRequest *forge.PullRequest `json:"pullRequest,omitempty"`
	// Base is the live branch's tree, or nil if it has none.
	Base *tree.Tree `json:"-"`
}

// A RefusedError says that a target holds something that must not be replaced, such as another environment.
type RefusedError struct {
	Environment string
	Location    Location
	Reason      error
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("cannot publish %q to %s: %v", e.Environment, e.Location, e.Reason)
}

func (e *RefusedError) Unwrap() error { return e.Reason }

// Run publishes every release, and reads every target before it writes to any.
//
// If it returns no results, nothing was written: the error is [ErrGate], holds an [OverlapError] or [RefusedError] values, names a bad tree,
// or is that of [Options.Render].
// Otherwise there is one result for each target, in the order given. A target that fails does not stop the others,
// and the error then joins the failures. A target that is [Refused], in a dry run or after it moved, is not among them.
func Run(ctx context.Context, releases []Release, options Options) ([]Result, error) {
	deliveries, err := plan(releases)
	if err != nil {
		return nil, err
	}
	options.OCI.Notes = options.Notes
	puller := NewPuller(options)
	puller.begin()
	destinations := group(deliveries, puller)
	each(destinations, func(d destination) { d.recognize(ctx) })
	releases, err = replaceUnrecognized(ctx, releases, deliveries, options)
	if err != nil {
		return nil, err
	}
	source := options.Source.public()
	id := releaseID(source, releases)
	for _, d := range deliveries {
		d.identify(source, id)
	}

	each(destinations, func(d destination) { d.inspect(ctx) })
	shareHolds(deliveries)
	each(destinations, func(d destination) { d.admit(ctx) })
	var refusals []error
	for _, d := range deliveries {
		if refusal, ok := errors.AsType[*guard.Refusal](d.err); ok {
			refusals = append(refusals, &RefusedError{d.tree.Environment, d.to, refusal.Reason})
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}

	approved := options.Review == nil || options.Review(ctx, seriesOf(ctx, deliveries, puller))
	if !options.DryRun {
		if !approved || slices.ContainsFunc(deliveries, func(d *delivery) bool { return errors.Is(d.err, errGated) }) {
			return nil, ErrGate
		}
		stock(ctx, deliveries)
		each(destinations, func(d destination) { d.write(ctx) })
	}

	results := make([]Result, len(deliveries))
	var failures []error
	for i, d := range deliveries {
		results[i] = d.result(options.DryRun)
		if results[i].Status == Failed {
			failures = append(failures, fmt.Errorf("cannot publish %q to %s: %w", d.tree.Environment, d.to, d.err))
		}
	}
	return results, errors.Join(failures...)
}

// plan checks all that can be checked without reading a target.
func plan(releases []Release) ([]*delivery, error) {
	var claims []Target
	var deliveries []*delivery
	for _, release := range releases {
		if err := checkTree(release); err != nil {
			return nil, err
		}
		environment := release.Tree.Environment
		for i, to := range release.Targets {
			switch {
			case to.Kind() == "":
				return nil, fmt.Errorf("a target of %q is empty", environment)
			case to.Digest() != "":
				return nil, &RefusedError{environment, to, errors.New("a digest cannot be written to: name a tag")}
			case to.Commit() != "":
				return nil, &RefusedError{environment, to, errors.New("a commit cannot be written to: name only the branch")}
			case slices.ContainsFunc(release.Targets[:i], to.Same):
				continue
			}
			claims = append(claims, Target{environment, to})
			d := &delivery{to: to, renamedFrom: release.RenamedFrom, step: release.Step}
			d.carry(release)
			deliveries = append(deliveries, d)
		}
	}
	return deliveries, CheckTargets(claims)
}

// checkTree keeps a tree that could not be pulled from being published.
func checkTree(release Release) error {
	if release.Recalled != "" {
		return nil
	}
	t := release.Tree
	if t.Load == nil {
		return errors.New("a release has no tree")
	}
	if _, err := verified(t.Load().Files); err != nil {
		return fmt.Errorf("cannot publish %q: %w", t.Environment, err)
	}
	return nil
}

func each(destinations []destination, do func(destination)) {
	var running errgroup.Group
	running.SetLimit(parallel)
	for _, d := range destinations {
		running.Go(func() error { do(d); return nil })
	}
	_ = running.Wait() // Each delivery keeps its own error.
}
