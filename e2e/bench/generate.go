package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/template"
)

const (
	objectsPerService     = 5
	servicesPerBundle     = 3
	bundlesPerEnvironment = 10
	objectsPerEnvironment = objectsPerService * servicesPerBundle * bundlesPerEnvironment

	// ownBundles is how many bundles have values that no other environment has. The rest follow the environment's tier.
	ownBundles = 3
	tiers      = 4

	editedEnvironment = 0
)

//go:embed files.tmpl
var templates string

// A fleet is one project, and the same environments as kustomize overlays.
type fleet struct {
	dir  string
	size int
	// delivered gives each environment a folder of one branch.
	delivered bool
	edits     int
}

type environment struct {
	Name      string
	Delivered bool
	Bundles   []bundle
}

// A bundle has its values in one environment. An empty Domain leaves the default.
type bundle struct {
	Name, Tag, Domain string
	Replicas          int
	Services          []string
}

func environmentName(index int) string { return fmt.Sprintf("site-%04d", index) }

func (f *fleet) environment(index int) environment {
	env := environment{Name: environmentName(index), Delivered: f.delivered}
	for i := range bundlesPerEnvironment {
		b := bundle{Name: fmt.Sprint("team", i), Tag: fmt.Sprintf("2.%d.0", index%tiers), Replicas: 2 + index%tiers}
		if i < ownBundles {
			b.Domain = env.Name + ".example.com"
		}
		if i == 0 && index == editedEnvironment {
			b.Replicas += f.edits
		}
		b.Services = serviceNames(b.Name, servicesPerBundle)
		env.Bundles = append(env.Bundles, b)
	}
	return env
}

func serviceNames(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s-api%d", prefix, i)
	}
	return names
}

func (f *fleet) write() error {
	err := errors.Join(writeModule(f.dir), f.writeEnvironments())
	for _, b := range f.environment(0).Bundles {
		base := filepath.Join(f.dir, "bases", b.Name)
		err = errors.Join(err,
			generate("bundle", b, f.dir, "bundles", b.Name, "bundle.cue"),
			generate("manifests", b.Services, base, "manifests.yaml"),
			generate("base", b, base, "kustomization.yaml"))
	}
	return err
}

// writeEnvironments puts all in one file, so that an edit of one changes the file of every other.
func (f *fleet) writeEnvironments() error {
	all := make([]environment, f.size)
	for i := range all {
		all[i] = f.environment(i)
	}
	return generate("fleet", all, f.dir, "environments", "fleet.cue")
}

// edit gives one environment a value that it has not had before.
func (f *fleet) edit() error {
	f.edits++
	return f.writeEnvironments()
}

func (f *fleet) writeOverlay(env environment) (dir string, _ error) {
	dir = filepath.Join(f.dir, "overlays", env.Name)
	return dir, generate("overlay", env, dir, "kustomization.yaml")
}

func writeLargeProject(dir string, services int) error {
	return errors.Join(writeModule(dir),
		generate("manifests", serviceNames("large", services), dir, "environments", "manifests.yaml"),
		generate("large", nil, dir, "environments", "large.cue"))
}

func writeUpstreamProject(dir, kustomization string) error {
	return errors.Join(writeModule(dir), generate("upstream", "../upstream/"+kustomization, dir, "environments", "upstream.cue"))
}

func writeModule(dir string) error { return generate("module", nil, dir, "cue.mod", "module.cue") }

// generate writes one of the templates to a file.
func generate(name string, data any, path ...string) error {
	parsed, err := template.New("").Parse(templates)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := parsed.ExecuteTemplate(&text, name, data); err != nil {
		return err
	}
	return writeFile(filepath.Join(path...), text.Bytes())
}

func writeFile(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o666)
}
