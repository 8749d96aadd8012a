package source

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// A component is one application on its way to kustomize. Where kfctl copied the folder and edited the copy,
// the edits go in a layer.
type component struct {
	def *kfDef
	app application
	dir string
	// files is the project as it is, and edits what kustomize sees instead.
	files *files
	edits *layer
	// merged is the one kustomization that stands for the base and every overlay.
	merged *doc.Node
	// offered lists the names in the params.env files.
	offered []string
	// upgraded holds the folders whose kustomization has been brought up to date.
	upgraded map[string]bool
	// namespaces lists those that the kustomizations put their objects in.
	namespaces []string
	found      findings.List
}

// build returns one application's objects.
func (def *kfDef) build(files *files, app application, repo string) ([]*objects.Object, findings.List) {
	dir, err := folderAt(files, repo, app.Config.RepoRef.Path, app.Config.RepoRef.Pos)
	if found, failed := findings.From(err); failed {
		return nil, found
	}
	c := &component{def: def, app: app, dir: dir, files: files, edits: newLayer(files.fsys), merged: doc.Map(), upgraded: map[string]bool{}}
	var all []*objects.Object
	switch base := path.Join(dir, "base"); {
	case files.kustomizationIn(base) != "":
		c.fold(base)
		c.foldOverlays()
		c.reportDropped()
		if c.found.Err() == nil {
			all = c.buildMerged()
		}
	case files.kustomizationIn(dir) != "":
		if app.Config.Overlays.Len()+len(app.Config.Parameters) > 0 {
			c.warn(findings.Configf(app.Pos, "%s has no base/, so it is built as it is, without these overlays and parameters.", dir).WithFix("remove them"))
		}
		c.upgrade(dir)
		var found findings.List
		all, found = c.kustomize()
		c.found = append(c.found, found...)
	default:
		c.fail(findings.Configf(app.Config.RepoRef.Pos, "%q has no kustomization.yaml, and neither has its base/.", dir).WithFix("correct repoRef.path"))
	}
	return all, c.found.OrAt(app.Pos)
}

func (c *component) warn(finding findings.Finding) { c.fail(finding.AsWarning()) }

func (c *component) fail(finding findings.Finding) { c.found = append(c.found, finding) }

func (c *component) foldOverlays() {
	overlays := path.Join(c.dir, "overlays")
	for _, overlay := range c.app.Config.Overlays.Items() {
		if dir, err := join(overlays, overlay.Str()); err == nil && c.files.kustomizationIn(dir) != "" {
			c.fold(dir)
			continue
		}
		fix := text.Fix(overlay.Str(), c.foldersIn(overlays))
		c.warn(findings.Configf(overlay.Pos(), "%s has no overlay %q, so %s is built without it.", c.dir, overlay.Str(), c.app.Name).WithFix(fix))
	}
}

func (c *component) foldersIn(dir string) (names []string) {
	found, err := c.files.find(dir)
	if err != nil {
		return nil
	}
	entries, _ := fs.ReadDir(c.files.fsys, found.name) // They are only for a suggestion.
	for _, entry := range entries {
		if c.files.kustomizationIn(path.Join(dir, entry.Name())) != "" {
			names = append(names, entry.Name())
		}
	}
	return names
}

// replace gives a file other content for this build.
func (c *component) replace(name string, text []byte) {
	if found, err := c.files.find(name); err == nil {
		name = found.name
	}
	c.edits.put(name, text)
}

// buildMerged builds the merged kustomization. No user can open that, so what points into it is pointed at its origin.
func (c *component) buildMerged() []*objects.Object {
	if namespace := cmp.Or(c.parameter("namespace").Value, c.def.namespace); namespace != "" {
		c.merged = c.merged.Set(doc.String(namespace), "namespace")
		c.namespaces = append(c.namespaces, namespace)
	}
	name := cmp.Or(c.files.kustomizationIn(c.dir), path.Join(c.dir, "kustomization.yaml"))
	text := yamlio.Append(nil, c.merged)
	c.replace(name, text)
	origins := map[int]doc.Pos{}
	if printed, err := yamlio.ReadOne(name, text); err == nil {
		traceLines(printed, c.merged, origins)
	}

	all, found := c.kustomizeWithLoosePatches()
	for _, o := range all {
		if pos := o.Root.Pos(); pos.File == c.files.shown(name) {
			o.Root = o.Root.AllAt(origins[pos.Line].Or(c.app.Pos))
		}
	}
	for _, finding := range found {
		if finding.File == c.files.shown(name) {
			// Line 1 stands for the whole file.
			if finding.Line <= 1 {
				finding = finding.At(c.app.Pos)
			} else {
				finding = finding.At(origins[finding.Line].Or(c.app.Pos))
			}
			if strings.Contains(finding.Fix, "kustomize build") {
				finding = finding.WithFixf("correct the base or the overlays of %s, in %s", c.app.Name, c.dir)
			}
		}
		c.fail(finding)
	}
	return all
}

// traceLines records, for each line of printed, where its value was first written.
func traceLines(printed, written *doc.Node, origins map[int]doc.Pos) {
	for _, field := range printed.Fields() {
		traceLines(field.Value, written.Get(field.Key), origins)
	}
	for i, item := range printed.Items()[:min(len(printed.Items()), len(written.Items()))] {
		traceLines(item, written.Items()[i], origins)
	}
	if line := printed.Pos().Line; !origins[line].Known() {
		origins[line] = written.Pos()
	}
}

func (c *component) kustomize() ([]*objects.Object, findings.List) {
	edited := *c.files
	edited.fsys = c.edits
	edited.known = onlyRoot()
	all, found := readKustomization(&edited, c.dir)
	for _, o := range all {
		if o.Is("", "Namespace") {
			c.restoreName(o)
		}
	}
	return all, found
}
