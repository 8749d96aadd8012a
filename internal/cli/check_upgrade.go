package cli

import (
	"context"
	"fmt"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/text"
)

func (a *app) checkUpgrades(ctx context.Context, args []string, request release.CompareRequest) (err error) {
	target := ""
	if request.Kubernetes != "" {
		if err := project.CheckKubernetesVersion(request.Kubernetes); err != nil {
			return fmt.Errorf("--kubernetes: %w", err)
		}
		target = " for Kubernetes " + request.Kubernetes
	}
	request.Fleet, err = a.openCachedFleet(ctx, args)
	if err != nil {
		return err
	}
	defer request.Fleet.Close()
	upgrade, err := release.CheckUpgrade(ctx, request)
	err = a.reportOutcome(upgrade.Outcome, err, "")
	if len(upgrade.New) > 0 {
		a.notef("There is no earlier release to compare with for %s.", text.Names(upgrade.New))
	}
	if len(upgrade.Differing) > 0 {
		a.notef("The manifests of %s differ%s. Once the cluster is upgraded, state that version and publish.", text.Names(upgrade.Differing), target)
	}
	if err == nil {
		a.summarize("Checked " + a.renderedCount() + target + ": no errors")
	}
	return err
}
