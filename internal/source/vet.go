package source

import (
	"errors"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"sluice.dev/sluice/internal/yamlio"
)

// Kustomize has no limits of its own, and reads only the first document of a file in UTF-16. So the files that it
// takes as text are decoded and measured on their way in. What a generator takes whole keeps its bytes.

// A role is what a kustomization does with a file. Of two, the greater holds.
type role int

const (
	roleUnknown role = iota
	roleYAML
	roleEnv
	roleData
)

// noteRoles records what a kustomization in dir does with the files that it names.
func (b *build) noteRoles(dir string, k types.Kustomization) {
	if b.roles == nil {
		b.roles = map[string]role{}
	}
	note := func(written string, r role) {
		if name, err := join(dir, written); err == nil {
			if found, err := b.files.find(name); err == nil {
				b.roles[found.name] = max(b.roles[found.name], r)
			}
		}
	}
	k.FixKustomization()
	for _, written := range slices.Concat(k.Resources, k.Crds, k.Configurations, k.Generators, k.Transformers, k.Validators, filesOf(k)) {
		note(written, roleYAML)
	}
	for _, generator := range generatorsOf(k) {
		for _, written := range generator.EnvSources {
			note(written, roleEnv)
		}
		for _, file := range generator.FileSources {
			note(withoutKey(file), roleData)
		}
	}
}

// vet returns a file's text as kustomize should see it, unless that is past a limit.
func (b *build) vet(name string, text []byte) ([]byte, error) {
	switch r := b.roles[name]; {
	case r == roleEnv:
		return yamlio.ToUTF8(text), nil
	case r != roleYAML && !isKustomization(name):
		return text, nil
	}
	text = yamlio.ToUTF8(text)
	if _, err := b.documentsIn(name); errors.As(err, new(yamlio.LimitError)) {
		return nil, err
	}
	if k := (types.Kustomization{}); isKustomization(name) && k.Unmarshal(text) == nil {
		b.noteRoles(path.Dir(name), k)
	}
	return text, nil
}

// documentsIn parses a file, once however often it is asked for.
func (b *build) documentsIn(name string) ([]yamlio.Document, error) {
	if documents, ok := b.parsed[name]; ok {
		return documents, nil
	}
	text, err := b.files.read(name)
	if err != nil {
		return nil, err
	}
	documents, err := yamlio.Read(b.files.shown(name), text)
	if err == nil {
		if b.parsed == nil {
			b.parsed = map[string][]yamlio.Document{}
		}
		b.parsed[name] = documents
	}
	return documents, err
}
