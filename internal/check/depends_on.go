package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/kube/units"
)

// DependsOn names this rule.
const DependsOn findings.Rule = "depends-on"

var dependsOnRule = Rule{
	ID: DependsOn, run: dependsOn, NeedsFollow: true,
	Summary: "A Kustomization or a HelmRelease would wait for its dependency for ever.",
}

func dependsOn(x *index) {
	if x.units == nil {
		return
	}
	inCycle := map[*units.Unit]bool{}
	reachesCycle := cycleFinder(x.unitOrder().needs)
	for _, unit := range x.units.Units {
		for _, dependency := range unit.After {
			other := x.units.Unit(dependency.ID)
			if other == nil {
				missingDependency(x, unit, dependency)
				continue
			}
			if inCycle[unit] || !reachesCycle(milestone{unit: unit}) {
				continue
			}
			chain := x.unitOrder().path(milestone{other, true}, milestone{unit: unit})
			if chain == nil {
				continue
			}
			for _, m := range chain {
				inCycle[m.unit] = true
			}
			x.report(dependencyCycle(unit, dependency, chain))
		}
	}
}

func missingDependency(x *index, unit *units.Unit, dependency units.Dependency) {
	providers := x.provided()
	if _, exists := providers.provide(dependency.ID); exists || dependency.ID.Name == "flux-system" {
		return // `flux bootstrap` makes one of that name.
	}
	finding := unit.Object.Errorf(DependsOn, dependency.At, "Nothing provides the %s %s, so Flux would wait for it for ever, and apply nothing.", dependency.ID.Kind, refs.DeclaredName(dependency.ID)).
		WithFix(providers.fixMissing(dependency.ID))
	// A chart seldom holds a unit, so a near miss shows what was meant. An unread folder may hold any.
	isFolder := func(other *units.Unit) bool { return other.Installer != units.Helm }
	if slices.ContainsFunc(x.unfollowed, isFolder) || len(x.unfollowed) > 0 && !providers.hasNearMiss(dependency.ID) {
		finding = finding.AsWarning()
		finding.Message += " It may come from what was not followed."
	}
	x.report(finding)
}

func dependencyCycle(unit *units.Unit, dependency units.Dependency, chain []milestone) findings.Finding {
	names := strings.Join(namesIn(chain), ", which waits for the ")
	for i, m := range chain[1:] {
		// This step is between a unit and one that it applies, which a running cluster may have got past.
		if before := chain[i]; before.unit != m.unit && before.ready == m.ready {
			return unit.Object.Errorf(DependsOn, dependency.At, "This waits for the %s. On a new cluster none of them would ever be ready.", names).
				WithFix("remove one dependency of the cycle, or the `wait` or health check through which it goes")
		}
	}
	return unit.Object.Errorf(DependsOn, dependency.At, "This waits for the %s. None of them would ever be ready.", names).WithFix("remove one dependency of the cycle")
}
