package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// validate holds the merged values at path to the schemas of a chart and its subcharts.
// Helm's own validation gives one text, with neither the paths nor any care for secrets.
func (c *Chart) validate(owner *chart.Chart, values map[string]any, path doc.Path) result {
	var invalid result
	if len(owner.Schema) > 0 {
		schema, err := c.schemas.Get(identity(owner.Schema), func() (compiledSchema, error) { return compile(owner.Schema) })
		if err != nil {
			return failed(findings.Configf(c.at(owner.Schema, 1), "The chart's schema cannot be used: %s", text.Sentence(err.Error())).
				WithFix("correct the schema"))
		}
		if schema.refersOutside {
			invalid.found = findings.List{findings.Configf(c.at(owner.Schema, 1), "This schema refers to others, which are never fetched, so the values that they cover go unchecked.").
				WithFix("copy those schemas into the file").AsWarning()}
		}
		if failure, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); ok {
			invalid.values = violations(failure, schema.Schema, values, path)
			slices.SortFunc(invalid.values, func(a, b valueFinding) int { return cmp.Compare(a.Message, b.Message) })
		}
	}
	for _, sub := range owner.Dependencies() {
		if own, ok := values[sub.Name()].(map[string]any); ok {
			inner := c.validate(sub, own, path.Key(sub.Name()))
			invalid.found = append(invalid.found, inner.found...)
			invalid.values = append(invalid.values, inner.values...)
		}
	}
	return invalid
}

// A compiledSchema is a values.schema.json, without its references to other files if it had any.
type compiledSchema struct {
	*jsonschema.Schema
	refersOutside bool
}

func compile(text []byte) (schema compiledSchema, err error) {
	const url = "file:///values.schema.json"
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return schema, err
	}
	root, _ := parsed.(map[string]any)
	id, _ := root["$id"].(string)
	for {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{}) // It knows no scheme, so it loads nothing.
		if err := compiler.AddResource(url, parsed); err != nil {
			return schema, err
		}
		schema.Schema, err = compiler.Compile(url)
		if _, unloaded := errors.AsType[*jsonschema.LoadURLError](err); !unloaded || schema.refersOutside {
			return schema, err
		}
		schema.refersOutside = true
		dropReferences(parsed, strings.TrimSuffix(id, "#")+"#")
	}
}

// dropReferences removes what points outside a schema whose own parts start with # or with self.
func dropReferences(value any, self string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			target, isText := inner.(string)
			if isText && (key == "$ref" && !strings.HasPrefix(target, "#") && !strings.HasPrefix(target, self) || key == "$schema" && !strings.Contains(target, "//json-schema.org/")) {
				delete(value, key)
			}
			dropReferences(inner, self)
		}
	case []any:
		for _, item := range value {
			dropReferences(item, self)
		}
	}
}

func violations(failure *jsonschema.ValidationError, schema *jsonschema.Schema, values any, base doc.Path) []valueFinding {
	path := slices.Concat(base, pathIn(values, failure.InstanceLocation))
	violation := func(path doc.Path, problem, fix string) valueFinding {
		finding := findings.Configf(doc.Pos{}, "The chart's schema refuses %s: %s", slices.Concat(doc.Path{}.Key("values"), path), text.Sentence(problem)).WithFix(fix)
		finding.Sensitive = true
		return valueFinding{finding, path}
	}
	var all []valueFinding
	var problem string
	switch broken := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			all = append(all, violations(cause, schema, values, base)...)
		}
		if len(all) > 0 {
			return all
		}
		problem = "it does not fit"
	case *kind.AdditionalProperties:
		for _, key := range broken.Properties {
			fix := text.Fix(key, propertiesAt(schema, failure.InstanceLocation))
			all = append(all, violation(path.Key(key), "it has no such key", fix))
		}
		return all
	case *kind.AnyOf, *kind.OneOf:
		problem = "it must fit one of the forms that the schema lists"
	case *kind.Pattern: // The library's words for this and the next quote the value.
		problem = "it must match " + broken.Want
	case *kind.Format:
		problem = fmt.Sprintf("it must be a valid %s", broken.Want)
	default:
		problem = broken.LocalizedString(message.NewPrinter(language.English))
	}
	return []valueFinding{violation(path, problem, "change the value to fit the chart's values.schema.json")}
}

// pathIn tells the indexes from the keys in the steps of a JSON pointer.
func pathIn(value any, steps []string) doc.Path {
	var path doc.Path
	for _, step := range steps {
		list, isList := value.([]any)
		if i, err := strconv.Atoi(step); isList && err == nil {
			path = path.Index(i)
			value = list[i]
			continue
		}
		fields, _ := value.(map[string]any)
		path = path.Key(step)
		value = fields[step]
	}
	return path
}

// propertiesAt returns the keys that a schema plainly lists for the map at keys.
func propertiesAt(schema *jsonschema.Schema, keys []string) []string {
	if schema == nil {
		return nil
	}
	if schema.Ref != nil && len(schema.Properties) == 0 {
		schema = schema.Ref
	}
	if len(keys) > 0 {
		return propertiesAt(schema.Properties[keys[0]], keys[1:])
	}
	return slices.Collect(maps.Keys(schema.Properties))
}
