package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// copiesDir is where files from outside the project go.
const copiesDir = "upstream"

// Wrapped says what Wrap did.
type Wrapped struct {
	Kind Kind
	// Files lists what was written, as sorted slash paths.
	Files []string
	// Notes are sentences for the user: what was copied, what was left out, and what is still to do.
	Notes []string
}

// Wrap writes a project in dir that renders the kustomization, chart, KfDef or YAML at from.
// What is inside dir is used in place, and the rest is copied. Like Init, it never overwrites.
func Wrap(dir, from string) (Wrapped, error) {
	if err := NeedLocal(from); err != nil {
		return Wrapped{}, err
	}
	root, rootErr := resolve(dir)
	origin, err := resolve(from)
	if err := errors.Join(rootErr, err); err != nil {
		return Wrapped{}, err
	}
	found, err := detect(root, origin)
	if err != nil {
		return Wrapped{}, err
	}
	draft, err := newDraft(dir, root, found.parts)
	if err != nil {
		return Wrapped{}, err
	}
	text, err := found.environments(draft.place)
	if err != nil {
		return Wrapped{}, err
	}
	draft.Add("environments/environments.cue", text)
	wrapped := Wrapped{Kind: found.kind, Notes: append(draft.Notes(), found.notes...)}
	wrapped.Files, err = draft.Write()
	return wrapped, err
}

// NeedLocal refuses a path at which there is nothing.
func NeedLocal(from string) error {
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file or folder %q; it must be on this machine, so clone or download it first", from)
	}
	return nil
}

// A placement says where in the project each of the user's files is.
type placement struct {
	root string
	// top is the folder that copiesDir stands for.
	top string
	// copies maps the names of the files to copy to where their content is.
	copies map[string]string
}

func placeIn(root string, parts []*part) (placement, error) {
	place := placement{root: root, copies: map[string]string{}}
	var tops []string
	for _, p := range parts {
		if !within(root, p.path) {
			maps.Copy(place.copies, p.files)
			tops = append(tops, p.top)
			continue
		}
		for _, name := range slices.Sorted(maps.Values(p.files)) {
			if !within(root, name) {
				return place, fmt.Errorf("%s reads %s, which is outside the project, so nothing was written; start the project in %s, or elsewhere to have the files copied",
					shown(p.path), shown(name), shown(ancestor(root, slices.Collect(maps.Values(p.files))...)))
			}
		}
	}
	if len(tops) > 0 {
		place.top = filepath.Dir(ancestor(tops[0], tops...))
	}
	return place, nil
}

// of returns a file's slash path in the project.
func (p placement) of(name string) string {
	base := p.root
	to := "."
	if _, isCopy := p.copies[name]; isCopy || !within(p.root, name) {
		base = p.top
		to = copiesDir
	}
	relative, _ := filepath.Rel(base, name) // Both are absolute.
	return filepath.ToSlash(filepath.Join(to, relative))
}

// load reads a file to copy. One that only its owner may read stays so.
func load(name string) (file, error) {
	info, err := os.Stat(name)
	if err != nil {
		return file{}, err
	}
	text, err := os.ReadFile(name)
	return file{text, info.Mode().Perm() | 0o600}, err
}
