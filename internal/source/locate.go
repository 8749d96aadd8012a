package source

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// The lines in kustomize's nodes are no use: they count from the start of a document, and a patch brings in its own
// without saying from which file. So each result is laid over the file that it came from, and a value gets a line
// only if that line holds this very value.

// A result is one object that kustomize built.
type result struct {
	root   *doc.Node
	origin *resource.Origin
}

// An original is an object, or a generator's entry, as it was written.
type original struct {
	kind string
	root *doc.Node
	// metadata holds the name and the namespace.
	metadata *doc.Node
}

func (o original) name() string { return o.metadata.Get("name").Str() }

// originFile returns the file that holds an object or its generator, or else the top kustomization.
func (b *build) originFile(origin *resource.Origin) string {
	if origin != nil && cmp.Or(origin.Path, origin.ConfiguredIn) != "" {
		if name := path.Join(b.dir, strings.ReplaceAll(cmp.Or(origin.Path, origin.ConfiguredIn), `\`, "/")); fs.ValidPath(name) {
			return name
		}
	}
	return b.files.kustomizationIn(b.dir)
}

// locate returns the results' documents, with positions.
func (b *build) locate(results []result) []*doc.Node {
	byFile := map[string][]int{}
	for i, r := range results {
		name := b.originFile(r.origin)
		byFile[name] = append(byFile[name], i)
	}
	roots := make([]*doc.Node, len(results))
	patches := b.patchLocator()
	for name, indexes := range byFile {
		originals := b.originalsIn(name)
		// If any object has a name that the file does not, a name that it has may be a coincidence.
		renamed := slices.ContainsFunc(indexes, func(i int) bool {
			name := results[i].root.Get("metadata", "name").Str()
			return !slices.ContainsFunc(originals, func(o original) bool { return o.name() == name })
		})
		for _, i := range indexes {
			root := results[i].root
			written := originalOf(results[i].root, originals, renamed)
			start := written.Pos().Or(doc.Pos{File: b.files.shown(name)})
			if IsKustomization(name) {
				root = patches.locateGenerated(root.Over(nil, start), written, path.Dir(name))
			} else {
				root = root.Over(written, start)
			}
			roots[i] = patches.locate(root, start)
		}
	}
	return roots
}

func (b *build) originalsIn(name string) []original {
	documents, _ := b.documentsIn(name) // What cannot be read gives no lines.
	if b.inflation != nil && b.inflation.rendered[name] != nil {
		documents = b.inflation.rendered[name]
	}
	var originals []original
	for _, document := range documents {
		for _, root := range objects.Unwrap(document.Root) {
			originals = append(originals, original{root.Get("kind").Str(), root, root.Get("metadata")})
			for _, entry := range root.Get("configMapGenerator").Items() {
				originals = append(originals, original{"ConfigMap", entry, entry})
			}
			for _, entry := range root.Get("secretGenerator").Items() {
				originals = append(originals, original{"Secret", entry, entry})
			}
		}
	}
	return originals
}

// originalOf returns what root was built from, or nil if that is not certain.
func originalOf(root *doc.Node, originals []original, renamed bool) *doc.Node {
	name := root.Get("metadata", "name").Str()
	kind := root.Get("kind").Str()
	var candidates []original
	for _, o := range originals {
		if o.kind == kind {
			candidates = append(candidates, o)
		}
	}
	for _, fits := range []func(original) bool{
		func(o original) bool { return o.name() == name || renamed && strings.Contains(name, o.name()) },
		// Prefixes and suffixes are the same for a whole file, so the longest name inside this one is its own.
		func(o original) bool { return o.name() != name || !renamed },
		func(o original) bool {
			return !slices.ContainsFunc(candidates, func(other original) bool {
				return other.name() != o.name() && strings.Contains(other.name(), o.name())
			})
		},
		func(o original) bool { return o.metadata.Get("namespace").Equal(root.Get("metadata", "namespace")) },
	} {
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(slices.Clone(candidates), func(o original) bool { return !fits(o) })
		}
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0].root
}
