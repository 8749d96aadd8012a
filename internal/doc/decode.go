package doc

import (
	"fmt"
	"reflect"
	"strings"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/text"
)

// An Error is a mistake at one place in a document. It never quotes a value, which may be a secret.
type Error struct {
	Pos     Pos
	Path    Path
	Message string
	Fix     string
}

func (e *Error) Error() string {
	if e.Pos.Known() {
		return e.Pos.String() + ": " + e.Message
	}
	return e.Message
}

// Decode fills the struct, map or slice that target points to, and refuses what does not fit with an [*Error].
//
// A struct field takes the key in its json tag; one tagged `doc:"required"` must be set.
// A *Node field takes the value as it is, and a Pos field the position of the enclosing map.
// Keys in messages are prefixed with root.
func Decode[T any](n *Node, target *T, root ...string) error {
	d := decoder{path: Path{}.Key(root...)}
	if err := d.decode(n, reflect.ValueOf(target).Elem()); err != nil {
		return err
	}
	return nil
}

// A decoder is passed by value, so each level has its own path and position.
type decoder struct {
	path Path
	pos  Pos
}

func (d decoder) at(path Path) decoder { return decoder{path, d.pos} }

func (d decoder) decode(n *Node, target reflect.Value) *Error {
	d.pos = n.Pos().Or(d.pos)
	if target.Type() == reflect.TypeFor[*Node]() {
		target.Set(reflect.ValueOf(n))
		return nil
	}
	if !n.IsSet() && target.Kind() != reflect.Struct {
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		return d.decode(n, target.Elem())
	}
	if wanted := kindFor(target.Kind()); n.IsSet() && n.kind != wanted {
		return d.mismatch(n, wanted)
	}
	switch target.Kind() {
	case reflect.String:
		target.SetString(n.text)
	case reflect.Bool:
		target.SetBool(n.IsTrue())
	case reflect.Slice:
		return d.decodeSlice(n, target)
	case reflect.Map:
		return d.decodeMap(n, target)
	case reflect.Struct:
		return d.decodeStruct(n, target)
	default:
		if target.OverflowInt(n.IntOr(0)) {
			return d.fail(d.subject()+" is out of range.", "use a smaller number")
		}
		target.SetInt(n.IntOr(0))
	}
	return nil
}

func kindFor(kind reflect.Kind) Kind {
	switch kind {
	case reflect.String:
		return StringKind
	case reflect.Bool:
		return BoolKind
	case reflect.Slice:
		return ListKind
	case reflect.Map, reflect.Struct:
		return MapKind
	default:
		return IntKind
	}
}

func (d decoder) decodeSlice(n *Node, target reflect.Value) *Error {
	target.Set(reflect.MakeSlice(target.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		path := append(d.path.Key(), Step{Kind: ByIndex, Index: i})
		if err := d.at(path).decode(item, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) decodeMap(n *Node, target reflect.Value) *Error {
	target.Set(reflect.MakeMapWithSize(target.Type(), len(n.fields)))
	for _, field := range n.fields {
		value := reflect.New(target.Type().Elem()).Elem()
		if err := d.at(d.path.Key(field.Key)).decode(field.Value, value); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(field.Key).Convert(target.Type().Key()), value)
	}
	return nil
}

func (d decoder) decodeStruct(n *Node, target reflect.Value) *Error {
	fields := fieldsOf(target.Type())
	// An unknown key goes first: it is usually the missing one, mistyped.
	if err := d.unknownKey(n, fields); err != nil {
		return err
	}
	for i, field := range fields {
		key, value := field.key, target.Field(i)
		switch {
		case field.isPos:
			value.Set(reflect.ValueOf(d.pos))
		case key == "":
		case field.isRequired && !n.Get(key).IsSet():
			missing := d.at(d.path.Key(key))
			return missing.fail(missing.subject()+" is required.", "add "+key)
		case n.Get(key) != nil:
			if err := d.at(d.path.Key(key)).decode(n.Get(key), value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d decoder) unknownKey(n *Node, fields []structField) *Error {
	matched := 0
	for _, field := range fields {
		if field.key != "" && n.Get(field.key) != nil {
			matched++
		}
	}
	if matched == n.Len() {
		return nil
	}
	var known []string
	for _, field := range fields {
		if field.key != "" {
			known = append(known, field.key)
			n = n.Without(field.key)
		}
	}
	first := n.fields[0]
	unknown := decoder{d.path.Key(first.Key), first.Value.Pos().Or(d.pos)}
	return unknown.fail(fmt.Sprintf("%s has no field %q.", d.subject(), first.Key), text.Fix(first.Key, known))
}

// A structField is what the tags say of a field. Its key is empty if it takes none.
type structField struct {
	key               string
	isRequired, isPos bool
}

// structFields only remembers, as reading tags costs more than decoding.
var structFields memo.Value[reflect.Type, []structField]

func fieldsOf(target reflect.Type) []structField {
	return structFields.Get(target, func() (fields []structField) {
		for field := range target.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "-" {
				key = ""
			}
			fields = append(fields, structField{key, field.Tag.Get("doc") == "required", field.Type == reflect.TypeFor[Pos]() && field.IsExported()})
		}
		return fields
	})
}

func (d decoder) mismatch(n *Node, wanted Kind) *Error {
	fix := "write " + wanted.String()
	if wanted == StringKind && n.kind < StringKind {
		fix = "put the value in quotes"
	}
	return d.fail(fmt.Sprintf("%s must be %s, not %s.", d.subject(), wanted, n.kind), fix)
}

func (d decoder) subject() string {
	if len(d.path) == 0 {
		return "The document"
	}
	return d.path.String()
}

func (d decoder) fail(message, fix string) *Error {
	return &Error{Pos: d.pos, Path: d.path, Message: message, Fix: fix}
}
