package custom

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	openapi "k8s.io/kube-openapi/pkg/validation/errors"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

// A reading turns the validators' errors about one value into mistakes, one for each.
type reading struct {
	mistakes
	top place
	// explained holds the fields whose absence another mistake accounts for.
	explained []absence
}

type absence struct {
	from *doc.Node
	key  string
}

func (r *reading) unknown(paths []string) {
	for _, path := range paths {
		at, rest := r.top.follow(path)
		if rest != "" || at.parent == nil || r.mistyped(*at.parent) {
			continue
		}
		r.add(at.node, r.fixUnknown(at), "The schema has no field %q here, so the API server would refuse the object, or drop the field unseen.", at.key)
	}
}

// mistyped reports whether p, or a value around it, should not be a map or a list at all. Pruning finds every field of such a value unknown.
func (r *reading) mistyped(p place) bool {
	want := p.schema.Get("type").Str()
	wrong := p.schema.Get(intOrString).IsTrue() ||
		want != "" && (p.node.Kind() == doc.MapKind && want != "object" || p.node.Kind() == doc.ListKind && want != "array")
	return wrong || p.parent != nil && r.mistyped(*p.parent)
}

func (r *reading) fixUnknown(at place) string {
	holder := at.parent
	fields := holder.schema.Get("properties").Keys()
	if near := text.Closest(at.key, fields); near != "" {
		r.explained = append(r.explained, absence{holder.node, near})
		return text.Fix(at.key, fields)
	}
	for _, name := range fields {
		if holder.schema.Get("properties", name, "properties", at.key) != nil {
			r.explained = append(r.explained, absence{holder.node, name}, absence{holder.node.Get(name), at.key})
			return "move it under " + name
		}
	}
	if outer := holder.parent; outer.schemaOrNil().Get("properties", at.key) != nil {
		r.explained = append(r.explained, absence{outer.node, at.key})
		return "move it up, beside " + holder.key
	}
	if len(fields) == 0 {
		return "remove it"
	}
	return "remove it, or " + text.Fix(at.key, fields)
}

// refused reads the errors of the OpenAPI validator. Where no branch of a oneOf or anyOf fits, it
// gives both that and the errors of the nearest branch; only the more telling of the two is kept.
func (r *reading) refused(errs []error) {
	var plain []*openapi.Validation
	var unfit []place
	for _, err := range errs {
		if v, ok := errors.AsType[*openapi.Validation](err); ok {
			plain = append(plain, v)
			continue
		}
		quoted, _ := strconv.QuotedPrefix(err.Error()) // With no path, the whole value is blamed.
		path, _ := strconv.Unquote(quoted)
		at, _ := r.top.follow(path)
		if !r.choice(at, err.Error()) {
			unfit = append(unfit, at)
		}
	}
	// A wrong type comes first, as it makes the value's other errors idle.
	slices.SortStableFunc(plain, func(a, b *openapi.Validation) int { return int(a.Code() - b.Code()) })
	for _, err := range plain {
		r.invalid(err)
	}
	for _, at := range slices.Backward(unfit) {
		if !slices.ContainsFunc(r.mistakes, func(m mistake) bool { _, inside := at.node.PathTo(m.at); return inside }) {
			r.add(at.node, "compare it with the field's schema in the CRD", "%s has none of the forms that the schema allows, so the API server would refuse the object.", at.name)
		}
	}
}

// choice words the commonest use of oneOf and anyOf, a choice between fields, and reports whether that was the error.
func (r *reading) choice(at place, text string) bool {
	keyword := "oneOf"
	amount := "exactly"
	if strings.Contains(text, "(anyOf)") {
		keyword = "anyOf"
		amount = "at least"
	} else if !strings.Contains(text, "(oneOf)") {
		return false
	}
	var choices, set []string
	for name := range at.schema.All(keyword, doc.Each, "required", doc.Each) {
		if key := name.Str(); !slices.Contains(choices, key) {
			choices = append(choices, key)
			if at.node.Get(key).IsSet() {
				set = append(set, key)
			}
		}
	}
	switch {
	case len(set) > 1 && strings.Contains(text, "valid alternatives"):
		r.add(at.node, "keep one of them", "%s sets %s, which exclude each other, so the API server would refuse the object.", at.name, strings.Join(set, " and "))
	case len(set) == 0 && len(choices) > 1 && at.node.Kind() == doc.MapKind:
		if !slices.ContainsFunc(choices, func(key string) bool { return slices.Contains(r.explained, absence{at.node, key}) }) {
			r.add(at.node, "set one of them", "%s needs %s one of %s, so the API server would refuse the object.", at.name, amount, strings.Join(choices, ", "))
		}
		for _, key := range choices {
			r.explained = append(r.explained, absence{at.node, key})
		}
	default:
		return false
	}
	return true
}

func (r *reading) invalid(err *openapi.Validation) {
	at, rest := r.top.follow(err.Name)
	if err.Code() == openapi.RequiredFailCode {
		if rest == "" && at.parent != nil { // It is null.
			rest = at.key
			at = *at.parent
		}
		if !slices.Contains(r.explained, absence{at.node, rest}) {
			r.mistakes = append(r.mistakes, mistake{
				at: at.node, missing: rest, fix: "set " + rest,
				message: "The required field " + rest + " is missing, so the API server would refuse the object.",
			})
		}
		return
	}
	if slices.ContainsFunc(r.mistakes, func(m mistake) bool { return m.at == at.node && m.missing == "" }) {
		return
	}
	problem, fix := describe(at, err)
	r.add(at.node, fix, "%s %s, so the API server would refuse the object.", at.name, problem)
}

// describe says what is wrong with a value without quoting it.
func describe(at place, err *openapi.Validation) (problem, fix string) {
	_, demand, found := strings.Cut(err.Error(), " in body ")
	if !found {
		return "is out of range for its type", "use a value that fits the field's type and format"
	}
	switch err.Code() {
	case openapi.InvalidTypeCode:
		want, _, _ := strings.Cut(strings.TrimPrefix(demand, "must be of type "), ":")
		return describeType(at, want)
	case openapi.EnumFailCode:
		allowed := make([]string, len(err.Values))
		for i, value := range err.Values {
			allowed[i] = fmt.Sprint(value)
		}
		return "is not one of the values that the schema allows", text.Fix(at.node.Text(), allowed)
	case openapi.UnallowedPropertyCode:
		return "has a field that the schema forbids", "remove the field"
	}
	demand = strings.TrimPrefix(strings.Replace(demand, " chars ", " characters ", 1), "should ")
	return "must " + demand, "change it to " + demand
}

func describeType(at place, want string) (problem, fix string) {
	noun, isType := map[string]string{
		"string": "a string", "integer": "an integer", "number": "a number", "boolean": "a boolean",
		"object": "a map", "array": "a list", "integer,string": "an integer or a string",
	}[want]
	if !isType {
		return "is not a valid " + want, "write it in the format " + want
	}
	fix = "write " + noun
	switch kind := at.node.Kind(); {
	case want == "string" && kind != doc.MapKind && kind != doc.ListKind && kind != doc.NullKind:
		fix = "put the value in quotes"
	case kind == doc.StringKind && want != "object" && want != "array":
		fix += ", without quotes"
	}
	return "must be " + noun + " but is " + at.node.Kind().String(), fix
}

// A place is a value together with its schema, which is nil where the CRD says nothing.
type place struct {
	node, schema *doc.Node
	// name starts a sentence about the value.
	name, key string
	parent    *place
}

// follow goes as far as the document does along a path as the libraries print it, and returns the rest.
// They do not quote keys, so only the document can say which dots divide.
func (p place) follow(path string) (end place, rest string) {
	path = strings.TrimPrefix(path, ".")
	if path == "" || path == "<nil>" {
		return p, ""
	}
	end = p
	rest = path
	try := func(next place, after string) {
		if next, left := next.follow(after); len(left) < len(rest) {
			end = next
			rest = left
		}
	}
	if index, after, found := strings.Cut(strings.TrimPrefix(path, "["), "]"); found {
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(p.node.Items()) {
			try(place{node: p.node.Items()[i], schema: p.schema.Get("items"), name: "This item of " + p.key, key: p.key, parent: &p}, after)
		}
	}
	for _, f := range p.node.Fields() {
		if after, found := strings.CutPrefix(path, "["+f.Key+"]"); found {
			try(p.field(f.Key), after)
		} else if after, found := strings.CutPrefix(path, f.Key); found && (after == "" || after[0] == '.' || after[0] == '[') {
			try(p.field(f.Key), after)
		}
	}
	return end, rest
}

func (p place) field(key string) place {
	return place{node: p.node.Get(key), schema: schemaOfField(p.schema, key), name: "The field " + key, key: key, parent: &p}
}

func schemaOfField(schema *doc.Node, key string) *doc.Node {
	return cmp.Or(schema.Get("properties", key), schema.Get("additionalProperties"))
}

// schemaOrNil returns the schema of a place that may not exist.
func (p *place) schemaOrNil() *doc.Node {
	if p == nil {
		return nil
	}
	return p.schema
}
