package adopt

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/text"
)

// A noteList holds sentences for the user.
type noteList []string

// about adds a sentence about some names, if there are any.
func (l *noteList) about(names []string, format string) {
	if len(names) > 0 {
		*l = append(*l, fmt.Sprintf(format, text.Some(names)))
	}
}

// notes tells the owner of the project what they would not expect of it.
func (p *plan) notes() []string {
	var all noteList
	aboutInstances := func(test func(*instance) bool, format string) {
		var names []string
		for _, i := range where(p.instances, test) {
			names = append(names, i.name)
		}
		all.about(names, format)
	}
	folder := p.ownPath("") + "/"
	aboutInstances(func(i *instance) bool { return len(i.overlays) > 0 }, "The agent's edits are overlays in "+folder+" for: %s.")
	aboutInstances(func(i *instance) bool { return len(i.copies) > 0 }, "Some objects are copied to "+folder+", and no longer follow their originals, for: %s.")
	aboutInstances(p.patchesVariables, "Your files keep their ${variables}, and functions set those fields, in: %s.")
	aboutInstances(p.removesReplaced, "When you delete the replaced objects from your files, delete their Remove functions too, in: %s.")
	aboutInstances(func(i *instance) bool {
		return slices.ContainsFunc(i.charts, func(c chart) bool { return len(c.withheld) > 0 })
	},
		"Secrets that charts make stay on the cluster as they are, and out of the render. Pods that carry a checksum of one restart once. They are in: %s.")
	aboutInstances(func(i *instance) bool { return slices.ContainsFunc(i.charts, func(c chart) bool { return c.Marked }) },
		"Flux adds a digest or a revision to a chart's version, and the project does not. Pods that carry it in a label restart once, in: %s.")
	aboutInstances(func(i *instance) bool {
		return i.isKept && !p.withoutReplacedDependencies(i.unit).Root.Equal(i.unit.Object.Root)
	},
		"`after` takes the place of a kept unit's dependsOn on replaced ones, in: %s.")
	aboutInstances(func(i *instance) bool { return !i.isKept && slices.ContainsFunc(i.want, isFluxInstance) },
		"The FluxInstance loses its `sync`, which would put the replaced units back, in: %s.")
	var inputs, restored []string
	for _, o := range p.inputs {
		inputs = append(inputs, o.Blame().String())
	}
	all.about(inputs, "Left out, as only the replaced units read them: %s. They are listed in "+p.ownPath(unusedFile)+".")
	for _, unit := range where(p.Units[1:], p.replaces) {
		if slices.ContainsFunc(p.Cluster.Owners(unit.Object.ID()), func(owner *units.Unit) bool { return !p.replaces(owner) }) {
			restored = append(restored, unit.Name())
		}
	}
	all.about(restored, "A unit that stays with the agent would put these back, so take them out of its files before the handover: %s.")
	all.about(p.tangled, "These need each other's CRDs or Namespaces, which `delivery.sync` refuses, so move those to an instance of their own: %s.")
	all = append(all, p.handoverNotes()...)
	if paths := p.credentials(); len(paths) > 0 {
		all = append(all, "These look like credentials. They were in your files in plain text, and are now in the project too: "+strings.Join(paths, ", ")+".")
	}
	return all
}

func (p *plan) patchesVariables(i *instance) bool {
	return slices.ContainsFunc(i.functions, func(config *doc.Node) bool {
		return config.Any(func(n *doc.Node) bool { return n.Text() != "" && len(p.variablesAt(n)) > 0 })
	})
}

func (p *plan) removesReplaced(i *instance) bool {
	return slices.ContainsFunc(i.unwanted, func(o *objects.Object) bool { return p.replaces(p.Cluster.Unit(o.ID())) })
}

// credentials names the written values that look like credentials.
func (p *plan) credentials() (all []string) {
	for _, i := range p.instances {
		var paths []string
		for _, c := range i.charts {
			stated := doc.Map(doc.F("repo", doc.String(c.Repo)), doc.F("chart", doc.String(c.Chart)), doc.F("values", c.values))
			paths = append(paths, credentialsIn(stated, "", nil)...)
		}
		written := doc.Map(doc.F("functions", listOf(i.functions)), doc.F("overlays", listOf(i.overlays)))
		for _, o := range i.copies {
			written = written.Set(o.Root, o.Kind(), o.Name())
		}
		for _, path := range append(paths, credentialsIn(written, "", nil)...) {
			all = append(all, path+" of "+i.name)
		}
	}
	return all
}
