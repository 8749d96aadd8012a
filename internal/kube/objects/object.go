// Package objects gives Kubernetes objects their identity, provenance and pod templates.
package objects

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
)

// An Object is one Kubernetes object on its way through one environment's render.
// Edit it by assigning Root; the document itself may be shared with other environments.
type Object struct {
	Root *doc.Node
	// Bundle names the instance that the object belongs to, or is [NamespacesBundle].
	Bundle string
	// History lists the functions that made or changed the object, in order.
	History []Change
	// Former lists the identities that the object had before kustomize moved or renamed it. References
	// still use them when a function runs, since kustomize mends those after its last transformer.
	Former []ID
	// File is set for an encrypted object that is still as SOPS wrote it. It is written in place of Root.
	File *EncryptedFile
	// Kinds is its environment's table of kinds.
	Kinds kinds.Table
	// DroppedHooks are the hooks that were left out of its chart. They may have no name.
	DroppedHooks []*Object
	// FromChart says that a `helm` source gave it.
	FromChart bool
	// Withheld marks a chart's Secret that stays out of the tree, and counts as provided.
	Withheld bool

	header header
	// operated is set on the results of [Object.OperatorPods].
	operated *operatorPod
}

// A header is what every step asks of an object. It counts only while root is the object's Root, and nodes never change.
type header struct {
	root       *doc.Node
	apiVersion string
	id         ID
	// meaning is that of the kind in cue/kinds.
	meaning *kinds.Meaning
}

// Settle has o remember its identity until Root is next assigned. It only saves time, and like an edit it is for o's owner to call.
func (o *Object) Settle() {
	if !o.settled() {
		id := o.ID()
		meaning := o.header.meaning
		if meaning == nil || id.GroupKind != o.header.id.GroupKind {
			meaning = kinds.Table(nil).Of(id.GroupKind)
		}
		o.header = header{o.Root, o.APIVersion(), id, meaning}
	}
}

func (o *Object) settled() bool { return o.header.root == o.Root }

// NamespacesBundle holds the Namespaces that Sluice creates, apart from any instance.
const NamespacesBundle = "_namespaces"

// A Change is what one function did to an object. Before is nil if the function made it, and After if it removed it.
type Change struct {
	Function string
	// Pos is where the function was listed. It is unknown for an automatic one.
	Pos           doc.Pos
	Before, After *doc.Node
}

// Record adds to o's history how it differs from change.Before, if it does.
func (o *Object) Record(change Change) {
	if !o.Root.Equal(change.Before) {
		change.After = o.Root
		o.History = append(o.History, change)
	}
	o.Settle()
}

// New returns the object that root holds, or a finding if it has no identity.
func New(root *doc.Node) (*Object, error) {
	if root.Kind() != doc.MapKind {
		return nil, notAnObject(root.Pos(), "This document is %s, not a Kubernetes object.", root.Kind()).
			WithFix("give it apiVersion, kind and metadata.name, or leave it out")
	}
	if finding, refused := undecryptable(root); refused {
		return nil, finding
	}
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if root.Get(keys...).Str() != "" {
			continue
		}
		value, pos := root.Lookup(doc.Path{}.Key(keys...))
		field := strings.Join(keys, ".")
		switch {
		case value.IsSet() && value.Kind() != doc.StringKind:
			return nil, notAnObject(pos, "%s must be a string, not %s.", field, value.Kind()).WithFix("put the value in quotes")
		case field == "metadata.name" && root.Get("metadata", "generateName").IsSet():
			return nil, notAnObject(pos, "This %s has only a generateName, which cannot be applied.", root.Get("kind").Str()).
				WithFix("give it a metadata.name")
		default:
			return nil, notAnObject(pos, "This document has no %s, so it is not a Kubernetes object.", field).
				WithFixf("add %s, or leave the document out", field)
		}
	}
	if namespace := root.Get("metadata", "namespace"); namespace.IsSet() && namespace.Kind() != doc.StringKind {
		return nil, notAnObject(namespace.Pos().Or(root.Pos()), "metadata.namespace must be a string, not %s.", namespace.Kind()).WithFix("put the value in quotes")
	}
	o := &Object{Root: root}
	o.Settle()
	return o, nil
}

func notAnObject(pos doc.Pos, format string, args ...any) findings.Finding {
	finding := findings.Configf(pos, format, args...)
	finding.Sensitive = true // Nothing says yet that this is not a Secret.
	return finding
}

// Clone returns a copy of o that another environment can edit.
func (o *Object) Clone() *Object {
	clone := *o
	clone.History = slices.Clip(o.History)
	return &clone
}

// Get follows keys from the object's root.
func (o *Object) Get(keys ...string) *doc.Node { return o.Root.Get(keys...) }

// APIVersion returns "GROUP/VERSION", or "v1".
func (o *Object) APIVersion() string {
	if o.settled() {
		return o.header.apiVersion
	}
	return o.Get("apiVersion").Str()
}

// Kind returns the object's kind.
func (o *Object) Kind() string {
	if o.settled() {
		return o.header.id.Kind
	}
	return o.Get("kind").Str()
}

// Name returns the object's name.
func (o *Object) Name() string {
	if o.settled() {
		return o.header.id.Name
	}
	return o.Get("metadata", "name").Str()
}

// Namespace returns the namespace that the object names, or "".
func (o *Object) Namespace() string {
	if o.settled() {
		return o.header.id.Namespace
	}
	return o.Get("metadata", "namespace").Str()
}

// GroupKind returns the object's type without its version.
func (o *Object) GroupKind() GroupKind {
	if o.settled() {
		return o.header.id.GroupKind
	}
	return GroupKind{Group: GroupOf(o.APIVersion()), Kind: o.Kind()}
}

// Is reports whether o is of a kind in a group. The core group is "".
func (o *Object) Is(group, kind string) bool {
	return o.Kind() == kind && o.GroupKind().Group == group
}

// ID returns the object's identity.
func (o *Object) ID() ID {
	if o.settled() {
		return o.header.id
	}
	return ID{o.GroupKind(), o.Namespace(), o.Name()}
}

// Pos returns where the object was written or, if a function made it, where that was listed.
func (o *Object) Pos() doc.Pos {
	if !o.Root.Pos().Known() && len(o.History) > 0 {
		return o.History[0].Pos
	}
	return o.Root.Pos()
}

// Errorf returns an error finding that blames at, a node somewhere in o, and gives its field and line.
// For a field that is missing, blame its parent.
func (o *Object) Errorf(rule findings.Rule, at *doc.Node, format string, args ...any) findings.Finding {
	path, found := o.Root.PathTo(at)
	if !found && o.operated != nil {
		path, _ = o.Root.PathTo(o.operated.settings)
	}
	return o.ErrorfAt(rule, path, format, args...)
}

// ErrorfAt is [Object.Errorf] for a path, which need not lead to a value.
// About an operator's pods both give a warning, since the operator has the last word on them.
func (o *Object) ErrorfAt(rule findings.Rule, path doc.Path, format string, args ...any) findings.Finding {
	_, pos := o.Root.Lookup(path)
	return findings.Finding{
		Rule:      rule,
		Severity:  findings.Error,
		Bundle:    o.Bundle,
		Object:    o.Blame(),
		Field:     path.String(),
		Message:   fmt.Sprintf(format, args...),
		Sensitive: o.Is("", "Secret") || rule == findings.PlaintextSecret,
	}.At(pos.Or(o.Pos())).AsWarningIf(o.IsOperatorPod())
}

// Blame names o as findings do.
func (o *Object) Blame() findings.Object {
	return findings.Object{APIVersion: o.APIVersion(), Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()}
}

// GroupOf returns the group of an apiVersion.
func GroupOf(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}

// An ID is what makes two objects the same one to the API server.
type ID struct {
	GroupKind
	Namespace string
	Name      string
}

// String returns the object's full name, KIND[.GROUP]/[NAMESPACE/]NAME.
func (id ID) String() string {
	if id.Namespace == "" {
		return id.GroupKind.String() + "/" + id.Name
	}
	return id.GroupKind.String() + "/" + id.Namespace + "/" + id.Name
}

// Compare orders identities by kind, group, namespace and name.
func (id ID) Compare(other ID) int {
	if id.GroupKind != other.GroupKind {
		return cmp.Or(strings.Compare(id.Kind, other.Kind), strings.Compare(id.Group, other.Group))
	}
	return cmp.Or(strings.Compare(id.Namespace, other.Namespace), strings.Compare(id.Name, other.Name))
}
