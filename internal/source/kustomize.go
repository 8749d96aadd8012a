package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// errAgain stops a build that has changed its own settings, and must start over.
var errAgain = errors.New("the build must start again")

// A build is one run of kustomize. It sees every file before kustomize does.
type build struct {
	files *files
	// dir is the folder to build.
	dir string
	// alone says that no other build is running, so this one may change the OpenAPI schema.
	alone bool
	// untraced says not to ask kustomize where objects come from.
	untraced bool
	// unrestricted lets a kustomization read files outside its own folder.
	unrestricted bool
	// inflation is nil if helmCharts are refused.
	inflation *inflation
	// keepsCiphertext and opensBlock are as in [BuildOptions].
	keepsCiphertext bool
	opensBlock      func(doc.Pos) bool

	shortcuts shortcuts
	attempt   attempt

	// started says that the top kustomization was read, and traced that origins were asked for behind its back.
	started, traced bool
	// labelled says that the top kustomization asks for the managed-by label.
	labelled bool
	// stop is why a file was withheld. Kustomize would report only that the file is missing.
	stop error

	roles  map[string]role
	parsed map[string][]yamlio.Document
}

// readKustomization returns what `kustomize build` prints for a folder, as kubectl would read it.
func readKustomization(files *files, name string) ([]*objects.Object, findings.List) {
	found, err := files.find(name)
	switch {
	case err != nil:
		return nil, findings.List{pathFinding(name, err)}
	case !found.mode.IsDir():
		return nil, findings.List{findings.Configf(doc.Pos{}, "%q is a file, and kustomize builds a folder.", name).
			WithFix("name the folder that holds the kustomization, or use a `yaml` source")}
	case files.kustomizationIn(found.name) == "":
		return nil, findings.List{noKustomization(name).WithFix("name a folder that has one, or use a `yaml` source")}
	}
	all, mistakes := newBuild(files, found.name).build()
	if len(all) == 0 && mistakes.Err() == nil {
		return nil, findings.List{findings.Configf(doc.Pos{}, "The kustomization in %q builds to no object.", name).
			WithFix("list its resources, or remove the source")}
	}
	return all, mistakes
}

func newBuild(files *files, dir string) *build {
	return &build{files: files.withGrafts(), dir: dir, shortcuts: shortcuts{withhold: true, mark: true}}
}

func (b *build) build() ([]*objects.Object, findings.List) {
	all, err := b.objects()
	for errors.Is(err, errAgain) {
		all, err = b.objects()
	}
	if err != nil {
		return nil, b.files.grafts.reveal(b.explain(err))
	}
	return all, b.lostValues()
}

func noKustomization(dir string) findings.Finding {
	return findings.Configf(doc.Pos{}, "%q has no kustomization.yaml.", dir)
}

// kustomizationIn returns the name of a folder's kustomization file, or "".
func (f *files) kustomizationIn(dir string) string {
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		if _, err := f.find(path.Join(dir, base)); err == nil {
			return path.Join(dir, base)
		}
	}
	return ""
}

func (b *build) objects() ([]*objects.Object, error) {
	resources, err := b.run()
	// A failure may be a shortcut's doing, and kustomize's words for it may quote an edited file.
	if b.stop == nil && (err != nil || !b.attempt.readAsListed()) {
		err = cmp.Or(b.takeNoShortcut(), err)
	}
	if err != nil {
		return nil, err
	}
	results := make([]result, len(resources))
	for i, r := range resources {
		results[i], err = b.result(r)
		if err != nil {
			return nil, err
		}
	}
	var all []*objects.Object
	var found findings.List
	encrypted := map[string][]*objects.Object{}
	for i, root := range b.locate(results) {
		for _, item := range objects.Unwrap(root) {
			o, err := objects.New(item)
			if err == nil && o.IsEncrypted() {
				o.File = b.encryptedFile(o, b.originFile(results[i].origin), encrypted)
			} else if err == nil && !b.keepsCiphertext {
				err = refuseEncryptedInput(o)
			}
			all = append(all, o)
			found = append(found, findings.Of(err)...)
		}
	}
	return all, found.Err()
}

// result returns a built object without what was done to it behind kustomize's back.
func (b *build) result(r *resource.Resource) (result, error) {
	origin, _ := r.GetOrigin() // Without one, the object is placed at the kustomization.
	if b.shortcuts.mark {
		origin = b.attempt.unmark(r)
	} else if b.traced {
		if err := r.SetOrigin(nil); err != nil {
			return result{}, err
		}
		// A replacement can copy an object's annotations, and ours with them.
		if mentionsOrigin(r.YNode()) {
			b.untraced = true
			return result{}, errAgain
		}
	}
	root, err := convert(&r.RNode)
	if b.shortcuts.mark && (origin == nil || mentions(root, originMark)) {
		return result{}, b.stopMarking()
	}
	if err != nil {
		return result{}, b.unprintable(r, origin, err)
	}
	root, ok := b.attempt.restoreSchemas(root)
	if !ok {
		return result{}, b.stopWithholding()
	}
	if b.labelled {
		root = withManagedBy(root)
	}
	return result{root, origin}, nil
}

func (b *build) run() (resources []*resource.Resource, err error) {
	b.started = false
	b.traced = false
	b.stop = nil
	b.attempt = newAttempt()
	defer holdSchema(b.alone)()
	defer silence()()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it crashed on these files (%v)", cause)
		}
		if b.stop != nil {
			err = b.stop
		}
	}()
	options := krusty.MakeDefaultOptions()     // Only built-in plugins, and no Helm.
	options.Reorder = krusty.ReorderOptionNone // The tree has its own order.
	if b.unrestricted {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	built, err := krusty.MakeKustomizer(options).Run(mount{b}, mounted(b.dir))
	if err != nil {
		return nil, err
	}
	return built.Resources(), nil
}

// serve returns a file's content for kustomize, once it is known to ask for nothing that Sluice refuses.
func (b *build) serve(name string) ([]byte, error) {
	text, err := b.files.read(name)
	if err == nil {
		text, err = b.vet(name, text)
	}
	if b.stop == nil && errors.As(err, new(yamlio.LimitError)) {
		b.stop = err
	}
	if err != nil {
		return nil, err
	}
	if IsKustomization(name) {
		text, err = b.admit(name, text)
	} else {
		text, err = b.admitOther(name, text)
	}
	b.stop = cmp.Or(b.stop, err)
	return text, b.stop
}

func (b *build) admit(name string, text []byte) ([]byte, error) {
	first := !b.started
	b.started = true
	var k types.Kustomization
	if k.Unmarshal(text) != nil || k.CheckEmpty() != nil {
		return text, nil //nolint:nilerr // Kustomize is about to find the same fault.
	}
	b.noteRoles(path.Dir(name), k)
	if len(k.OpenAPI) > 0 && !b.alone {
		b.alone = true
		return nil, errAgain
	}
	local, err := b.localizer(name, text).kustomization()
	if err != nil {
		return nil, err
	}
	local, err = b.inflate(name, local)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(local, text) {
		k = types.Kustomization{}
		if err := k.Unmarshal(local); err != nil {
			return nil, err
		}
		b.noteRoles(path.Dir(name), k)
	}
	if err := b.checkKustomization(name, text, k); err != nil {
		return nil, err
	}
	if err := b.planShortcuts(name, k); err != nil {
		return nil, err
	}
	text = local
	if first {
		b.labelled = slices.Contains(k.BuildMetadata, types.ManagedByLabelOption)
		text, k = unsorted(text, k)
	}
	if b.shortcuts.mark && len(generatorsOf(k)) > 0 {
		return b.markGenerators(name, text)
	}
	if first && !b.shortcuts.mark && !b.untraced && !slices.Contains(k.BuildMetadata, types.OriginAnnotations) {
		text, b.traced = withOrigins(text, k)
	}
	return text, nil
}

// admitOther serves a file that is not a kustomization. What a generator takes whole is never edited.
func (b *build) admitOther(name string, text []byte) (local []byte, err error) {
	local = text
	if b.roles[name] != roleData {
		local, err = b.localizer(name, text).plugins()
		if err != nil {
			return nil, err
		}
	}
	if err := b.checkPlugins(name, text, local); err != nil {
		return nil, err
	}
	return b.shorten(name, local)
}

// unsorted returns a kustomization that leaves its objects as they were listed, and provably does all else the same.
func unsorted(text []byte, k types.Kustomization) ([]byte, types.Kustomization) {
	if k.SortOptions == nil || k.SortOptions.Order != types.LegacySortOrder {
		return text, k
	}
	want := k
	want.SortOptions = nil
	if rewritten, _ := json.Marshal(want); readsAs(rewritten, want) { // If marshalling fails, so does the comparison.
		return rewritten, want
	}
	return text, k
}

func readsAs(text []byte, want types.Kustomization) bool {
	var got types.Kustomization
	return got.Unmarshal(text) == nil && reflect.DeepEqual(got, want)
}

// withOrigins returns a kustomization that also asks for origin annotations, and provably nothing else.
func withOrigins(text []byte, k types.Kustomization) ([]byte, bool) {
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	appended := append(bytes.Clone(text), "\nbuildMetadata: [originAnnotations]\n"...)
	rewritten, _ := json.Marshal(k) // If this fails, so does the comparison.
	for _, candidate := range [][]byte{appended, rewritten} {
		if readsAs(candidate, k) {
			return candidate, true
		}
	}
	return text, false
}
