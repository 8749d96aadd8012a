package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// A kfDef is what a render needs of a KfDef file.
type kfDef struct {
	// file is the KfDef's name in the project.
	file            string
	name, namespace string
	spec            kfDefSpec
}

type kfDefSpec struct {
	Applications []application `json:"applications"`
	Repos        []kfDefRepo   `json:"repos"`
	Plugins      *doc.Node     `json:"plugins"`
	Secrets      *doc.Node     `json:"secrets"`
}

type kfDefRepo struct {
	Name string `json:"name" doc:"required"`
	URI  string `json:"uri"`
	Pos  doc.Pos
}

// An application is one component of a repo, with the overlays and parameters to build it with.
type application struct {
	Name   string `json:"name" doc:"required"`
	Config struct {
		RepoRef struct {
			Name string `json:"name" doc:"required"`
			Path string `json:"path" doc:"required"`
			Pos  doc.Pos
		} `json:"repoRef" doc:"required"`
		Overlays   *doc.Node   `json:"overlays"`
		Parameters []parameter `json:"parameters"`
	} `json:"kustomizeConfig" doc:"required"`
	Pos doc.Pos
}

type parameter struct {
	Name  string `json:"name" doc:"required"`
	Value string `json:"value"`
	Pos   doc.Pos
}

const kfDefGroup = "kfdef.apps.kubeflow.org"

// IsKfDef reports whether a document is meant as a KfDef, even with a typo in its kind or its apiVersion.
func IsKfDef(root *doc.Node) bool {
	return root.Get("kind").Str() == "KfDef" || objects.GroupOf(root.Get("apiVersion").Str()) == kfDefGroup
}

// readKfDef returns what a cluster would hold after kfctl had applied the KfDef in a file.
func readKfDef(files *files, name string, source project.Source) ([]*objects.Object, findings.List) {
	text, err := files.read(name)
	if err != nil {
		return nil, findings.List{pathFinding(name, err)}
	}
	var all []*objects.Object
	def, found := parseKfDef(files, name, text)
	if found.Err() == nil {
		folders, mistakes := def.folders(files, source.Dir, source.KfDef.Repos)
		found = append(found, mistakes...)
		if found.Err() == nil {
			all, mistakes = def.apply(files, folders)
			found = append(found, mistakes...)
		}
	}
	if bytes.Contains(yamlio.ToUTF8(text), []byte("literalSource")) {
		for i := range found {
			found[i].Sensitive = found[i].Sensitive || found[i].File == files.shown(name)
		}
	}
	return all, found
}

func parseKfDef(files *files, name string, text []byte) (*kfDef, findings.List) {
	root, err := yamlio.ReadOne(files.shown(name), text)
	if err != nil {
		return nil, findings.Of(err)
	}
	switch kind, apiVersion := root.Get("kind"), root.Get("apiVersion"); {
	case !IsKfDef(root):
		return nil, findings.List{findings.Configf(doc.Pos{}, "%q is not a KfDef of %s.", name, kfDefGroup).
			WithFix("name the file that kfctl was given, or use a `yaml` source")}
	case kind.Str() != "KfDef":
		return nil, findings.List{findings.Configf(kind.Pos().Or(root.Pos()), "%s has no kind %q.", kfDefGroup, kind.Str()).WithFix("write `kind: KfDef`")}
	case objects.GroupOf(apiVersion.Str()) != kfDefGroup:
		return nil, findings.List{findings.Configf(apiVersion.Pos().Or(root.Pos()), "A KfDef cannot have the apiVersion %q.", apiVersion.Str()).
			WithFixf("write `apiVersion: %s/v1`", kfDefGroup)}
	}
	def := &kfDef{file: name, name: root.Get("metadata", "name").Str(), namespace: root.Get("metadata", "namespace").Str()}
	// The spec's other fields set up cloud platforms, and change no manifest.
	spec := doc.Map(slices.DeleteFunc(slices.Clone(root.Get("spec").Fields()), func(field doc.Field) bool {
		return !slices.Contains([]string{"applications", "repos", "plugins", "secrets"}, field.Key)
	})...)
	if mistake, ok := errors.AsType[*doc.Error](doc.Decode(spec, &def.spec, "spec")); ok {
		return nil, findings.List{misfit(mistake)}
	}
	if len(def.spec.Applications) == 0 {
		return nil, findings.List{findings.Configf(root.Pos(), "This KfDef has no application.").WithFix("list them under spec.applications")}
	}
	var found findings.List
	if def.spec.Plugins.Len() > 0 {
		found = append(found, findings.Configf(def.spec.Plugins.Pos(), "Sluice runs no KfDef plugin, so nothing that these set up is rendered.").
			WithFix("set the platform up beforehand, and remove spec.plugins").AsWarning())
	}
	if def.spec.Secrets.Len() > 0 {
		found = append(found, findings.Configf(def.spec.Secrets.Pos(), "Only kfctl's plugins read spec.secrets, so these become no Secret.").
			WithFix("provide the Secrets in another way, and remove spec.secrets").AsWarning())
	}
	named := map[string]bool{}
	for _, app := range def.spec.Applications {
		var overlays []string
		if mistake, ok := errors.AsType[*doc.Error](doc.Decode(cmp.Or(app.Config.Overlays, doc.Null()), &overlays, "overlays")); ok && app.Config.Overlays.IsSet() {
			found = append(found, misfit(mistake))
		}
		if named[app.Name] {
			found = append(found, findings.Configf(app.Pos, "Two applications are named %q, and kfctl would apply only one.", app.Name).WithFix("rename or remove one"))
		}
		named[app.Name] = true
	}
	return def, found
}

func misfit(mistake *doc.Error) findings.Finding {
	return findings.Configf(mistake.Pos, "%s", mistake.Message).WithFix(mistake.Fix)
}

// apply builds the applications in order. As with one apply after another, the last to define an object wins whole.
func (def *kfDef) apply(files *files, folders map[string]string) ([]*objects.Object, findings.List) {
	var found findings.List
	built := make([][]*objects.Object, len(def.spec.Applications))
	for i, app := range def.spec.Applications {
		var mistakes findings.List
		built[i], mistakes = def.build(files, app, folders[app.Config.RepoRef.Name])
		found = append(found, mistakes...)
	}
	type place struct {
		index int
		app   string
	}
	var all []*objects.Object
	places := map[objects.ID]place{}
	table := objects.WithCRDs(nil, slices.Concat(built...))
	for i, app := range def.spec.Applications {
		for _, o := range built[i] {
			// Kustomize gives a namespace to every kind that it does not know, and the API server drops it.
			if table.Of(o.GroupKind()).Scope == kinds.ClusterScoped {
				o.Root = o.Root.Without("metadata", "namespace")
			}
			earlier, defined := places[o.ID()]
			if !defined {
				earlier.index = len(all)
				all = append(all, o)
			} else if !all[earlier.index].Root.Equal(o.Root) {
				found = append(found, findings.Configf(app.Pos, "Applications %s and %s both define %s, differently. As with kfctl, the later one replaces the earlier.", earlier.app, app.Name, o.ID()).
					WithFixf("give one of them another name, if %s needs its own", earlier.app).AsWarning())
			}
			all[earlier.index] = o
			places[o.ID()] = place{earlier.index, app.Name}
		}
	}
	return all, found
}

// kfDefKey returns text that is equal for two sources of one file only if they read the same.
func kfDefKey(source project.Source) string {
	if source.KfDef == nil {
		return ""
	}
	return fmt.Sprintf("%q %q", source.Dir, source.KfDef.Repos)
}

// folders returns the project's folder for each repo that an application uses. The stated ones were written in dir.
func (def *kfDef) folders(files *files, dir string, stated map[string]string) (map[string]string, findings.List) {
	var declared []string
	for _, repo := range def.spec.Repos {
		declared = append(declared, repo.Name)
	}
	var found findings.List
	for _, name := range slices.Sorted(maps.Keys(stated)) {
		if !slices.Contains(declared, name) {
			found = append(found, findings.Configf(doc.Pos{}, "%s has no repo named %q.", def.file, name).WithFix(repoFix(name, declared)))
		}
	}
	if len(found) > 0 {
		return nil, found
	}
	folders := map[string]string{}
	for _, app := range def.spec.Applications {
		ref := app.Config.RepoRef
		if _, done := folders[ref.Name]; done {
			continue
		}
		var err error
		if i := slices.Index(declared, ref.Name); i < 0 {
			err = findings.Configf(ref.Pos, "This KfDef has no repo named %q.", ref.Name).WithFix(repoFix(ref.Name, declared))
			folders[ref.Name] = ""
		} else if written, isStated := stated[ref.Name]; isStated {
			folders[ref.Name], err = folderAt(files, dir, written, doc.Pos{})
		} else {
			folders[ref.Name], err = def.folderOf(files, def.spec.Repos[i])
		}
		found = append(found, findings.Of(err)...)
	}
	return folders, found
}

func repoFix(name string, declared []string) string {
	if len(declared) == 0 {
		return "add it to the KfDef's spec.repos"
	}
	return text.Fix(name, declared)
}

// folderOf returns the folder that a repo's own URI names, which only a relative one can.
func (def *kfDef) folderOf(files *files, repo kfDefRepo) (string, error) {
	written := strings.TrimPrefix(strings.TrimPrefix(repo.URI, "file:"), "//")
	var problem string
	switch {
	case repository.MatchString(written):
		problem = "is remote, and a render does not download it"
	case absolute.MatchString(written), strings.HasPrefix(written, "~"):
		problem = "is at an absolute path, which exists on one machine only"
	default:
		if folder, err := folderAt(files, path.Dir(def.file), written, repo.Pos); err == nil && written != "" {
			return folder, nil
		}
		problem = "is not a folder of the project"
	}
	return "", findings.Configf(repo.Pos, "The repo %q %s.", repo.Name, problem).
		WithFixf("unpack it in the project, and add `repos: %q: \"../FOLDER\"` beside `file` in the kfdef source", repo.Name)
}

// folderAt returns the name, without links, of a folder whose path was written in dir, at pos.
func folderAt(files *files, dir, written string, pos doc.Pos) (string, error) {
	name, err := join(dir, written)
	var found entry
	if err == nil {
		found, err = files.find(name)
	}
	switch {
	case err != nil:
		return "", pathFinding(cmp.Or(name, written), err).At(pos)
	case !found.mode.IsDir():
		return "", findings.Configf(pos, "%q is a file, and a folder is needed.", name).WithFix("name a folder; unpack an archive first")
	}
	return found.name, nil
}
