package source

import (
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// kfctl built with kustomize 3.2. Today's still reads `bases`, `env` and `vars`; this file covers where it differs.

var (
	// listIndex matches a step of a field path that picks one item of a list, or all with *.
	listIndex = regexp.MustCompile(`/(\d+|\*)(/|$)`)
	// unmatched finds the kind and the name in kustomize's complaint about a patch.
	unmatched = regexp.MustCompile(`failed to find unique target for patch (\w+)\.[^/]*/(\S+)\.[^.\s]+\.?$`)
)

// documents returns what a file holds, or nothing: kustomize will say what is wrong with it.
func (c *component) documents(name string) (roots []*doc.Node) {
	text, _ := c.files.read(name)
	documents, _ := yamlio.Read(c.files.shown(name), text)
	for _, document := range documents {
		roots = append(roots, document.Root)
	}
	return roots
}

// upgrade brings the kustomization in dir, and those that it builds on, up to date.
func (c *component) upgrade(dir string) {
	found, err := c.files.find(dir)
	if err != nil || !found.mode.IsDir() || c.upgraded[found.name] {
		return
	}
	c.upgraded[found.name] = true
	name := c.files.kustomizationIn(found.name)
	if name == "" {
		return
	}
	for _, root := range c.documents(name) {
		if namespace := fieldOf(root, "namespace").Str(); namespace != "" {
			c.namespaces = append(c.namespaces, namespace)
		}
		for _, written := range fieldOf(root, "configurations").Strs() {
			if config, err := join(found.name, written); err == nil {
				c.dropIndexes(config)
			}
		}
		for _, written := range slices.Concat(fieldOf(root, "bases").Strs(), fieldOf(root, "resources").Strs()) {
			if base, err := join(found.name, written); err == nil {
				c.upgrade(base)
			}
		}
	}
}

// dropIndexes turns a varReference to one item of a list into one to every item, which is all that kustomize has.
func (c *component) dropIndexes(name string) {
	for _, root := range c.documents(name) {
		upgraded := root.UpdateStrings(withoutIndexes, "varReference", doc.Each, "path")
		if !upgraded.Equal(root) {
			c.replace(name, yamlio.Append(nil, upgraded))
		}
	}
}

func withoutIndexes(path string) string {
	for listIndex.MatchString(path) {
		path = strings.TrimSuffix(listIndex.ReplaceAllString(path, "/"), "/")
	}
	return path
}

// kustomizeWithLoosePatches builds, and lets a patch that finds no object look in the component's other namespaces.
// Today's kustomize wants a name and a namespace that the object had at the same step of the build.
func (c *component) kustomizeWithLoosePatches() ([]*objects.Object, findings.List) {
	candidates := append(slices.Compact(slices.Sorted(slices.Values(c.namespaces))), "")
	tries := map[patchTarget]int{}
	for {
		all, found := c.kustomize()
		if len(found) != 1 {
			return all, found
		}
		match := unmatched.FindStringSubmatch(found[0].Message)
		if match == nil {
			return all, found
		}
		target := patchTarget{match[1], match[2]}
		tries[target]++
		pos := c.movePatches(target, tries, candidates)
		if !pos.Known() {
			return all, found
		}
		if tries[target] > len(candidates) {
			return nil, findings.List{findings.Configf(pos, "This patch is for %s %s, which %s does not have.", target.kind, target.name, c.app.Name).
				WithFix("correct its apiVersion, kind or name, or list the overlay that adds the object")}
		}
	}
}

type patchTarget struct{ kind, name string }

// movePatches gives each patch the namespace that its target is being tried in, and returns where wanted's patch is.
func (c *component) movePatches(wanted patchTarget, tries map[patchTarget]int, namespaces []string) (pos doc.Pos) {
	for _, written := range c.merged.Get("patchesstrategicmerge").Strs() {
		name, err := join(c.dir, written)
		if err != nil {
			continue
		}
		var text []byte
		moved := false
		for _, root := range c.documents(name) {
			target := patchTarget{root.Get("kind").Str(), root.Get("metadata", "name").Str()}
			if target == wanted {
				pos = pos.Or(root.Get("metadata", "name").Pos())
			}
			if try := tries[target]; try > 0 && try <= len(namespaces) {
				root = root.Without("metadata", "namespace")
				moved = true
				if namespace := namespaces[try-1]; namespace != "" {
					root = root.Set(doc.String(namespace), "metadata", "namespace")
				}
			}
			text = yamlio.Append(append(text, "---\n"...), root)
		}
		if moved {
			c.replace(name, text)
		}
	}
	return pos
}

// restoreName undoes the renaming of a Namespace by a kustomization's `namespace`, which kustomize 3.2 did not do.
func (c *component) restoreName(namespace *objects.Object) {
	pos := namespace.Root.Pos()
	for _, root := range c.documents(strings.TrimPrefix(pos.File, c.files.prefix)) {
		if name := root.Get("metadata", "name"); root.Pos() == pos && name.Str() != "" && !strings.Contains(name.Str(), "$(") {
			namespace.Root = namespace.Root.Set(name, "metadata", "name")
		}
	}
}
