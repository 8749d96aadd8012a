package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/gitops"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/redact"
)

// loaded is an environment whose bundles are evaluated and whose sources are read.
type loaded struct {
	env       *project.Environment
	instances []*instance
	onCluster onCluster
	// facts are the environment's, with the cluster's objects among those that exist.
	facts    *cluster.Facts
	policies []check.TeamPolicies
	kinds    kinds.Table
	reads    []*reads.Log
	// pinsImages says that the lock has the images' digests.
	pinsImages bool
	// imageMetadata is what the lock knows of images, or nil.
	imageMetadata images.Catalog
	// pending holds the findings that the environment's policy has yet to judge.
	pending findings.List
}

// An instance is one bundle's part of an environment.
type instance struct {
	*project.Instance
	bundle *project.Bundle
	// namespace starts as the bundle's, and follows its objects if a function moves them.
	namespace string
	objects   []*objects.Object
	charts    []renderedChart
	// definedAPIs returns the versions and kinds that its CRDs serve. Each later chart asks, before any edit.
	definedAPIs func() []string
}

// edited is an environment with its final objects.
type edited struct {
	loaded
	objects []*objects.Object
	// withheld holds the Secrets of charts that must be made apart.
	withheld []*objects.Object
	ranExec  bool
}

// Render returns the result of one environment, which is nil if it has an error.
// The error is a failure to run: a user's mistakes are in the outcome.
//
// Each stage finds all the mistakes that it can, and the next runs only if there were none, so that one does not cascade.
func (r *Renderer) Render(ctx context.Context, name string) (*Result, Outcome, error) {
	given, err := r.load(name)
	if !r.options.SkipRules {
		given.pending = append(given.pending, r.unorderedAPIs(given)...)
	}
	if err != nil {
		return conclude(name, nil, Outcome{Findings: r.otherFindings(ctx, given, err)}, err, given.instanceObjects())
	}
	final, err := r.edit(ctx, given)
	if err != nil {
		return conclude(name, nil, Outcome{}, err, slices.Concat(given.instanceObjects(), final.objects))
	}
	result, outcome, err := r.check(ctx, final)
	read := slices.Concat(final.objects, final.withheld, final.onCluster.objects)
	if err != nil || outcome.Findings.Err() != nil && !r.options.Lenient {
		return conclude(name, nil, outcome, err, read)
	}
	result, warnings, err := connect(result, final.facts, final.provides())
	outcome.Findings = append(outcome.Findings, warnings...)
	return conclude(name, result, outcome, err, read)
}

// otherFindings returns what else is known to be wrong with an environment whose load failed, so that one run tells it all.
func (r *Renderer) otherFindings(ctx context.Context, given loaded, failure error) findings.List {
	// The other rules' findings wait for the policy, which needs the final objects.
	warnings := slices.DeleteFunc(slices.Clone(given.pending), func(f findings.Finding) bool { return f.Rule != findings.Config })
	mistakes := findings.Of(failure)
	if len(mistakes) == 0 || slices.ContainsFunc(mistakes, func(f findings.Finding) bool { return !f.Checkable }) {
		return warnings
	}
	var outcome Outcome
	final, err := r.edit(ctx, given)
	if err == nil {
		_, outcome, err = r.check(ctx, final)
	}
	if err != nil {
		return append(warnings, findings.Of(err)...)
	}
	return outcome.Findings
}

// conclude moves the user's mistakes from err to the outcome, and hides what its findings would show of the objects' secrets.
func conclude(name string, result *Result, outcome Outcome, err error, all []*objects.Object) (*Result, Outcome, error) {
	mistakes, failure := separate(err)
	outcome.Findings = redact.Findings(append(outcome.Findings, mistakes...), all).In(name, "")
	return result, outcome, failure
}

// edit takes the bundles' objects to their final form. Like any edit of an object, it changes them in place.
func (r *Renderer) edit(ctx context.Context, given loaded) (edited, error) {
	if err := fillNamespaces(given.instances, given.instanceObjects()); err != nil {
		return edited{}, err
	}
	final, err := r.transform(ctx, given)
	if err == nil {
		final, err = adoptHooks(final)
	}
	final = withholdSecrets(final)
	if err == nil && given.pinsImages {
		err = pinImages(r.project.Remote(), final.objects)
	}
	return final, err
}

// shown returns err as it may be printed, for a caller that has no outcome to put its findings in.
func (l loaded) shown(name string, err error) error {
	_, outcome, failure := conclude(name, nil, Outcome{}, err, l.instanceObjects())
	return cmp.Or(failure, outcome.Findings.Err())
}

// provides returns the APIs that each instance's operator brings once it runs.
func (l loaded) provides() gitops.Provides {
	provides := gitops.Provides{}
	for _, instance := range l.instances {
		if apis := instance.bundle.Provides; len(apis) > 0 {
			provides[instance.Name] = apis
		}
	}
	return provides
}

// instanceObjects returns the objects of every instance.
func (l loaded) instanceObjects() (all []*objects.Object) {
	for _, instance := range l.instances {
		all = append(all, instance.objects...)
	}
	return all
}

// separate tells the user's mistakes from a failure to run.
func separate(err error) (mistakes findings.List, failure error) {
	if found, isMistake := findings.From(err); isMistake {
		return found, nil
	}
	return nil, err
}

// merge makes one error of a stage's. A failure to run outranks the user's mistakes.
func merge(errs ...error) error {
	var mistakes findings.List
	var failure error
	for _, err := range errs {
		found, failed := separate(err)
		mistakes = append(mistakes, found...)
		failure = errors.Join(failure, failed)
	}
	if failure != nil || len(mistakes) == 0 {
		return failure
	}
	return mistakes
}

// isFatal reports whether a finding ends a render, whatever its policy.
func isFatal(f findings.Finding) bool {
	return f.Rule == findings.Config && f.Severity == findings.Error
}

// splitFatal sets those apart from the other findings.
func splitFatal(found findings.List) (pending findings.List, err error) {
	fatal := slices.DeleteFunc(slices.Clone(found), func(f findings.Finding) bool { return !isFatal(f) })
	return slices.DeleteFunc(slices.Clone(found), isFatal), fatal.Err()
}
