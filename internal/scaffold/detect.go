package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/yamlio"
)

// A Kind is a form that manifests come in, as a sentence names it.
type Kind string

// The kinds that Wrap tells apart.
const (
	Kustomization Kind = "kustomization"
	Chart         Kind = "chart"
	KfDef         Kind = "KfDef"
	Manifests     Kind = "manifests in"
)

const chartFile = "Chart.yaml"

// archiveName finds the chart's name in that of its archive.
var archiveName = regexp.MustCompile(`(?i)^(.*?)(-v?\d+\.\d+.*)?\.(tgz|tar\.gz)$`)

// An input is what the user has. Its paths are absolute.
type input struct {
	kind Kind
	// The names are as the user's files give them, and may be empty.
	environment, instance, namespace string
	// paths has one entry for each source.
	paths []string
	// repos maps a KfDef's repos to their folders.
	repos map[string]string
	parts []*part
	notes []string
}

func detect(project, from string) (input, error) {
	if base := filepath.Base(from); isFile(from) && (base == chartFile || source.IsKustomization(base)) {
		from = filepath.Dir(from)
	}
	p := newPart(project, from)
	in := input{instance: filepath.Base(from), paths: []string{from}, parts: []*part{p}}
	switch archive := archiveName.FindStringSubmatch(in.instance); {
	case hasKustomization(from):
		in.kind = Kustomization
		if parent := filepath.Dir(from); filepath.Base(parent) == "overlays" {
			in.environment = in.instance
			in.instance = filepath.Base(filepath.Dir(parent))
		}
		p.addKustomization(p.start())
		all, _, _ := source.ReadPath(from) // The render says why it does not build.
		in.namespace = soleNamespace(all)
		if len(all) == 0 {
			in.namespace = statedNamespace(from)
		}
		return in, nil
	case isFile(filepath.Join(from, chartFile)):
		in.kind = Chart
		in.instance = cmp.Or(firstDocument(filepath.Join(from, chartFile)).Get("name").Str(), in.instance)
		return in, p.addChart(p.start())
	case isDir(from):
		in.kind = Manifests
		return in, in.sortFolder(p)
	case !isFile(from):
		return in, fmt.Errorf("%s is neither a folder nor a regular file; save the manifests in a file first", shown(from))
	case archive != nil:
		in.kind = Chart
		in.instance = archive[1]
		p.files[from] = from
		return in, nil
	}
	p.files[from] = from
	if root := firstDocument(from); source.IsKfDef(root) {
		in.kind = KfDef
		in.namespace = root.Get("metadata", "namespace").Str()
		in.instance = cmp.Or(root.Get("metadata", "name").Str(), "kubeflow")
		return in, in.findRepos(project, from, root.Get("spec"))
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return in, err
	}
	// Taken for plain YAML, a KfDef would still not render once it was mended.
	if _, err := yamlio.Read(shown(from), text); err != nil && bytes.Contains(yamlio.ToUTF8(text), []byte("kind: KfDef")) {
		return in, err
	}
	if contentOf(from, text) != manifest {
		return in, fmt.Errorf("%s holds no Kubernetes object; name a kustomization, a chart, a KfDef, or YAML manifests", shown(from))
	}
	all, _ := objects.Read(from, text)
	in.kind = Manifests
	in.instance = strings.TrimSuffix(in.instance, filepath.Ext(from))
	in.namespace = soleNamespace(all)
	return in, nil
}

func hasKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(base string) bool { return isFile(filepath.Join(dir, base)) })
}

// statedNamespace serves for a kustomization that does not build yet, as one with remote bases needs a lock.
func statedNamespace(dir string) (namespace string) {
	for _, base := range konfig.RecognizedKustomizationFileNames() {
		namespace = cmp.Or(namespace, firstDocument(filepath.Join(dir, base)).Get("namespace").Str())
	}
	return namespace
}

// soleNamespace returns the namespace that every namespaced object names, or "".
func soleNamespace(all []*objects.Object) (namespace string) {
	table := objects.WithCRDs(nil, all)
	for _, o := range all {
		switch scope := table.Of(o.GroupKind()).Scope; {
		case scope == kinds.ClusterScoped, scope != kinds.Namespaced && o.Namespace() == "":
		case o.Namespace() == "", namespace != "" && o.Namespace() != namespace:
			return ""
		default:
			namespace = o.Namespace()
		}
	}
	return namespace
}
