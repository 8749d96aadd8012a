// Package project reads a project's CUE: its environments, and the bundles
// that they use.
//
// Everything here is safe for concurrent use. A user's mistake comes back as an
// error that [findings.From] accepts.
package project

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"weak"

	"cuelang.org/go/cue"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/watchdog"
)

const (
	environmentsDir   = "environments"
	environmentsField = "environment"
)

// A Project is a CUE module with environments.
type Project struct {
	// Root is the absolute path of the folder that holds cue.mod.
	Root string

	// Listed has the files that the environments' CUE depends on, once it is loaded. Every render depends on those in Common.
	Listed, Common *reads.Log

	module  *module
	catalog *module
	// unread is the package of the environments, which is large. It lives only while one of them is still unread.
	unread       weak.Pointer[cuePackage]
	environments map[string]func() (*Environment, error)
	bundles      memo.Values[string, *compiledBundle, error]
	lineTables   sync.Map // file name to *token.File
	outputs      *memo.Bounded[digest, sharedOutput]
	objects      *memo.Bounded[digest, sharedObject]
	load         func() error
}

// Load evaluates the environments of the project in root. It checks each one,
// and compiles each bundle, only when it is asked for.
func Load(root string) (*Project, error) {
	p, err := Open(root, nil)
	if err == nil {
		err = p.Load()
	}
	return p, err
}

// Open returns the project in root, which has no environments until [Project.Load]. Every evaluation is under dog, which may be nil.
func Open(root string, dog *watchdog.Dog) (*Project, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	p := &Project{Root: root, catalog: builtinModule(), environments: map[string]func() (*Environment, error){}}
	p.outputs = memo.NewBounded[digest, sharedOutput](maxShared)
	p.objects = memo.NewBounded[digest, sharedObject](maxShared)
	p.Common = reads.NewLog(p.FS())
	p.load = sync.OnceValue(p.evaluateEnvironments)
	p.module, err = projectModule(root)
	if err != nil {
		return nil, err
	}
	p.module.dog = dog
	p.catalog.dog = dog
	return p, nil
}

// Load evaluates the environments, the first time that it is called.
func (p *Project) Load() error { return p.load() }

func (p *Project) evaluateEnvironments() error {
	if files, _ := fs.Glob(p.FS(), environmentsDir+"/*.cue"); len(files) == 0 {
		return noEnvironment(doc.Pos{})
	}
	pkg, err := p.module.compile(environmentsDir)
	if err != nil {
		return err
	}
	p.unread = weak.Make(pkg)
	p.Listed = pkg.reads
	defer pkg.watch()()
	if err := pkg.checkTopLevel([]string{environmentsField}); err != nil {
		return err
	}

	all := pkg.value.LookupPath(cue.MakePath(cue.Str(environmentsField)))
	if !all.Exists() {
		if err := pkg.value.Err(); err != nil {
			return pkg.explain(err, scope{pos: pkg.pos})
		}
		return noEnvironment(pkg.pos)
	}
	spelled := pkg.outline.field(environmentsField)
	pos := pkg.place(all, spelled, pkg.pos)
	fields, err := all.Fields()
	if err != nil || all.Kind() == cue.ListKind {
		if err := all.Err(); err != nil {
			return pkg.explain(err, scope{pos: pos})
		}
		return findings.Configf(pos, "`environment` must be a struct of environments by name.")
	}
	for fields.Next() {
		name, value := fields.Selector().Unquoted(), fields.Value()
		p.environments[name] = sync.OnceValues(func() (*Environment, error) {
			defer pkg.watchFor(name, "", pos)()
			env, err := readEnvironment(pkg, name, value, spelled.field(name), pos)
			return env, findings.Within(err, name, "")
		})
	}
	if len(p.environments) == 0 {
		return noEnvironment(pos)
	}
	return nil
}

func (pkg *cuePackage) environmentNames() []string {
	var names []string
	fields, _ := pkg.value.LookupPath(cue.MakePath(cue.Str(environmentsField))).Fields() // Load has met any error
	for fields.Next() {
		names = append(names, fields.Selector().Unquoted())
	}
	return names
}

func noEnvironment(pos doc.Pos) error {
	return findings.Configf(pos, "The project has no environment.").
		WithFix("define `environment: NAME: {cluster: ..., bundles: ...}` in a file in environments/")
}

// Names returns the names of the environments, sorted.
func (p *Project) Names() []string { return slices.Sorted(maps.Keys(p.environments)) }

// Environment checks and returns one environment. The caller must not change it.
func (p *Project) Environment(name string) (*Environment, error) {
	read, ok := p.environments[name]
	if !ok {
		return nil, findings.Configf(doc.Pos{}, "The project has no environment %q.", name).WithFix(text.Fix(name, p.Names()))
	}
	return read()
}

// checkTopLevel refuses regular fields other than the known ones, and helpers
// that are errors although nothing uses them.
func (pkg *cuePackage) checkTopLevel(known []string) error {
	unknown := pkg.unknownFields(pkg.value, known)
	if len(unknown) > 0 {
		return unknown
	}
	fields, err := pkg.value.Fields(cue.Hidden(true), cue.Definitions(true))
	if err != nil {
		return pkg.explain(err, scope{pos: pkg.pos})
	}
	for fields.Next() {
		if fields.Selector().LabelType() == cue.StringLabel {
			continue
		}
		if err := fields.Value().Validate(); err != nil {
			return pkg.explain(err, scope{pos: pkg.pos})
		}
	}
	return nil
}

func (pkg *cuePackage) unknownFields(root cue.Value, known []string) findings.List {
	var found findings.List
	fields, _ := root.Fields(cue.Definitions(true)) // yields nothing on an error, which the caller meets next
	for fields.Next() {
		selector := fields.Selector()
		if selector.LabelType() != cue.StringLabel || slices.Contains(known, selector.Unquoted()) {
			continue
		}
		name := selector.Unquoted()
		fix := text.Suggest(name, known, "if it is a helper, hide it as `_"+name+"`")
		if slices.Contains(known, "#"+name) {
			fix = fmt.Sprintf("did you mean %q?", "#"+name)
		}
		pos := pkg.place(fields.Value(), pkg.outline.field(name), pkg.pos)
		found = append(found, findings.Configf(pos, "Sluice reads no top-level field %q.", name).WithFix(fix))
	}
	return found
}
