package release

import (
	"context"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/release/baseline"
	"sluice.dev/sluice/internal/render"
)

// An Upgrade is the result of [CheckUpgrade].
type Upgrade struct {
	fleet.Outcome
	// New names the environments of which the base has no tree, sorted.
	New []string
	// Differing names those whose manifests would be others at the requested Kubernetes version.
	Differing []string
}

// CheckUpgrade checks a fleet for an upgrade: from a base, with the rules about that, or to a Kubernetes version, or both.
func CheckUpgrade(ctx context.Context, request CompareRequest) (upgrade Upgrade, err error) {
	f := request.Fleet
	check := func(options render.Options) (fleet.Outcome, error) { return f.Check(ctx, options) }
	if request.Against != "" {
		base, err := baseline.Open(ctx, f, request.Against, request.Options, nil)
		if err != nil {
			return Upgrade{}, fmt.Errorf("--against: %w", err)
		}
		defer base.Close()
		find := func(ctx context.Context, name string) fleet.Baseline { return base.Of(ctx, name) }
		check = func(options render.Options) (fleet.Outcome, error) {
			outcome, absent, err := f.CheckAgainst(ctx, options, find)
			upgrade.New = slices.Compact(slices.Sorted(slices.Values(append(upgrade.New, absent...))))
			return outcome, err
		}
	}
	if request.Kubernetes == "" {
		upgrade.Outcome, err = check(render.Options{})
	} else {
		upgrade.Outcome, upgrade.Differing, err = fleet.CheckVersion(request.Kubernetes, check)
	}
	return upgrade, err
}
