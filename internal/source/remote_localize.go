package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/yamlio"
)

// maxRemoteDepth is how many remote bases may lie within one another.
const maxRemoteDepth = 16

// A localizer turns the URLs in one file into the paths of grafts. Whatever it misses is still refused afterwards.
type localizer struct {
	*build
	name   string
	text   []byte
	remote project.Remote

	changed bool
	found   findings.List
}

func (b *build) localizer(name string, text []byte) *localizer {
	l := &localizer{build: b, name: name, text: text, remote: b.files.remote}
	if tree, _, inside := b.files.grafts.find(name); inside {
		l.remote = tree.Remote
	}
	return l
}

// kustomization returns the file, which is a valid kustomization, as kustomize should see it.
func (l *localizer) kustomization() ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(l.text); err != nil || l.remote == nil {
		return l.text, err
	}
	k.FixKustomization()
	for _, list := range [][]string{k.Resources, k.Components} {
		editEach(list, l.base)
	}
	for _, list := range [][]string{k.Generators, k.Transformers, k.Validators} {
		editEach(list, func(entry string) string {
			if isInline(entry) {
				return string(l.pluginConfigs([]byte(entry)))
			}
			return l.base(entry)
		})
	}
	l.plainFiles(&k)
	if !l.changed || len(l.found) > 0 {
		return l.text, l.found.Err()
	}
	return json.Marshal(k)
}

// plainFiles edits what [filesOf] lists, and the files that configure kustomize.
func (l *localizer) plainFiles(k *types.Kustomization) {
	editEach(k.Crds, l.file)
	editEach(k.Configurations, l.file)
	editEach(k.PatchesStrategicMerge, l.file) //nolint:staticcheck // Kustomize still reads it.
	if written := k.OpenAPI["path"]; written != "" {
		k.OpenAPI["path"] = l.file(written)
	}
	for _, patches := range [][]types.Patch{k.Patches, k.PatchesJson6902} { //nolint:staticcheck // Kustomize still reads it.
		for i := range patches {
			patches[i].Path = l.file(patches[i].Path)
		}
	}
	for i := range k.Replacements {
		k.Replacements[i].Path = l.file(k.Replacements[i].Path)
	}
	for _, generator := range generatorsOf(*k) {
		editEach(generator.EnvSources, l.file)
		editEach(generator.FileSources, l.keyedFile)
	}
}

func editEach[S ~string](list []S, edit func(string) string) {
	for i, item := range list {
		list[i] = S(edit(string(item)))
	}
}

// plugins returns the file, which may hold the configs of built-in plugins, as kustomize should see it.
func (l *localizer) plugins() ([]byte, error) {
	text := l.pluginConfigs(l.text)
	return text, l.found.Err()
}

func (l *localizer) pluginConfigs(configs []byte) []byte {
	if l.remote == nil || !bytes.Contains(configs, []byte(konfig.BuiltinPluginApiVersion)) {
		return configs
	}
	documents, _ := yamlio.Read(l.name, configs) // It may be any kind of file.
	roots := make([]*doc.Node, len(documents))
	for i, document := range documents {
		roots[i] = document.Root
		if roots[i].Get("apiVersion").Str() == konfig.BuiltinPluginApiVersion {
			for _, keys := range pluginPaths() {
				roots[i] = roots[i].UpdateStrings(l.keyedFile, keys...)
			}
		}
	}
	if slices.EqualFunc(roots, documents, func(root *doc.Node, document yamlio.Document) bool { return root.Equal(document.Root) }) {
		return configs
	}
	var edited []byte
	for _, root := range roots {
		edited = yamlio.Append(append(edited, "---\n"...), root)
	}
	return edited
}

// keyedFile is file for a generator's [KEY=]FILE.
func (l *localizer) keyedFile(written string) string {
	if download.MatchString(written) {
		return l.file(written)
	}
	file := withoutKey(written)
	return strings.TrimSuffix(written, file) + l.file(file)
}

// file returns the path for what may be the URL of a file.
func (l *localizer) file(written string) string {
	if !download.MatchString(written) {
		return written
	}
	name, err := l.graftFile(written, nil)
	return l.settle(written, name, err)
}

// base returns the path for what may be a repository's folder, or the URL of a file of objects.
// A URL can be either, and kustomize tries the file first.
func (l *localizer) base(written string) string {
	if !repository.MatchString(written) {
		return written
	}
	folder, isFolder := parseBase(written)
	if !isFolder && !download.MatchString(written) {
		return l.settle(written, "", findings.Configf(doc.Pos{}, "%q is not a repository that kustomize can read.", redact.URL(written)).
			WithFix("write https://HOST/REPO//PATH?ref=REF"))
	}
	var name string
	var asFile error
	if !folder.certain {
		accept := holdsObjects
		if !isFolder {
			accept = nil
		}
		name, asFile = l.graftFile(written, accept)
		if asFile == nil || !isFolder {
			return l.settle(written, name, asFile)
		}
	}
	name, err := l.graftTree(folder.location)
	// Of two failures, the one to tell is about what is pinned, or else about what the URL looks like.
	filePinned := !errors.Is(asFile, project.ErrUnpinned)
	treePinned := !errors.Is(err, project.ErrUnpinned)
	if err != nil && asFile != nil && (filePinned && !treePinned || filePinned == treePinned && !folder.likely) {
		err = asFile
	}
	return l.settle(written, name, err)
}

// holdsObjects tells manifests from the web page that a forge serves at a repository's URL.
func holdsObjects(text []byte) error {
	if all, _ := objects.Read("", text); len(all) == 0 {
		return errors.New("it holds no Kubernetes object")
	}
	return nil
}

func (l *localizer) graftFile(url string, accept func([]byte) error) (string, error) {
	data, err := l.remote.File(url, accept)
	if err != nil {
		return "", err
	}
	// The file keeps its name, which a generator takes for the key.
	dir, name := path.Split(strings.TrimRight(redact.URL(url), "/"))
	if !fs.ValidPath(name) || name == "." || IsKustomization(name) {
		dir = dir + name + "/"
		name = "content"
	}
	tree := project.Tree{FS: oneFile(name, data), Prefix: dir, Remote: l.remote}
	return l.files.grafts.add(dir+name+string(data), tree) + "/" + name, nil
}

func (l *localizer) graftTree(location string) (string, error) {
	if strings.Count(l.name, graftMark) >= maxRemoteDepth {
		return "", findings.Configf(doc.Pos{}, "Remote bases lead in a circle, or lie more than %d deep.", maxRemoteDepth).WithFix("remove one of them")
	}
	tree, err := l.remote.Tree(location)
	if err != nil {
		return "", err
	}
	name := path.Join(l.files.grafts.add(tree.Prefix, tree), tree.Dir)
	if l.files.kustomizationIn(path.Join(path.Dir(l.name), name)) == "" {
		return "", noKustomization(tree.Prefix + tree.Dir).WithFix("name a folder that has one")
	}
	return name, nil
}

// settle returns the name that replaces a URL, or records why there is none.
func (l *localizer) settle(written, name string, err error) string {
	if err == nil {
		l.changed = true
		return name
	}
	l.found = append(l.found, findings.Unreadable("A remote source", err, l.mention(l.name, l.text, written))...)
	return written
}
