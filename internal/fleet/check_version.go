package fleet

import "sluice.dev/sluice/internal/render"

// CheckVersion runs a check, such as [Fleet.Check], for another Kubernetes version. It marks as standing the warnings
// that the environments have at their own versions too, and names those whose manifests would differ.
func CheckVersion(version string, check func(render.Options) (Outcome, error)) (outcome Outcome, differing []string, err error) {
	outcome, err = check(render.Options{Kubernetes: version})
	if err != nil {
		return outcome, nil, err
	}
	today, err := check(render.Options{})
	outcome.Findings = outcome.Findings.MarkStanding(today.Findings)
	if len(outcome.Trees) == len(today.Trees) {
		for i, built := range outcome.Trees {
			if built.Digest != today.Trees[i].Digest {
				differing = append(differing, built.Name)
			}
		}
	}
	return outcome, differing, err
}
