package preflight

import (
	"context"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/admission"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/live"
)

const overlappingTrials = 8

var podSecurityWarning = regexp.MustCompile(`^would violate PodSecurity "(\w+):`)

func (r *run) dryRun(ctx context.Context) {
	all := r.Ordered()
	trials := make([]live.Trial, len(all))
	served := make([]live.Answer, len(all))
	var group errgroup.Group
	group.SetLimit(overlappingTrials)
	for i, o := range all {
		var resource live.Resource
		// Only the agent can decrypt what SOPS encrypted.
		resource, served[i] = r.cluster.Resource(ctx, o.APIVersion(), o.Kind())
		if served[i] == live.Found && o.Get("sops") == nil {
			group.Go(func() error {
				trials[i] = r.cluster.DryRun(ctx, resource, o)
				return nil
			})
		}
	}
	_ = group.Wait() // The cluster keeps the errors.

	for i, o := range all {
		r.judge(ctx, o, served[i], trials[i])
	}
}

// judge counts an object's trial, and adds the findings in it.
func (r *run) judge(ctx context.Context, o *objects.Object, served live.Answer, trial live.Trial) {
	switch tally := &r.report.Tally; {
	case served == live.Missing && r.bringsKind(o):
		tally.Deferred++
	case trial.Needs.Name != "":
		r.needs(o, trial.Needs)
	case !trial.Tried:
		tally.Untried++
	case len(trial.Refusals) > 0 && r.changesCRD(ctx, o):
		tally.Deferred++
	case len(trial.Refusals) > 0:
		tally.Refused++
		for _, refusal := range trial.Refusals {
			r.add(refused(o, refusal))
		}
	default:
		tally.Accepted++
		for _, warning := range trial.Warnings {
			r.warned(ctx, o, warning)
		}
	}
}

// needs counts an object that the server would not judge without another.
func (r *run) needs(o *objects.Object, needed objects.ID) {
	id := refs.DeclaredID(needed.Kind, needed.Name)
	if kinds.Table(nil).Of(id.GroupKind).Scope == kinds.Namespaced {
		id.Namespace = o.Namespace()
	}
	if r.rendered.Find(id) != nil {
		r.report.Tally.Deferred++
		return
	}
	r.report.Tally.Untried++
	if !r.missing[id] {
		r.missing[id] = true
		r.add(o.Errorf(MissingObject, o.Root, "The cluster has no %s %s, so it would refuse what needs that.", id.Kind, id.Name).
			WithFix("create it, or render it in a bundle"))
	}
}

// changesCRD reports whether the server judged o by a schema that the render replaces.
func (r *run) changesCRD(ctx context.Context, o *objects.Object) bool {
	crd := r.rendered.CRD(o.GroupKind())
	if crd == nil {
		return false
	}
	current, answer := r.cluster.Get(ctx, crd.ID())
	if answer != live.Found {
		return false
	}
	schema := func(crd *objects.Object) *doc.Node {
		_, version, _ := strings.Cut(o.APIVersion(), "/")
		return crd.Get("spec", "versions").Find("name", version).Get("schema")
	}
	return !holds(schema(current), schema(crd)) || !holds(schema(crd), schema(current))
}

func refused(o *objects.Object, refusal live.Refusal) findings.Finding {
	path, _ := doc.ParsePath(refusal.Field) // Without a path, the whole object is blamed.
	reason := refusal.Reason
	if refusal.Field != "" {
		reason = refusal.Field + ": " + reason
	}
	finding := o.ErrorfAt(DryRun, path, "The API server would refuse this object: %s.", reason)
	if strings.Contains(reason, "immutable") {
		return finding.WithFix("keep the value that the cluster has, or delete the object before this is applied")
	}
	return finding
}

// warned makes an error of a Pod Security warning at the level that the namespace enforces:
// the server takes such a workload, and then refuses its pods.
func (r *run) warned(ctx context.Context, o *objects.Object, warning string) {
	finding := o.Errorf(DryRun, o.Root, "The API server warns: %s.", strings.TrimSuffix(warning, ".")).AsWarning()
	if match := podSecurityWarning.FindStringSubmatch(warning); match != nil && r.enforced(ctx, o.Namespace()) == match[1] {
		finding.Severity = findings.Error
		finding.Message += " The namespace enforces that level, so no pod would be made."
		finding.Fix = "make the pods meet the level, or change the namespace's label " + admission.EnforceLabel
	}
	r.add(finding)
}

// enforced returns the level that a namespace's label will have once the render is applied.
func (r *run) enforced(ctx context.Context, namespace string) string {
	id := refs.DeclaredID("Namespace", namespace)
	if o := r.rendered.Find(id); o != nil && o.Get("metadata", "labels", admission.EnforceLabel) != nil {
		return o.Get("metadata", "labels", admission.EnforceLabel).Str()
	}
	if o, answer := r.cluster.Get(ctx, id); answer == live.Found {
		return o.Get("metadata", "labels", admission.EnforceLabel).Str()
	}
	return ""
}
