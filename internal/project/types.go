package project

import (
	"cmp"
	"io/fs"

	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
)

// An Environment is one cluster, and what runs on it.
type Environment struct {
	Name string
	Pos  doc.Pos
	// Dir is the folder on disk of the CUE package that defines it.
	Dir string
	// Cluster has the platform's profile merged in.
	Cluster *cluster.Facts
	// CRDs is cluster.crds, and ClusterObjects is cluster.objects, as sources.
	CRDs, ClusterObjects []Source
	// Instances holds the enabled ones, in the order of `after` and then of name.
	Instances []*Instance
	Functions []*doc.Node
	Checks    findings.Checks
	// Policies is checks.policies, as sources.
	Policies []Source
	Delivery Delivery
	Labels   map[string]string
	// Promotion is nil for an environment that takes each release as it is published.
	Promotion *Promotion
	Kinds     []StatedKind

	stated      *doc.Node
	facts       *doc.Node // Cluster, as bundles are given it
	statedFacts *doc.Node // and as the user wrote it
}

// An Instance is one use of a bundle, or a list of sources.
type Instance struct {
	Name string
	// Use names the bundle, or is its location without any login. It is empty for an instance that has Sources.
	Use string
	// Namespace is as stated. [Bundle.Namespace] is the one that applies.
	Namespace string
	Values    *doc.Node
	// After names the enabled instances that come first, sorted.
	After []string
	// Provides lists the APIs that the instance says it brings. [Bundle.Provides] has the bundle's too.
	Provides  []string
	Sources   []Source
	Functions []*doc.Node
	Checks    findings.Checks
	// Policies is checks.policies, as sources.
	Policies []Source
	// Adapt lets the automatic functions change the instance's objects.
	Adapt bool
	Pos   doc.Pos

	stated *doc.Node
}

// A Bundle is what a bundle puts out for one instance.
type Bundle struct {
	// Namespace is the instance's, or else the bundle's default. It may be empty.
	Namespace string
	// Objects are whole: each has its apiVersion, kind and name.
	Objects   []*doc.Node
	Sources   []Source
	Functions []*doc.Node
	Requires  Requires
	// Provides lists the APIs whose CRDs its operator makes once it runs.
	Provides []string
	Kinds    []StatedKind
	// Reads has what the bundle's CUE depends on in the project. It may be nil.
	Reads *reads.Log
	// Dir is the folder on disk of its CUE package, or empty if it has none.
	Dir string
	// Warnings are about the files of that package.
	Warnings findings.List
}

// Requires lists what a bundle needs of its cluster.
type Requires struct {
	APIs     []string         `json:"apis"`
	Existing cluster.Existing `json:"existing"`
	// Absent lists the kinds of which no foreign instance may exist.
	Absent []string `json:"absent"`
	Pos    doc.Pos
}

// A Source names manifests in files. Exactly one of YAML, Kustomize, Helm and KfDef is set.
type Source struct {
	// YAML is a glob, relative to Dir.
	YAML string
	// Kustomize is a folder, relative to Dir.
	Kustomize string
	Helm      *Helm
	KfDef     *KfDef
	// From, if set, is the location of the tree that the paths are in, instead of FS and Dir.
	From    string
	FromPos doc.Pos
	// Remote supplies From, a remote chart, and the URLs in a kustomization. Without it, they are refused.
	Remote Remote
	// FS is the project, the embedded module, or a remote bundle's tree.
	FS fs.FS
	// Dir is the folder, in FS, of the CUE package that names the source.
	Dir string
	// Prefix goes before the names of FS's files in positions.
	Prefix string
	Pos    doc.Pos
}

// Path returns what the source names, as it was written.
func (s Source) Path() string {
	switch {
	case s.Helm != nil:
		return s.Helm.Chart
	case s.KfDef != nil:
		return s.KfDef.File
	}
	return cmp.Or(s.Kustomize, s.YAML)
}

// Helm is a chart and its values.
type Helm struct {
	Chart   string    `json:"chart"`
	Repo    string    `json:"repo"`
	Version string    `json:"version"`
	Release string    `json:"release"`
	Values  *doc.Node `json:"values"`
	// ValuesFiles are merged in order, below Values. They are relative to the source's Dir.
	ValuesFiles []*doc.Node `json:"valuesFiles"`
	// Secrets is "existing", or empty for Secrets that go into the tree.
	Secrets string `json:"secrets"`
	// Hooks is "run", "keep" or "drop". Empty means "run".
	Hooks string `json:"hooks"`
}

// KfDef is a KfDef file, and the folder that stands for each of its repos.
type KfDef struct {
	File  string            `json:"file"`
	Repos map[string]string `json:"repos"`
}

// IsOrWas reports whether a name is the environment's, or was before a rename.
func (e *Environment) IsOrWas(name string) bool {
	return name == e.Name || name != "" && name == e.Delivery.RenamedFrom
}
