// Package kinds is the table of what each kind means: cue/kinds, and what an environment adds to it.
package kinds

import (
	"cmp"
	_ "embed" // for the table
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// generated is cue/kinds as JSON, since package functions must not depend on CUE.
//
//go:embed kinds.json
var generated []byte

type builtinTable struct {
	Kinds    Table
	Groups   map[string]group
	Parts    Parts
	Programs map[string]*Program
	Removals map[string]map[string]Removal

	ShortNames                         map[string]string
	NetworkClients, FolderProvisioners map[string]bool

	SingleNodeProvisioners map[string]SingleNodeProvisioner
	IngressControllers     json.RawMessage
	ServiceLinks           map[string][]string
	KnownImages            json.RawMessage
	OfficialImages         map[string]bool
	PrivateFiles           map[string]PrivateFile

	// byName holds Kubernetes' own kinds, whose names are unique.
	byName map[string]GroupKind
	// byImage holds the names of the programs.
	byImage map[string]string
	// unknown is the meaning of every other kind.
	unknown Meaning
}

type group struct {
	Builtin, Passive bool
	AddOn            string
	HoldsData        *bool
}

var builtin = sync.OnceValue(func() *builtinTable {
	table := &builtinTable{byName: map[string]GroupKind{}, byImage: map[string]string{}}
	if err := json.Unmarshal(generated, table); err != nil {
		panic(fmt.Sprintf("the embedded table of kinds is broken: %v", err))
	}
	for kind, meaning := range table.Kinds {
		if meaning.APIVersion != "" {
			table.byName[kind.Kind] = kind
		}
	}
	for name, program := range table.Programs {
		for _, image := range program.Images {
			table.byImage[image] = name
		}
	}
	return table
})

// A GroupKind is a type of object, whatever its version.
type GroupKind struct {
	Group string
	Kind  string
}

// Parse reads KIND[.GROUP] as a user writes it, who may leave out the group of one of Kubernetes' own kinds.
func Parse(text string) GroupKind {
	if kind, own := builtin().byName[text]; own {
		return kind
	}
	kind, group, _ := strings.Cut(text, ".")
	return GroupKind{group, kind}
}

// UnmarshalText reads KIND[.GROUP].
func (gk *GroupKind) UnmarshalText(text []byte) error {
	gk.Kind, gk.Group, _ = strings.Cut(string(text), ".")
	return nil
}

// String reads like "Deployment.apps".
func (gk GroupKind) String() string {
	if gk.Group == "" {
		return gk.Kind
	}
	return gk.Kind + "." + gk.Group
}

// IsBuiltin reports whether gk is one of Kubernetes' own kinds.
func (gk GroupKind) IsBuiltin() bool { return Table(nil).Of(gk).APIVersion != "" }

// IsClusterScoped reports whether cue/kinds says that gk lives in no namespace.
func (gk GroupKind) IsClusterScoped() bool { return Table(nil).Of(gk).Scope == ClusterScoped }

// BuiltinAPIVersion returns the preferred apiVersion of one of Kubernetes' own kinds.
func BuiltinAPIVersion(name string) (apiVersion string, found bool) {
	kind, found := builtin().byName[name]
	return Table(nil).Of(kind).APIVersion, found
}

// BuiltinNames returns Kubernetes' own kinds, sorted.
func BuiltinNames() []string { return slices.Sorted(maps.Keys(builtin().byName)) }

// SharedParts returns what the parts that many kinds share refer to.
func SharedParts() *Parts { return &builtin().Parts }

// RemovalOf returns the removal of a kind at a version, whether past or to come.
func RemovalOf(apiVersion, kind string) (removal Removal, found bool) {
	removal, found = builtin().Removals[apiVersion][kind]
	return removal, found
}

// A Table holds the kinds of which an environment knows more than cue/kinds. A nil one knows just that.
// It is never changed once built.
type Table map[GroupKind]*Meaning

// Of returns what a kind means, which is not nil. The caller must not change it.
func (t Table) Of(kind GroupKind) *Meaning {
	if meaning := t[kind]; meaning != nil {
		return meaning
	}
	table := builtin()
	if meaning := table.Kinds[kind]; meaning != nil {
		return meaning
	}
	return &table.unknown
}

// With returns t extended by more.
func (t Table) With(more map[GroupKind]Meaning) Table {
	if len(more) == 0 {
		return t
	}
	extended := make(Table, len(t)+len(more))
	maps.Copy(extended, t)
	for kind, stated := range more {
		extended[kind] = t.Of(kind).with(stated)
	}
	return extended
}

// CustomIn returns the custom kinds of a group that are known well enough to have a scope.
func (t Table) CustomIn(group string) (names []string) {
	for _, table := range []Table{builtin().Kinds, t} {
		for kind, meaning := range table {
			if kind.Group == group && meaning.Scope != UnknownScope && meaning.APIVersion == "" {
				names = append(names, kind.Kind)
			}
		}
	}
	return names
}

// Captured returns the kinds whose objects are facts of a cluster, sorted.
func (t Table) Captured() (all []GroupKind) {
	for _, table := range []Table{builtin().Kinds, t} {
		for kind, meaning := range table {
			if meaning.Captured != nil && !slices.Contains(all, kind) {
				all = append(all, kind)
			}
		}
	}
	slices.SortFunc(all, func(a, b GroupKind) int { return strings.Compare(a.String(), b.String()) })
	return all
}

// HoldsData returns what is stated of a kind or else of its group, or nil.
func (t Table) HoldsData(kind GroupKind) *bool {
	return cmp.Or(t.Of(kind).HoldsData, builtin().Groups[kind.Group].HoldsData)
}

// HasOperator reports whether an operator may make objects for one of a kind, beyond those in [Meaning.Makes].
func (t Table) HasOperator(kind GroupKind) bool {
	if passive := t.Of(kind).Passive; passive != nil {
		return !*passive
	}
	return strings.Contains(kind.Group, ".") && !inherited(kind.Group, func(g group) bool { return g.Passive })
}

// IsKubernetesGroup reports whether kube-apiserver itself can serve a group, or once could.
func IsKubernetesGroup(name string) bool { return builtin().Groups[name].Builtin }

// AddOn names what brings a well-known group, or returns "".
func AddOn(name string) string { return inherited(name, func(g group) string { return g.AddOn }) }

// Operator names what serves any group, for a sentence that starts with "install".
func Operator(name string) string { return cmp.Or(AddOn(name), "the operator that serves "+name) }

// inherited returns a field of a group, or else of the nearest group above it that sets it.
func inherited[T comparable](name string, field func(group) T) (value T) {
	var unset T
	for name != "" && value == unset {
		value = field(builtin().Groups[name])
		_, name, _ = strings.Cut(name, ".")
	}
	return value
}
