// Package custom checks custom resources against their definitions, with the API server's own
// validators, and checks the definitions themselves.
package custom

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// A Validator keeps what it has compiled, by content. The nodes that environments share remember their own results.
// It is safe for concurrent use, and its zero value is ready.
type Validator struct {
	makeSchemas   sync.Once
	schemas       *memo.Bounded[digest, *compiled]
	soundDefaults memo.Value[digest, bool]
	patterns      memo.Value[string, error]
	expressions   memo.Value[string, expression]
	programs      memo.Value[ruled, compilation]
}

const (
	// maxCompiledBytes bounds the schemas that are kept for CRDs which are equal, but not the same nodes.
	maxCompiledBytes = 64 << 20
	// compiledGrowth is about how many times larger a compiled schema is than its text, with its source.
	compiledGrowth = 10
)

// A digest stands for a schema's content.
type digest [sha256.Size]byte

// Resource checks o against its version in crd. With a nil crd, only OpenShift's Route and
// SecurityContextConstraints are known. o's own metadata is left to the caller.
func (v *Validator) Resource(o, crd *objects.Object) (found findings.List, known bool) {
	if crd == nil {
		return v.openShift(o)
	}
	schema, root := v.versionOf(o, crd)
	if schema == nil {
		return nil, false
	}
	wrong := doc.Derive(o.Root, resourceKey{schema, root == o.Root}, func() []mistake { return schema.check(root) })
	return blame(o, findings.Schema, wrong), true
}

// A resourceKey is a schema, and whether all of the resource is held to it.
type resourceKey struct {
	schema  *compiled
	isWhole bool
}

// versionOf returns the schema of o's version in crd, or nil, and the part of o that an apply can set.
func (v *Validator) versionOf(o, crd *objects.Object) (*compiled, *doc.Node) {
	_, name, _ := strings.Cut(o.APIVersion(), "/")
	version := crd.Get("spec", "versions").Find("name", name)
	root := o.Root
	if version.Get("subresources", "status").IsSet() {
		root = root.Without("status")
	}
	return v.compiled(version.Get("schema", "openAPIV3Schema")), root
}

// compiled returns nil for a schema that the API server would not take.
func (v *Validator) compiled(schema *doc.Node) *compiled {
	if schema.Kind() != doc.MapKind {
		return nil
	}
	return doc.Derive(schema, compiledKey{}, func() *compiled {
		v.makeSchemas.Do(func() { v.schemas = memo.NewBounded[digest, *compiled](maxCompiledBytes) })
		content := schema.AppendKey(nil)
		return v.schemas.Get(sha256.Sum256(content), func() (*compiled, int) { return compile(schema, true), len(content) * compiledGrowth })
	})
}

type compiledKey struct{}

// A mistake is a finding that is not yet tied to an object.
type mistake struct {
	at *doc.Node
	// missing is the field of at that should be there, if that is the mistake.
	missing      string
	message, fix string
	// doubtful says that it fails only in circumstances that cannot be seen.
	doubtful bool
}

type mistakes []mistake

func (m *mistakes) add(at *doc.Node, fix, format string, args ...any) {
	*m = append(*m, mistake{at: at, message: fmt.Sprintf(format, args...), fix: fix})
}

func (m *mistakes) warn(at *doc.Node, fix, message string) {
	*m = append(*m, mistake{at: at, message: message, fix: fix, doubtful: true})
}

func blame(o *objects.Object, rule findings.Rule, all []mistake) findings.List {
	var found findings.List
	for _, m := range all {
		path, _ := o.Root.PathTo(m.at) // A root without its status is not in o, and has the empty path.
		if m.missing != "" {
			path = path.Key(m.missing)
		}
		finding := o.ErrorfAt(rule, path, "%s", m.message).WithFix(m.fix)
		found = append(found, finding.AsWarningIf(m.doubtful))
	}
	// The libraries walk Go maps, in any order.
	slices.SortFunc(found, func(a, b findings.Finding) int {
		return strings.Compare(a.Field+"\n"+a.Message, b.Field+"\n"+b.Message)
	})
	return slices.Compact(found)
}
