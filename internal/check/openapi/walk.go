package openapi

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
)

// A Fault is a way to depart from a schema.
type Fault uint8

// The faults. With one of the first three, the API server cannot read the object at all.
const (
	UnknownField Fault = iota
	WrongType
	BadListKey
	MissingField
	UnknownValue
	// Overflow is a number that server-side apply accepts, and stores as another.
	Overflow
)

// A Problem is one place where an object departs from its schema. It quotes no value that could be a secret.
type Problem struct {
	Fault   Fault
	Path    doc.Path
	Message string
	Fix     string
}

// Unreadable reports whether the API server would give up before it looked at the object's values.
func (p Problem) Unreadable() bool { return p.Fault <= BadListKey }

// Validate returns the problems of an object of one of s's kinds.
func (s *Schema) Validate(kind *Kind, root *doc.Node) []Problem {
	return s.walk(step{node: root, shape: kind.shape})
}

// ValidateMetadata returns the problems in the metadata of an object of any kind.
func (s *Schema) ValidateMetadata(root *doc.Node) []Problem {
	return s.walk(step{node: root.Get("metadata"), shape: s.definitions[objectMeta], key: "metadata"}, step{node: root, shape: &shape{}})
}

func (s *Schema) walk(start step, parents ...step) []Problem {
	w, reused := s.walkers.Get().(*walker)
	if !reused {
		w = &walker{schema: s}
	}
	defer s.walkers.Put(w)
	w.trail = append(w.trail[:0], parents...)
	w.problems = nil
	w.visit(start)
	return w.problems
}

const objectMeta = "meta.v1.ObjectMeta"

type walker struct {
	schema *Schema
	// trail leads from the root to the value in hand.
	trail    []step
	problems []Problem
}

// A step is a value, and the key or index by which its parent holds it.
type step struct {
	node  *doc.Node
	shape *shape
	key   string
	index int
}

func (w *walker) visit(at step) {
	// Null is as good as absent, whatever the type.
	if !at.node.IsSet() || at.shape.form == anyForm {
		return
	}
	w.trail = append(w.trail, at)
	switch n, s := at.node, at.shape; {
	case !s.takes(n.Kind()):
		w.wrongType(n, s)
	case s.form == structForm:
		w.visitStruct(n, s)
	case s.form == mapForm:
		for _, field := range n.Fields() {
			w.visit(step{node: field.Value, shape: s.element, key: field.Key})
		}
	case s.form == listForm:
		for i, item := range n.Items() {
			w.visit(step{node: item, shape: s.element, index: i})
		}
		if s.set || s.keys != nil {
			w.checkKeys(n, s)
		}
	default:
		w.checkScalar(n, s)
	}
	w.trail = w.trail[:len(w.trail)-1]
}

func (w *walker) visitStruct(n *doc.Node, s *shape) {
	for _, field := range n.Fields() {
		at := step{node: field.Value, shape: s.fields[field.Key], key: field.Key}
		switch {
		case at.shape == nil:
			w.unknownField(field)
		case len(w.trail) == 1 && field.Key != "metadata" && field.Value.Len() > 0:
			w.visitBody(at)
		default:
			w.visit(at)
		}
	}
	for _, key := range s.required {
		if !n.Get(key).IsSet() && w.validatesValues() {
			w.missingField(key)
		}
	}
}

// A bodyField is a field at the top of one kind, in one minor.
type bodyField struct {
	kind *shape
	key  string
}

// visitBody visits a field such as spec once, however many objects share it. Their metadata seldom is the same.
func (w *walker) visitBody(at step) {
	earlier := w.problems
	found := doc.Derive(at.node, bodyField{w.trail[0].shape, at.key}, func() []Problem {
		w.problems = nil
		w.visit(at)
		return w.problems
	})
	w.problems = slices.Concat(earlier, found)
}

// takes reports whether a value of some kind can have this shape.
func (s *shape) takes(kind doc.Kind) bool {
	switch s.form {
	case anyForm:
		return true
	case structForm, mapForm:
		return kind == doc.MapKind
	case listForm:
		return kind == doc.ListKind
	case boolForm:
		return kind == doc.BoolKind
	case int32Form, int64Form:
		return kind == doc.IntKind
	case floatForm:
		return kind == doc.IntKind || kind == doc.FloatKind
	case intOrStringForm:
		return kind == doc.IntKind || kind == doc.StringKind
	case quantityForm:
		return kind == doc.IntKind || kind == doc.FloatKind || kind == doc.StringKind
	default:
		return kind == doc.StringKind
	}
}

// validatesValues reports whether the server looks at more than the type of the value in hand.
// It drops an applied status, and keeps a template's metadata unread but for labels and annotations.
func (w *walker) validatesValues() bool {
	for depth, at := range w.trail {
		if at.shape.name == objectMeta && depth > 1 || at.key == "status" && w.trail[depth-1].shape.fields["metadata"] != nil {
			return false
		}
	}
	return true
}

// path leads to the value at a depth of the trail.
func (w *walker) path(depth int) doc.Path {
	var path doc.Path
	for i, at := range w.trail[1 : depth+1] {
		if parent := w.trail[i].node; parent.Kind() == doc.ListKind {
			path = path.Item(parent, at.index)
		} else {
			path = path.Key(at.key)
		}
	}
	return slices.Clip(path)
}

// here leads to the value in hand.
func (w *walker) here() doc.Path { return w.path(len(w.trail) - 1) }

// subject names the value in hand as a sentence would.
func (w *walker) subject() string {
	last := len(w.trail) - 1
	switch {
	case last == 0:
		return "this " + w.trail[0].node.Get("kind").Str()
	case w.trail[last-1].node.Kind() == doc.ListKind:
		return "this item of " + w.trail[last-1].key
	case w.trail[last-1].shape.form == mapForm:
		return doc.Path{}.Key(w.trail[last-1].key, w.trail[last].key).String()
	}
	return w.trail[last].key
}

func (w *walker) report(fault Fault, path doc.Path, message, fix string) {
	w.problems = append(w.problems, Problem{fault, path, message, fix})
}
