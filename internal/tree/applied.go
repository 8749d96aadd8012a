package tree

import (
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// IsManifest reports whether an agent that finds a file in a folder takes it for objects.
func IsManifest(file string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file)) && !isKustomization(file)
}

func isKustomization(file string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(file))
}

// Applied is [Tree.Objects], with the objects that an agent would also apply from files that were added by hand:
// those in any manifest, and in any file that a kustomization lists. The agent's own objects are left out.
func (t *Tree) Applied() ([]*objects.Object, error) { return t.AppliedWith(&Reader{}) }

// AppliedWith is [Tree.Applied], with the objects' positions as reader gives them.
func (t *Tree) AppliedWith(reader *Reader) ([]*objects.Object, error) {
	all, err := t.objects(reader)
	folders := t.objectFolders()
	known := make(map[objects.ID]bool, len(all))
	for _, o := range all {
		known[o.ID()] = true
	}
	listed := t.listed()
	for _, file := range t.Files {
		folder, name, _ := strings.Cut(file.Path, "/")
		isRead := path.Ext(name) == ".yaml" && folders[folder]
		if isRead || !IsManifest(file.Path) && !listed[file.Path] {
			continue
		}
		read, _ := reader.Read(file) // What holds no object is applied by nobody.
		for _, o := range read {
			if known[o.ID()] || folder == SyncFolder && isAgents(o) {
				continue
			}
			known[o.ID()] = true
			o.Bundle = folder
			all = append(all, o)
		}
	}
	return all, err
}

// objectFolders returns the folders of the tree's bundles and namespaces.
func (t *Tree) objectFolders() map[string]bool {
	folders := map[string]bool{objects.NamespacesBundle: true}
	for _, bundle := range t.Bundles {
		folders[bundle] = true
	}
	return folders
}

// isAgents reports whether an object of [SyncFolder] is of a kind that Sluice writes there.
func isAgents(o *objects.Object) bool {
	return o.Is("", "Secret") || slices.Contains([]string{"source.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io", "argoproj.io"}, o.GroupKind().Group)
}

// WithListed returns t with the files outside it that its kustomizations lead to. Their paths may start with "..".
// Read returns the file at a path, or all that are below it.
func (t *Tree) WithListed(read func(name string) ([]File, error)) (*Tree, error) {
	whole := &Tree{Marker: t.Marker, Files: t.Files}
	asked := map[string]bool{}
	for {
		added := map[string]File{}
		for _, name := range slices.Sorted(maps.Keys(whole.listed())) {
			if asked[name] || whole.has(name) || whole.has(name+"/"+kustomizationName) {
				continue
			}
			asked[name] = true
			files, err := read(name)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				if !whole.has(file.Path) {
					added[file.Path] = file
				}
			}
		}
		if len(added) == 0 {
			return whole, nil
		}
		whole.Files = sorted(slices.AppendSeq(slices.Clone(whole.Files), maps.Values(added)))
	}
}

func (t *Tree) has(name string) bool {
	_, found := t.Read(name)
	return found
}

// listed returns the paths of the files and folders that the tree's kustomizations take objects from.
func (t *Tree) listed() map[string]bool {
	paths := map[string]bool{}
	for _, file := range t.Files {
		if !isKustomization(file.Path) {
			continue
		}
		root, _ := yamlio.ReadOne(file.Path, file.Data) // One that cannot be read lists nothing.
		for _, field := range []string{"resources", "bases", "components"} {
			for _, item := range root.Get(field).Items() {
				paths[path.Join(path.Dir(file.Path), item.Str())] = true
			}
		}
	}
	return paths
}

// Objects reads back the objects of the tree's bundles and namespaces, in the order to apply them.
// Their positions are paths in the tree. An error is a [findings.List], and comes with the objects that could be read.
func (t *Tree) Objects() ([]*objects.Object, error) { return t.objects(&Reader{}) }

func (t *Tree) objects(reader *Reader) ([]*objects.Object, error) {
	folders := t.objectFolders()
	var all []*objects.Object
	var found findings.List
	for _, file := range t.Files {
		bundle, name, _ := strings.Cut(file.Path, "/")
		if path.Ext(name) != ".yaml" || path.Base(name) == kustomizationName || !folders[bundle] {
			continue
		}
		read, mistakes := reader.Read(file)
		for _, o := range read {
			o.Bundle = bundle
		}
		all = append(all, read...)
		found = append(found, mistakes.In(t.Environment, bundle)...)
	}
	return Order(t.Bundles, all), found.Err()
}
