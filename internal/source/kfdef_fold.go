package source

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/yamlio"
)

// Kustomize cannot stack two overlays of one base, as it would see the base twice. So kfctl hoisted the overlays'
// fields into one kustomization at the component's root, by the rules in this file.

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
	key, value := strings.ToLower(field.Key), field.Value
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
