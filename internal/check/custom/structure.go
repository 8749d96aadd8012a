package custom

import (
	"crypto/sha256"
	"regexp/syntax"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

// root checks that a version's schema is structural. It walks the document, as converting
// megabytes of CRDs for the library would cost more than every other check together.
func (d *definition) root(schema *doc.Node, hasStatus bool) {
	if kind := schema.Get("type"); kind.Str() != "" && kind.Str() != "object" {
		d.refuse(kind, "use type: object", "The top of the schema is not an object")
		return
	}
	for _, f := range schema.Fields() {
		if isOn(f.Value) && (f.Key == "additionalProperties" || f.Key == "nullable" || hasStatus && slices.Contains([]string{"allOf", "anyOf", "oneOf", "not", "default"}, f.Key)) {
			d.refuse(f.Value, "move it to a field, such as spec", f.Key+" cannot be used at the top of this schema")
		}
	}
	metadata := schema.Get("properties", "metadata")
	for _, f := range slices.Concat(metadata.Without("type").Without("properties").Without("default").Fields(), metadata.Get("properties").Without("name").Without("generateName").Fields()) {
		if isOn(f.Value) && f.Key != "example" && f.Key != "externalDocs" {
			d.refuse(f.Value, "remove it", "The schema can say nothing of metadata but limits on name and generateName")
		}
	}
	d.structure(schema, true)
}

// isOn reports whether a keyword has more than its zero value.
func isOn(value *doc.Node) bool {
	switch value.Kind() {
	case doc.StringKind:
		return value.Str() != ""
	case doc.ListKind:
		return value.Len() > 0
	default:
		return value.IsSet() && !value.IsFalse()
	}
}

func (d *definition) structure(schema *doc.Node, top bool) {
	if schema.Kind() != doc.MapKind {
		d.refuse(schema, "write a schema, such as {type: string}", "This is "+schema.Kind().String()+" where a schema belongs")
		return
	}
	if !d.keywordTypes(schema) {
		return
	}
	before := len(d.mistakes)
	kind := schema.Get("type").Str()
	switch {
	case kind == "array":
		d.require(schema, "items", "add items, with the type of the list's items")
	case kind != "":
		d.oneOf(schema.Get("type"), "type", "object", "array", "string", "integer", "number", "boolean")
	case !schema.Get(intOrString).IsTrue() && !schema.Get(preserveUnknown).IsTrue() && schema.Get("$ref") == nil:
		d.require(schema, "type", "give the field a type, or "+preserveUnknown+": true")
	}
	typed := len(d.mistakes) == before
	for _, f := range schema.Fields() {
		if f.Value.IsSet() {
			d.keyword(schema, f.Key, f.Value)
			if typed && strings.HasPrefix(f.Key, "x-") {
				d.extension(schema, kind, f.Key, f.Value)
			}
		}
	}
	resource := top || schema.Get(embeddedResource).IsTrue()
	if resource {
		d.typeMeta(schema.Get("properties"))
	}
	// Both need a sound schema below them.
	if len(d.mistakes) == before {
		d.defaultValue(schema)
		d.rules(schema, resource)
	}
}

func (d *definition) keyword(schema *doc.Node, key string, value *doc.Node) {
	switch key {
	case "properties":
		for _, f := range value.Fields() {
			d.structure(f.Value, false)
		}
	case "items":
		d.repeated(value, schema.Get("maxItems"))
	case "additionalProperties":
		if !value.IsTrue() && schema.Get("properties").Len() > 0 {
			d.refuse(value, "remove one of the two", "additionalProperties and properties exclude each other")
		}
		if value.Kind() != doc.BoolKind {
			d.repeated(value, schema.Get("maxProperties"))
		}
	case "allOf", "anyOf", "oneOf", "not":
		d.branches(key, value)
	default:
		d.limit(key, value)
	}
}

// repeated checks the schema of a list's items or a map's values.
func (d *definition) repeated(schema, most *doc.Node) {
	outer := d.repeats
	d.repeats *= float64(most.IntOr(0))
	d.structure(schema, false)
	d.repeats = outer
}

// limit checks the keywords that mean the same inside a branch and outside.
func (d *definition) limit(key string, value *doc.Node) {
	switch key {
	case "pattern":
		if err := d.patterns.Get(value.Str(), func() error { _, err := syntax.Parse(value.Str(), syntax.Perl); return err }); err != nil {
			d.refuse(value, "use RE2 syntax, which has no lookaround or backreferences", "The pattern is not valid ("+err.Error()+")")
		}
	case "uniqueItems":
		if value.IsTrue() {
			d.refuse(value, "use "+listType+": set", "uniqueItems cannot be true")
		}
	case "$ref", "$schema", "id", "definitions", "dependencies", "patternProperties", "additionalItems":
		if isOn(value) && (value.Kind() != doc.MapKind || value.Len() > 0) {
			d.refuse(value, "remove it, and write the schema out in place", "A CRD's schema cannot use "+key)
		}
	}
}

func (d *definition) branches(key string, value *doc.Node) {
	items := value.Items()
	// The one place where a branch may name a type.
	if key == "anyOf" && len(items) == 2 && items[0].Get("type").Str() == "integer" && items[1].Get("type").Str() == "string" {
		return
	}
	d.branch(value)
	for _, item := range items {
		d.branch(item)
	}
}

func (d *definition) branch(schema *doc.Node) {
	for _, f := range schema.Fields() {
		switch f.Key {
		case "allOf", "anyOf", "oneOf", "not":
			d.branches(f.Key, f.Value)
		case "items":
			d.branch(f.Value)
		case "properties":
			for _, property := range f.Value.Fields() {
				d.branch(property.Value)
			}
		case "type", "description", "title", "default", "nullable", "additionalProperties",
			preserveUnknown, embeddedResource, intOrString, listType, listMapKeys, mapType, validations:
			if isOn(f.Value) {
				d.refuse(f.Value, "move it out of the branch, to the field itself", f.Key+" inside allOf, anyOf, oneOf or not makes the schema not structural")
			}
		default:
			d.limit(f.Key, f.Value)
		}
	}
}

func (d *definition) typeMeta(properties *doc.Node) {
	for _, f := range [...]struct{ key, want string }{{"apiVersion", "string"}, {"kind", "string"}, {"metadata", "object"}} {
		if kind := properties.Get(f.key, "type"); kind.Str() != "" && kind.Str() != f.want {
			d.refuse(kind, "use type: "+f.want, "A resource's "+f.key+" cannot have this type")
		}
	}
}

func (d *definition) defaultValue(schema *doc.Node) {
	if !schema.Get("default").IsSet() {
		return
	}
	// CRDs repeat a few schemas with defaults by the hundred, and each would be compiled.
	content := sha256.Sum256(schema.Without("description").AppendKey(nil))
	if d.soundDefaults.Get(content, func() bool { return len(defaultMistakes(schema)) == 0 }) {
		return
	}
	for _, m := range defaultMistakes(schema) {
		problem, _, _ := strings.Cut(m.message, ", so the API server")
		d.refuse(m.at, m.fix, problem)
	}
}

func defaultMistakes(schema *doc.Node) []mistake {
	c := compile(schema, false)
	if c == nil {
		return nil
	}
	value := schema.Get("default")
	data := value.Unstructured()
	r := &reading{top: place{node: value, schema: schema, name: "The default", key: "default"}}
	// Defaults for metadata are not pruned, and cannot be told from others here.
	if schema.Get("properties").Len() > 0 {
		r.unknown(c.prune(data, schema.Get(embeddedResource).IsTrue()))
	}
	r.refused(c.values.Validate(data).Errors)
	return r.mistakes
}

// keywordTypes reports whether a schema's keywords have the right types. OpenAPI does not describe those below items.
func (d *definition) keywordTypes(schema *doc.Node) bool {
	before := len(d.mistakes)
	for _, f := range schema.Fields() {
		want := keywordKind(f.Key)
		got := f.Value.Kind()
		if want != doc.Absent && f.Value.IsSet() && got != want && (want != doc.FloatKind || got != doc.IntKind) {
			d.refuse(f.Value, "write "+want.String(), f.Key+" must be "+want.String()+" but is "+got.String())
		}
	}
	return len(d.mistakes) == before
}

func keywordKind(keyword string) doc.Kind {
	switch keyword {
	case "type", "format", "pattern", "description", "title", listType, mapType:
		return doc.StringKind
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return doc.IntKind
	case "minimum", "maximum", "multipleOf":
		return doc.FloatKind
	case "nullable", "uniqueItems", "exclusiveMinimum", "exclusiveMaximum", preserveUnknown, embeddedResource, intOrString:
		return doc.BoolKind
	case "required", "enum", "allOf", "anyOf", "oneOf", listMapKeys, validations:
		return doc.ListKind
	case "properties", "not":
		return doc.MapKind
	default:
		return doc.Absent
	}
}

// Kubernetes' extensions to OpenAPI.
const (
	preserveUnknown  = "x-kubernetes-preserve-unknown-fields"
	embeddedResource = "x-kubernetes-embedded-resource"
	intOrString      = "x-kubernetes-int-or-string"
	listType         = "x-kubernetes-list-type"
	listMapKeys      = "x-kubernetes-list-map-keys"
	mapType          = "x-kubernetes-map-type"
	validations      = "x-kubernetes-validations"
)

func (d *definition) extension(schema *doc.Node, kind, key string, value *doc.Node) {
	needs := func(want string) bool {
		if kind != want {
			d.refuse(value, "remove it, or use type: "+want, key+" is only for the type "+want)
		}
		return kind == want
	}
	switch key {
	case preserveUnknown:
		if value.IsFalse() || schema.Get(intOrString).IsTrue() {
			d.refuse(value, "remove it", key+" can only be true, and not beside "+intOrString)
		}
	case embeddedResource:
		if value.IsTrue() && needs("object") && !schema.Get(preserveUnknown).IsTrue() {
			d.require(schema, "properties", "list the embedded object's fields, or set "+preserveUnknown+": true")
		}
	case mapType:
		if needs("object") {
			d.oneOf(value, key, "granular", "atomic")
		}
	case listType:
		if needs("array") {
			d.oneOf(value, key, "atomic", "set", "map")
			d.listItems(schema, value)
		}
	case listMapKeys:
		if list := schema.Get(listType).Str(); value.Len() > 0 && (list == "" || list == "atomic" || list == "set") {
			d.refuse(value, "set "+listType+": map, or remove the keys", "Only a list of the type map has keys")
		}
	}
}

func (d *definition) listItems(schema, list *doc.Node) {
	items := schema.Get("items")
	switch kind := items.Get("type").Str(); {
	case list.Str() == "set" && kind == "object" && items.Get(mapType).Str() != "atomic":
		d.refuse(list, "set "+mapType+": atomic on the items, or use the list type map", "The items of a set must be scalars or atomic")
	case list.Str() != "map":
	case kind != "object":
		d.refuse(list, "use the list type set or atomic", "The items of a list of the type map must be objects")
	case schema.Get(listMapKeys).Len() == 0:
		d.refuse(list, "name the fields that identify an item in "+listMapKeys, "A list of the type map has no keys")
	default:
		keys := schema.Get(listMapKeys).Items()
		for i, key := range keys {
			if slices.ContainsFunc(keys[:i], key.Equal) {
				d.refuse(key, "remove one of the two", "This key is listed twice")
			}
			d.listKey(items, key)
		}
	}
}

func (d *definition) listKey(items, key *doc.Node) {
	switch property := items.Get("properties", key.Str()); {
	case property == nil:
		d.refuse(key, text.Fix(key.Str(), items.Get("properties").Keys()), "This key is not a field of the items")
	case property.Get("type").Str() == "object" || property.Get("type").Str() == "array" || property.Get("nullable").IsTrue():
		d.refuse(key, "use a scalar field that is not nullable", "This field cannot be a list's key")
	case !property.Get("default").IsSet() && !slices.Contains(items.Get("required").Strs(), key.Str()):
		d.refuse(key, "add it to the items' required, or give it a default", "A list's key is neither required nor defaulted")
	}
}
