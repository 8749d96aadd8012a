package source

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// Kustomize's errors are chains of text, with one link for each folder on the way to the fault.
var (
	descent      = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of path|couldn't make target for path) '([^']*)': `)
	badResource  = regexp.MustCompile(`(?s)(?:accumulating|merging) resources from '([^']*)': (.*?)(?:': must build at directory.*)?$`)
	badMerge     = regexp.MustCompile(`(?s)^.*recursed merging from path '[^']*': `)
	unknownField = regexp.MustCompile(`unknown field "([^"]*)"`)
	// noise matches the links that say nothing, and the dumps of configs and objects, which may hold secrets.
	noise = regexp.MustCompile("(?s)accumulating (resources|components): |invalid Kustomization: |json: |trouble configuring builtin \\w+ with config: `.*`: |" +
		`(literal|env source) (sources|files) \[.*?\]: |loading KV pairs: |` + regexp.QuoteMeta(mountPoint) + `/`)
	quotesData = regexp.MustCompile(`(?s)(invalid literal source|invalid utf8 bytes|unable to parse SM or JSON patch|illegally qualifies|in object|node contents).*`)
)

// explain turns a build's error into findings at the kustomization, or the file, that is at fault.
func (b *build) explain(err error) findings.List {
	if found, ok := findings.From(err); ok {
		return found
	}
	dir := b.dir
	cause := strings.ReplaceAll(err.Error(), mounted("."), mountPoint)
	if match := descent.FindStringSubmatch(cause); match != nil {
		if name, err := unmounted(match[1]); err == nil {
			dir = name
			cause = cause[len(match[0]):]
		}
		// Each component on the way quotes the rest of the chain.
		for range strings.Count(match[0], "accumulateDirectory: ") {
			cause = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n").Replace(strings.TrimSuffix(cause, `"`))
		}
	}
	name := b.files.kustomizationIn(dir)
	text, _ := b.files.read(name)
	pos := doc.Pos{File: b.files.shown(name), Line: 1}
	if _, err := yamlio.Read(pos.File, text); err != nil {
		return findings.Of(err)
	}
	if match := unknownField.FindStringSubmatch(cause); match != nil && strings.HasPrefix(cause, "invalid Kustomization") {
		return findings.List{findings.Configf(b.mention(name, text, match[1]), "A kustomization has no field %q here.", match[1]).
			WithFix("check its spelling and its indentation")}
	}
	if badMerge.MatchString(cause) {
		cause = badMerge.ReplaceAllString(cause, "")
	} else if match := badResource.FindStringSubmatch(cause); match != nil {
		if found := b.mistakesIn(path.Join(dir, match[1])); len(found) > 0 {
			return found
		}
		pos = b.mention(name, text, match[1])
		cause = match[2]
		if _, after, isFolder := strings.Cut(cause, "must resolve to a file': "); isFolder {
			cause = after
		}
	}
	return findings.List{b.outdated(b.failure(pos, cause, dir))}
}

func (b *build) failure(pos doc.Pos, cause, dir string) findings.Finding {
	cause = quotesData.ReplaceAllString(noise.ReplaceAllString(cause, ""), "$1")
	cause = strings.TrimRight(strings.Join(strings.Fields(cause), " "), ".: ")
	finding := findings.Configf(pos, "Kustomize cannot build this: %s.", cause).
		WithFixf("correct the kustomization; `kustomize build %s` shows the whole error", text.ShellWord(b.files.shown(dir)))
	if strings.Contains(cause, "external plugins disabled") {
		finding = findings.Configf(pos, usesPlugin).
			WithFix("run the plugin beforehand, and list its output in resources")
	}
	finding.Sensitive = true
	return finding
}

const usesPlugin = "This kustomization uses a plugin that is not built into kustomize, and Sluice runs none."

// NeedsPlugin reports whether a build failed because it would have to run a program.
func NeedsPlugin(found findings.List) bool {
	return slices.ContainsFunc(found, func(finding findings.Finding) bool { return finding.Message == usesPlugin })
}

// NeedsOutsideFile reports whether a build failed because a kustomization may not read outside its own folder.
func NeedsOutsideFile(found findings.List) bool {
	return slices.ContainsFunc(found, func(finding findings.Finding) bool { return strings.Contains(finding.Message, "is not in or below") })
}

// mistakesIn returns what is wrong with a file of manifests, in better words than kustomize has.
func (b *build) mistakesIn(name string) findings.List {
	text, err := b.files.read(name)
	if err != nil {
		return nil
	}
	_, found := objects.Read(b.files.shown(name), text)
	for i := range found {
		found[i].Rule = findings.Config // The build has failed, and no waiver brings its objects back.
	}
	return found
}

// unprintable explains an object that kustomize built, but that has no form in JSON.
func (b *build) unprintable(r *resource.Resource, origin *resource.Origin, err error) findings.List {
	if origin != nil && origin.Path != "" {
		if found := b.mistakesIn(b.originFile(origin)); len(found) > 0 {
			return found
		}
	}
	pos := doc.Pos{File: b.files.shown(b.originFile(origin))}
	return findings.List{b.failure(pos, r.GetKind()+" "+r.GetName()+": "+err.Error(), b.dir)}
}

// indexedField matches the error for a field path that only kustomize 3 took. A kfdef source upgrades such a path itself.
var indexedField = regexp.MustCompile(`considering field '([^']*/(?:\d+|\*)(?:/[^']*)?)' of object .*(?:wrong node kind|wildcard is not supported)`)

// outdated returns a failure in better words, if kustomize 3 would have built these files.
func (b *build) outdated(failed findings.Finding) findings.Finding {
	if unmatched.MatchString(failed.Message) {
		return failed.WithFix("give the patch the apiVersion, kind, name and namespace that its object has in the base; kustomize 3 did without the namespace")
	}
	match := indexedField.FindStringSubmatch(failed.Message)
	if match == nil {
		return failed
	}
	for _, name := range slices.Sorted(maps.Keys(b.files.known)) {
		text, _ := b.files.read(name) // Folders are among them.
		if pos := b.mention(name, text, match[1]); pos.Line > 0 {
			return findings.Configf(pos, "This field path picks list items with an index or *, which today's kustomize does not take.").
				WithFixf("write %s, which covers every item%s", withoutIndexes(match[1]), otherIndexedPaths(name, text, match[1]))
		}
	}
	return failed
}

// otherIndexedPaths words the same change for the rest of a file's varReference, since kustomize stops at the first.
func otherIndexedPaths(name string, config []byte, first string) string {
	documents, _ := yamlio.Read(name, config) // Kustomize has read it.
	var advice strings.Builder
	for _, document := range documents {
		for _, reference := range document.Root.Get("varReference").Items() {
			if at := reference.Get("path"); at.Str() != first && listIndex.MatchString(at.Str()) {
				fmt.Fprintf(&advice, "; on line %d, write %s", at.Pos().Line, withoutIndexes(at.Str()))
			}
		}
	}
	return advice.String()
}
