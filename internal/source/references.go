package source

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/yamlio"
)

// Kustomize fetches a URL and runs git without asking its file system, so every path is vetted before it sees one.

var (
	// repository matches what kustomize would clone, where it expects a folder.
	repository = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|[a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:])`)
	// download matches what kustomize would fetch, where it expects a file.
	download = regexp.MustCompile(`(?i)^https?:`)
)

// checkKustomization refuses a kustomization that names anything but files and folders that are at hand.
// The text is the file as it was written, and k is what kustomize is about to see.
func (b *build) checkKustomization(name string, text []byte, k types.Kustomization) error {
	k.FixKustomization()
	if len(k.HelmCharts) > 0 {
		return findings.Configf(b.mention(name, text, "helmChart"), "This kustomization inflates a Helm chart, which needs the helm program.").
			WithFix("list the chart as a `helm` source instead")
	}
	bases := slices.Concat(k.Resources, k.Components)
	plain := slices.Concat(k.Crds, k.Configurations)
	for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		if !isInline(entry) {
			bases = append(bases, entry)
		} else if err := b.checkPlugins(name, text, []byte(entry)); err != nil {
			return err
		}
	}
	plain = append(plain, filesOf(k)...)

	var found findings.List
	for i, written := range slices.Concat(bases, plain) {
		if finding, bad := b.checkPath(path.Dir(name), written, i < len(bases)); bad {
			if graftOf(name) != "" {
				finding = aboutRemote(finding)
			}
			found = append(found, finding.At(b.mention(name, text, written)))
		}
	}
	return found.Err()
}

// isInline reports whether an entry that may be either is YAML rather than a path.
func isInline(entry string) bool {
	return !repository.MatchString(entry) && (strings.ContainsAny(entry, "\n{") || strings.Contains(entry, ": "))
}

// filesOf returns the files that a kustomization's patches and generators read.
func filesOf(k types.Kustomization) []string {
	names := []string{k.OpenAPI["path"]}
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Kustomize still reads it.
		names = append(names, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Kustomize still reads it.
		if !isInline(string(patch)) {
			names = append(names, string(patch))
		}
	}
	for _, replacement := range k.Replacements {
		names = append(names, replacement.Path)
	}
	for _, generator := range generatorsOf(k) {
		names = append(names, generator.EnvSources...)
		for _, file := range generator.FileSources {
			names = append(names, withoutKey(file))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func generatorsOf(k types.Kustomization) []types.GeneratorArgs {
	var generators []types.GeneratorArgs
	for _, generator := range k.ConfigMapGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	for _, generator := range k.SecretGenerator {
		generators = append(generators, generator.GeneratorArgs)
	}
	return generators
}

// withoutKey returns the file in a generator's [KEY=]FILE.
func withoutKey(file string) string { return file[strings.Index(file, "=")+1:] }

func (b *build) checkPath(dir, written string, isBase bool) (finding findings.Finding, bad bool) {
	if download.MatchString(written) || isBase && repository.MatchString(written) {
		return remoteFinding(written), true
	}
	name, err := join(dir, written)
	if _, _, isGraft := b.files.grafts.find(written); isGraft && strings.HasPrefix(written, graftMark) && fs.ValidPath(written) {
		name = path.Join(dir, written)
		err = nil
	}
	if err != nil {
		return pathFinding(written, err), true
	}
	found, err := b.files.find(name)
	switch {
	case err != nil:
		return pathFinding(written, err), true
	case isBase && found.mode.IsDir() && b.files.kustomizationIn(found.name) == "":
		return noKustomization(written).WithFix("add one, or list the folder's files"), true
	}
	return findings.Finding{}, false
}

func remoteFinding(url string) findings.Finding {
	return findings.Configf(doc.Pos{}, "%q is remote, and a path is needed here.", redact.URL(url)).
		WithFix("in a project, name the repository or artifact in the source's `from`, and run `sluice lock`; otherwise make a copy, as `kustomize localize` does")
}

// pluginPaths lists the fields in which a built-in plugin's config names a file.
func pluginPaths() [][]string {
	return [][]string{{"path"}, {"paths", doc.Each}, {"targetFilePath"}, {"replacements", doc.Each, "path"}, {"files", doc.Each}, {"envs", doc.Each}}
}

// checkPlugins refuses a URL in the configs of built-in plugins, which are all or part of the named file's text.
func (b *build) checkPlugins(name string, text, configs []byte) error {
	if !bytes.Contains(configs, []byte(konfig.BuiltinPluginApiVersion)) {
		return nil
	}
	for _, written := range pluginFiles(configs) {
		if download.MatchString(written) {
			return remoteFinding(written).At(b.mention(name, text, written))
		}
	}
	return nil
}

// mention returns the first line of a file where a word starts a key or a value, preferring one where it is all of that.
func (b *build) mention(name string, text []byte, word string) doc.Pos {
	if b.files.standIns[name] != nil {
		return b.mentionInStandIn(name, word)
	}
	pos := doc.Pos{File: b.files.shown(name)}
	for _, end := range []string{`($|[\s"',:\]}])`, ""} {
		pattern, err := regexp.Compile(`(?m)^([^#\n]*?[ \t"'=,\[{])??` + regexp.QuoteMeta(word) + end)
		if err != nil {
			break
		}
		if match := pattern.FindIndex(text); match != nil {
			pos.Line = 1 + bytes.Count(text[:match[0]], []byte("\n"))
			break
		}
	}
	return pos
}

// Mentions returns the relative paths that a file names, as written, if it is a kustomization or configures
// kustomize's built-in plugins. It builds nothing, so it also serves for a kustomization that does not build.
func Mentions(name string, text []byte) []string {
	var written []string
	var k types.Kustomization
	if IsKustomization(name) {
		_ = k.Unmarshal(yamlio.ToUTF8(text)) // A render reports the mistake.
	} else {
		written = pluginFiles(text)
	}
	if k.CheckEmpty() == nil {
		k.FixKustomization()
		written = slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations, filesOf(k))
		for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
			if isInline(entry) {
				written = append(written, pluginFiles([]byte(entry))...)
			} else {
				written = append(written, entry)
			}
		}
	}
	return slices.DeleteFunc(written, func(entry string) bool {
		return entry == "" || repository.MatchString(entry) || absolute.MatchString(entry)
	})
}

// pluginFiles returns what the configs of built-in plugins read.
func pluginFiles(configs []byte) (written []string) {
	documents, _ := yamlio.Read("", configs) // It may be any kind of file.
	for _, document := range documents {
		if document.Root.Get("apiVersion").Str() != konfig.BuiltinPluginApiVersion {
			continue
		}
		for _, keys := range pluginPaths() {
			for value := range document.Root.All(keys...) {
				written = append(written, value.Str())
				if file := withoutKey(value.Str()); file != value.Str() {
					written = append(written, file)
				}
			}
		}
	}
	return written
}
