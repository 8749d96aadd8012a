// Package openapi holds the schema of Kubernetes' own kinds for each minor, and finds where an object
// departs from it. The reference is `kubectl apply --server-side --validate=strict`.
package openapi

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/check/openapi/stored"
)

// The minors that have a schema.
const (
	Oldest = 29
	Newest = 37
)

//go:embed schemas/*.json.gz
var files embed.FS

var loaders = func() (loaders [Newest - Oldest + 1]func() *Schema) {
	for i := range loaders {
		loaders[i] = sync.OnceValue(func() *Schema { return load(Oldest + i) })
	}
	return loaders
}()

// For returns the schema of a minor, or else of the nearest one. The first call loads it.
func For(minor int) *Schema { return loaders[min(max(minor, Oldest), Newest)-Oldest]() }

// Arrival returns the first minor after a given one that serves a kind by default.
func Arrival(apiVersion, kind string, after int) (minor int, found bool) {
	if after >= Newest || For(Newest).Kind(apiVersion, kind) == nil {
		return 0, false
	}
	for minor = after + 1; For(minor).Kind(apiVersion, kind) == nil; {
		minor++
	}
	return minor, true
}

// A Schema describes the kinds that one minor serves by default. It never changes.
type Schema struct {
	Minor       int
	kinds       []*Kind
	byType      map[typeMeta]*Kind
	definitions map[string]*shape
	// walkers saves making a trail for each object.
	walkers sync.Pool
}

type typeMeta struct{ apiVersion, kind string }

// A Kind is one type of object at one version.
type Kind struct {
	APIVersion string
	Name       string
	Namespaced bool
	shape      *shape
}

// Kind returns a kind, or nil if it is not served.
func (s *Schema) Kind(apiVersion, name string) *Kind { return s.byType[typeMeta{apiVersion, name}] }

// Kinds returns every kind, by version and name. The caller must not change the slice.
func (s *Schema) Kinds() []*Kind { return s.kinds }

type form uint8

const (
	anyForm form = iota
	structForm
	mapForm
	listForm
	stringForm
	boolForm
	int32Form
	int64Form
	floatForm
	intOrStringForm
	quantityForm
	base64Form
	timeForm
	microTimeForm
)

var scalarForms = map[string]form{
	stored.Any: anyForm, stored.String: stringForm, stored.Bool: boolForm, stored.Int32: int32Form, stored.Int64: int64Form,
	stored.Float: floatForm, stored.IntOrString: intOrStringForm, stored.Quantity: quantityForm, stored.Base64: base64Form,
	stored.Time: timeForm, stored.MicroTime: microTimeForm,
}

// A shape is what a value must look like.
type shape struct {
	form form

	// A struct has a name like "apps.v1.Deployment", and fields.
	name     string
	fields   map[string]*shape
	required []string

	// A list or a map has elements. Those of a list may have to differ, by their keys or as a set.
	element *shape
	keys    []string
	set     bool

	enum []string
}

func (s *shape) fieldNames() []string { return slices.Sorted(maps.Keys(s.fields)) }

// Stored returns a minor's schema as it was generated, before what the server does not enforce is taken out.
// It panics if the minor is not between [Oldest] and [Newest].
func Stored(minor int) *stored.Schema {
	data, err := files.ReadFile("schemas/" + stored.FileName(minor))
	if err != nil {
		panic(err)
	}
	schema, err := stored.Decode(data)
	if err != nil {
		panic(fmt.Errorf("the embedded schema of 1.%d: %w", minor, err))
	}
	return schema
}

func load(minor int) *Schema {
	source := Stored(minor)
	s := &Schema{Minor: minor, byType: map[typeMeta]*Kind{}, definitions: make(map[string]*shape, len(source.Definitions))}
	for name, definition := range source.Definitions {
		s.definitions[name] = &shape{form: structForm, name: name, fields: make(map[string]*shape, len(definition))}
	}
	for name, definition := range source.Definitions {
		owner := s.definitions[name]
		typesOnly := isGated(name, minor)
		for key, field := range definition {
			if typesOnly {
				field.Enum = nil
				field.Required = false
			}
			owner.fields[key] = s.shapeOf(field)
			if field.Required && !slices.Contains(notRequired[name], key) {
				owner.required = append(owner.required, key)
			}
		}
		slices.Sort(owner.required)
	}
	for _, k := range source.Kinds {
		kind := &Kind{k.APIVersion, k.Name, k.Namespaced, s.definitions[k.Definition]}
		s.kinds = append(s.kinds, kind)
		s.byType[typeMeta{k.APIVersion, k.Name}] = kind
	}
	return s
}

func (s *Schema) shapeOf(field stored.Field) *shape {
	if element, isList := strings.CutPrefix(field.Type, stored.ListOf); isList {
		return &shape{form: listForm, element: s.shapeOf(stored.Field{Type: element, Enum: field.Enum}), keys: field.Keys, set: field.Set}
	}
	if element, isMap := strings.CutPrefix(field.Type, stored.MapOf); isMap {
		return &shape{form: mapForm, element: s.shapeOf(stored.Field{Type: element})}
	}
	if definition, found := s.definitions[field.Type]; found {
		return definition
	}
	return &shape{form: scalarForms[field.Type], enum: field.Enum}
}
