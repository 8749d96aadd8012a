package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/fleet/targets"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release/gate"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/tree"
	"sluice.dev/sluice/internal/watchdog"
)

// ErrNoProject says that [Restore] has neither a project nor an override to name the targets.
var ErrNoProject = errors.New("there is no project to name the targets")

// A RestoreRequest is the input of [Restore].
type RestoreRequest struct {
	From publish.Location
	// Environment, if set, is the one that the tree must belong to.
	Environment string
	// Project gives the targets, and the gate's facts and waivers. If Override names a repository, it may be nil or broken.
	Project *project.Project
	// RestoreKey lets the tree bring back the `sync.publicKey` that it had.
	RestoreKey bool
	Delivery
}

// Restore publishes an earlier tree again, through the gate, in place of a render.
func Restore(ctx context.Context, request RestoreRequest) (Published, error) {
	earlier, err := publish.PullToRestore(ctx, request.From, request.Options)
	if err != nil {
		return Published{}, err
	}
	if request.Environment != "" && request.Environment != earlier.Environment {
		return Published{}, fmt.Errorf("%s holds the environment %q, not %q", request.From, earlier.Environment, request.Environment)
	}
	var published Published
	_, end := request.Progress.Start("Reading the project", 0)
	root, err := watchdog.Await(ctx, func() (string, error) { return request.rootOf(earlier.Environment) })
	end()
	var result *render.Result
	if err == nil {
		// The checkout names the author, but says nothing about where this tree came from.
		published.Source = publish.DescribeSource(root)
		published.Source.Dirty = false
		result, err = watchdog.Await(ctx, func() (*render.Result, error) { return request.inProject(ctx, earlier) })
	}
	if err != nil && ctx.Err() == nil && request.Override.IsRemote() {
		published.WithoutProject = earlier.Environment
		result, err = render.Restored(earlier)
	}
	if err != nil {
		return published, err
	}
	gated, err := request.prepare(root, new(check.Checker), result, earlier)
	if err != nil {
		return published, err
	}
	gated.Step.Via = ledger.Restore
	published.Trees = []fleet.Summary{{Name: earlier.Environment, Objects: len(result.Objects), Digest: earlier.Digest}}
	published.Source.URL = request.Options.Source.URL
	published.Source.Revision = request.Options.Source.Revision
	return request.send(ctx, []gatedTree{gated}, published, gate.Run{Restore: true, RestoreKey: request.RestoreKey}, nil)
}

// rootOf loads the project, and returns its folder if it has the environment.
func (r RestoreRequest) rootOf(environment string) (string, error) {
	if r.Project == nil {
		return "", ErrNoProject
	}
	if err := r.Project.Load(); err != nil {
		return "", err
	}
	if !slices.Contains(r.Project.Names(), environment) {
		return "", fmt.Errorf("the tree belongs to the environment %q, which this project does not have", environment)
	}
	return r.Project.Root, nil
}

func (r RestoreRequest) inProject(ctx context.Context, earlier *tree.Tree) (*render.Result, error) {
	if r.Override == (targets.Override{}) {
		if err := targets.Check(r.Project, []string{earlier.Environment}).Err(); err != nil {
			return nil, err
		}
	}
	return render.New(r.Project, render.Options{}).Restored(ctx, earlier)
}
