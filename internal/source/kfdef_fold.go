package source

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// Kustomize cannot stack two overlays of one base, as it would see the base twice. So kfctl hoisted the overlays'
// fields into one kustomization at the component's root, by the rules of [component.hoist].

// fold adds the base, or an overlay, to the merged kustomization.
func (c *component) fold(dir string) {
	c.fillParameters(dir)
	c.upgrade(dir)
	name := c.files.kustomizationIn(dir)
	text, err := c.files.read(name)
	if err != nil {
		c.fail(pathFinding(name, err))
		return
	}
	documents, err := yamlio.Read(c.files.shown(name), text)
	if found, failed := findings.From(err); failed {
		c.found = append(c.found, found...)
		return
	}
	from := strings.TrimPrefix(dir, c.dir+"/")
	if len(documents) == 0 || !fieldOf(documents[0].Root, "bases").IsSet() {
		c.addOnce("bases", doc.String(from))
		return
	}
	for _, field := range documents[0].Root.Fields() {
		if field.Value.IsSet() {
			c.hoist(from, field)
		}
	}
}

// fieldOf finds a field in any case, as kustomize does.
func fieldOf(root *doc.Node, key string) *doc.Node {
	for _, field := range root.Fields() {
		if strings.EqualFold(field.Key, key) {
			return field.Value
		}
	}
	return nil
}

// hoist merges one field of the kustomization in the component's folder from.
func (c *component) hoist(from string, field doc.Field) {
	key := strings.ToLower(field.Key)
	value := field.Value
	rebase := func(written string) string {
		if isInline(written) || repository.MatchString(written) || absolute.MatchString(written) {
			return written
		}
		return path.Join(from, written)
	}
	switch key {
	case "bases", "resources", "patchesstrategicmerge", "configurations", "crds":
		for _, item := range c.itemsOf(field) {
			c.addOnce(key, item.UpdateStrings(rebase).At(item.Pos()))
		}
	case "commonlabels", "commonannotations":
		if value.Kind() != doc.MapKind {
			c.fail(findings.Configf(value.Pos(), "%s must be a map.", field.Key).WithFix("write each entry as `key: value`"))
		}
		for _, entry := range value.Fields() {
			c.merged = c.merged.Set(entry.Value, key, entry.Key)
		}
	case "nameprefix", "namesuffix", "generatoroptions":
		if !c.merged.Get(key).IsSet() {
			c.merged = c.merged.Set(value, key)
		}
	case "images", "vars":
		for _, item := range c.itemsOf(field) {
			if first := c.merged.Get(key).Find("name", item.Get("name").Str()); first == nil {
				c.add(key, item)
			} else if !first.Equal(item) {
				c.warn(findings.Configf(item.Pos(), "This entry for %q has no effect on %s: as with kfctl, the one at %s wins.", item.Get("name").Str(), c.app.Name, first.Pos()).
					WithFix("list this overlay earlier in the KfDef, if it should win"))
			}
		}
	case "configmapgenerator", "secretgenerator":
		for _, item := range c.itemsOf(field) {
			if item.Get("behavior").Str() == "create" && c.merged.Get(key).Find("name", item.Get("name").Str()) != nil {
				continue
			}
			c.add(key, item.UpdateStrings(rebase, "env").UpdateStrings(rebase, "envs", doc.Each).UpdateStrings(func(file string) string {
				return strings.TrimSuffix(file, withoutKey(file)) + rebase(withoutKey(file))
			}, "files", doc.Each))
		}
	case "patchesjson6902":
		for _, item := range c.itemsOf(field) {
			c.add(key, item.UpdateStrings(rebase, "path"))
		}
	case "apiversion", "kind", "metadata", "namespace":
	default:
		c.warn(findings.Configf(value.Pos(), "%s has no effect on %s: kfctl did not carry that field over from a kustomization with bases.", field.Key, c.app.Name).
			WithFix("use patchesStrategicMerge or patchesJson6902, or a function on the bundle"))
	}
}

func (c *component) itemsOf(field doc.Field) []*doc.Node {
	if field.Value.Kind() != doc.ListKind {
		c.fail(findings.Configf(field.Value.Pos(), "%s must be a list.", field.Key).WithFix("start each entry with a dash"))
	}
	return field.Value.Items()
}

func (c *component) add(key string, item *doc.Node) {
	c.merged = c.merged.Set(doc.List(append(slices.Clone(c.merged.Get(key).Items()), item)...), key)
}

func (c *component) addOnce(key string, item *doc.Node) {
	if !slices.ContainsFunc(c.merged.Get(key).Items(), item.Equal) {
		c.add(key, item)
	}
}

// parameter returns the application's last parameter of a name, or an empty one.
func (c *component) parameter(name string) parameter {
	for _, given := range slices.Backward(c.app.Config.Parameters) {
		if given.Name == name {
			return given
		}
	}
	return parameter{}
}

// fillParameters writes the application's parameters into the lines that a folder's params.env has for them.
func (c *component) fillParameters(dir string) {
	name := path.Join(dir, "params.env")
	text, err := c.files.read(name)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			c.fail(pathFinding(name, err))
		}
		return
	}
	implied := map[string]string{"namespace": c.def.namespace, "appName": cmp.Or(c.def.name, path.Base(path.Dir(c.def.file))), "project": ""}
	lines := strings.Split(string(yamlio.ToUTF8(text)), "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\r"), "=")
		if key == "" || strings.HasPrefix(key, "#") {
			continue
		}
		c.offered = append(c.offered, key)
		fallback, isImplied := implied[key]
		switch given := c.parameter(key); {
		case key == "generateName" && value == "":
			c.fail(findings.Configf(doc.Pos{File: c.files.shown(name), Line: i + 1}, "kfctl adds random digits to an empty generateName, so no two renders of %s would agree.", c.app.Name).
				WithFix("give it a value on this line, which a parameter can then replace"))
		case strings.ContainsAny(given.Value, "\r\n"):
			c.fail(findings.Configf(given.Pos, "The parameter %q has a line break, and params.env holds one line for each.", key).WithFix("write the value on one line"))
		case given.Value != "":
			lines[i] = key + "=" + given.Value
		case isImplied:
			lines[i] = key + "=" + fallback
		}
	}
	c.replace(name, []byte(strings.Join(lines, "\n")))
}

// reportDropped warns of the parameters that no params.env has a line for.
func (c *component) reportDropped() {
	for _, given := range c.app.Config.Parameters {
		if given.Name == "namespace" || slices.Contains(c.offered, given.Name) {
			continue
		}
		fix := text.Suggest(given.Name, c.offered, "remove it, or list the overlay that takes it")
		finding := findings.Configf(given.Pos, "The parameter %q has no effect: no params.env of %s has a line for it, and kfctl dropped it in silence.", given.Name, c.app.Name).WithFix(fix)
		finding.Sensitive = true // The line may hold the value.
		c.warn(finding)
	}
}
