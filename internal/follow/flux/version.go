package flux

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/follow"
	"sluice.dev/sluice/internal/kube/objects"
)

// An answer is what a repository shows about the Flux that applies it.
type answer int

const (
	notShown answer = iota
	yes
	no
)

func answerOf(fact bool) answer {
	if fact {
		return yes
	}
	return no
}

// Each of these is asked only where it changes the result, since a unit is expanded again when what it asked about changes.

// controller returns one of Flux's Deployments, or nil.
func (r reconciler) controller(name string) *objects.Object {
	id := objects.ID{GroupKind: objects.GroupKind{Group: "apps", Kind: "Deployment"}, Namespace: bootstrapName, Name: name}
	if o := r.scope.Find(id); o != nil {
		return o
	}
	id.Namespace = r.object.Namespace()
	return r.scope.Find(id)
}

// askInstance puts a question to the spec of the cluster's one FluxInstance.
func (r reconciler) askInstance(question func(spec *doc.Node) answer) answer {
	return follow.Derive(r.scope, objects.GroupKind{Group: operatorGroup, Kind: "FluxInstance"}, func(all []*objects.Object) answer {
		if len(all) == 0 {
			return notShown
		}
		return question(all[0].Get("spec"))
	})
}

// gate says whether a controller's feature gate is set to true or to false.
func (r reconciler) gate(controller, name string) answer {
	if o := r.controller(controller); o != nil {
		return gateIn(o.Get("spec", "template", "spec", "containers"), name)
	}
	return r.askInstance(func(spec *doc.Node) answer { return gateIn(spec.Get("kustomize"), name) })
}

func gateIn(settings *doc.Node, name string) answer {
	on := strings.LastIndex(settings.String(), name+"=true")
	off := strings.LastIndex(settings.String(), name+"=false")
	if on == off {
		return notShown
	}
	return answerOf(on > off)
}

// isAtLeast says whether kustomize-controller is 1.MINOR.PATCH or later. Flux 2.MINOR comes with 1.MINOR.
func (r reconciler) isAtLeast(minor, patch uint64) answer {
	if o := r.controller("kustomize-controller"); o != nil {
		for image := range o.Root.All("spec", "template", "spec", "containers", doc.Each, "image") {
			_, tag, _ := strings.Cut(image.Str(), "kustomize-controller:")
			tag, _, _ = strings.Cut(tag, "@")
			if version, err := semver.NewVersion(tag); err == nil {
				return answerOf(!version.LessThan(semver.New(1, minor, patch, "", "")))
			}
		}
	}
	return r.askInstance(func(spec *doc.Node) answer { return rangeIsAtLeast(spec.Get("distribution", "version").Text(), minor) })
}

// rangeIsAtLeast says whether every version of Flux in a range is 2.MINOR or later, or none is.
func rangeIsAtLeast(stated string, minor uint64) answer {
	within, err := semver.NewConstraint(stated)
	if err != nil {
		return notShown
	}
	// A range cannot be asked for its bounds, so it is tried on more versions than there will be.
	const most = 20
	var earlier, later bool
	for m := range uint64(most) {
		for p := range uint64(most) {
			admitted := within.Check(semver.New(2, m, p, "", ""))
			earlier = earlier || admitted && m < minor
			later = later || admitted && m >= minor
		}
	}
	if earlier == later {
		return notShown
	}
	return answerOf(later)
}

// refusesUnsetVariables says whether a variable with no value and no default fails the build.
func (r reconciler) refusesUnsetVariables() answer {
	return cmp.Or(r.gate("kustomize-controller", "StrictPostBuildSubstitutions"), r.isAtLeast(9, 0))
}

// postRendersHooks reports whether a release's post-renderers see its hooks, as they do since Flux 2.8 took up Helm 4.
func (r reconciler) postRendersHooks() bool {
	if strategy := r.spec.Get("postRenderStrategy").Str(); strategy != "" {
		return strategy != "nohooks"
	}
	return r.gate("helm-controller", "UseHelm3Defaults") != yes && r.isAtLeast(8, 0) != no
}

// withBuildMetadata returns a chart's version as a controller marks it.
func withBuildMetadata(version string, parts ...string) string {
	parsed, err := semver.NewVersion(version)
	if err != nil {
		return version
	}
	bare, _, _ := strings.Cut(parsed.String(), "+")
	return fmt.Sprintf("%s+%s", bare, strings.Join(parts, "."))
}
