package check

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/check/openapi"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// APINotServed names this rule.
const APINotServed findings.Rule = "api-not-served"

var apiNotServedRule = Rule{
	ID: APINotServed, run: apiNotServed,
	Summary: "Neither the cluster nor a rendered CRD serves a kind or version.",
}

// apiNotServed finds a kind or version that neither the cluster nor a rendered CRD serves.
func apiNotServed(x *index) {
	apis := servedAPIs{x, openapi.For(x.facts.Minor()), map[string]bool{}}
	maps.Copy(apis.declared, x.facts.APIs)
	for _, service := range x.ofKind(apiServiceGroup, "APIService") {
		apis.declared[service.Get("spec", "group").Str()+"/"+service.Get("spec", "version").Str()] = true
	}
	for _, o := range x.objects {
		if apis.builtin.Kind(o.APIVersion(), o.Kind()) != nil {
			apis.warnOfRemoval(o)
			continue
		}
		if finding, refused := apis.refusal(o); refused {
			x.report(finding)
			x.unreadable[o] = finding.Severity == findings.Error
		}
	}
}

// servedAPIs is all that a cluster will serve once the environment is applied.
type servedAPIs struct {
	*index
	builtin *openapi.Schema
	// declared holds the versions that are served with kinds that Sluice does not know.
	declared map[string]bool
}

// refusal explains why an object that is not of a default kind would be refused, if it would.
func (a servedAPIs) refusal(o *objects.Object) (finding findings.Finding, refused bool) {
	if crd := a.crds[o.GroupKind()]; crd != nil {
		served := crd.ServedVersions()
		// A CRD that is itself at fault is the one mistake.
		if len(served) == 0 && crd.Get("spec", "versions").Len() == 0 || slices.Contains(served, o.APIVersion()) {
			return finding, false
		}
		return versionNotInCRD(o, crd, served), true
	}
	if removal, found := kinds.RemovalOf(o.APIVersion(), o.Kind()); found && removal.Minor <= a.facts.Minor() {
		return removedAPI(o, removal), true
	}
	if !a.declared[o.APIVersion()] {
		return a.unknownType(o), true
	}
	return a.misspelledDeclaredKind(o)
}

func (a servedAPIs) warnOfRemoval(o *objects.Object) {
	if removal, found := kinds.RemovalOf(o.APIVersion(), o.Kind()); found && removal.Minor == a.facts.Minor()+1 {
		a.report(o.ErrorfAt(APINotServed, doc.Path{}.Key("apiVersion"),
			"Kubernetes 1.%d removes %s %s, so this object could not be applied after the next upgrade.", removal.Minor, o.APIVersion(), o.Kind()).
			WithFix(removal.Fix()).AsWarning())
	}
}
