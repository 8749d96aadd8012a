package main

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/openapi/stored"
)

var stableVersion = regexp.MustCompile(`^v\d+$`)

// fromModule returns the schema that one version of k8s.io/api describes. No server confirms it, so it
// requires no field and restricts no string that the previous minor did not. What the module does not
// define, which is CRDs and APIServices, stays as it was.
func fromModule(ctx context.Context, version string, previous *stored.Schema) (*stored.Schema, error) {
	root, err := download(ctx, "k8s.io/api@"+version)
	if err != nil {
		return nil, err
	}
	dirs, err := filepath.Glob(filepath.Join(root, "*", "v*"))
	if err != nil {
		return nil, err
	}
	machinery, err := download(ctx, "k8s.io/apimachinery@"+version)
	if err != nil {
		return nil, err
	}
	dirs = append(dirs, filepath.Join(machinery, "pkg", "apis", "meta", "v1"))
	m := module{types: map[string]goType{}, constants: map[string][]string{}}
	for _, dir := range dirs {
		if err := m.parse(dir); err != nil {
			return nil, err
		}
	}

	schema := &stored.Schema{Definitions: maps.Clone(previous.Definitions)}
	for _, kind := range previous.Kinds {
		if _, redefined := m.types[kind.Definition]; !redefined && stableVersion.MatchString(path.Base(kind.APIVersion)) {
			schema.Kinds = append(schema.Kinds, kind)
		}
	}
	for name, t := range m.types {
		if _, isStruct := t.expr.(*ast.StructType); !isStruct {
			continue
		}
		schema.Definitions[name] = m.definition(t, previous.Definitions[name])
		// Alpha and beta versions are off by default.
		if _, version, _ := strings.Cut(t.file.pkg, "."); t.canBeApplied() && stableVersion.MatchString(version) {
			schema.Kinds = append(schema.Kinds, stored.Kind{
				APIVersion: path.Join(m.group(t.file.pkg), version),
				Name:       t.name,
				Namespaced: !t.markers.has("genclient:nonNamespaced"),
				Definition: name,
			})
		}
	}
	return schema, nil
}

func download(ctx context.Context, module string) (dir string, err error) {
	cmd := exec.CommandContext(ctx, "go", "mod", "download", "-json", module)
	// Outside this module, so that go.sum stays as it is.
	cmd.Dir = os.TempDir()
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w\n%s", module, err, out)
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(out, &downloaded)
	return downloaded.Dir, err
}

// canBeApplied leaves out reviews and the like, which can only be created, and ComponentStatus, which can only be read.
func (t goType) canBeApplied() bool {
	return t.markers.has("genclient") && !t.markers.has("genclient:onlyVerbs") && !t.markers.has("genclient:noVerbs") && t.name != "ComponentStatus"
}

func (m module) definition(t goType, previous stored.Definition) stored.Definition {
	definition := stored.Definition{}
	structure, isStruct := t.expr.(*ast.StructType)
	if !isStruct {
		return nil
	}
	for _, source := range structure.Fields.List {
		var tag reflect.StructTag
		if source.Tag != nil {
			tag = reflect.StructTag(strings.Trim(source.Tag.Value, "`"))
		}
		key, options, _ := strings.Cut(tag.Get("json"), ",")
		typ, values := m.resolve(t.file, source.Type)
		switch {
		case typ == "meta.v1.TypeMeta":
			definition["apiVersion"] = stored.Field{Type: stored.String}
			definition["kind"] = stored.Field{Type: stored.String}
		case key == "" && len(source.Names) == 0:
			maps.Copy(definition, m.definition(m.types[typ], previous))
		case key != "" && key != "-":
			markers := markersOf(source.Doc)
			before := previous[key]
			optional := markers.has("optional") || strings.Contains(options, "omitempty") && !markers.has("required")
			field := stored.Field{Type: typ, Required: before.Required && !optional}
			if before.Enum != nil && values != nil {
				field.Enum = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Enum, values))))
			}
			if strings.HasPrefix(typ, stored.ListOf) {
				field.Keys = markers["listMapKey"]
				field.Set = slices.Contains(markers["listType"], "set")
				field.Merges = strings.Contains(tag.Get("patchStrategy"), "merge")
				field.MergeKey = tag.Get("patchMergeKey")
			}
			definition[key] = field
		}
	}
	return definition
}

var goScalars = map[string]string{
	"bool": stored.Bool, "byte": "byte", "float64": stored.Float, "int": stored.Int64, "int32": stored.Int32, "int64": stored.Int64, "string": stored.String,
}

// resolve returns the type of a Go expression and, if it is a named string or a list of them, that type's constants.
func (m module) resolve(file *goFile, expr ast.Expr) (typ string, values []string) {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return m.resolve(file, expr.X)
	case *ast.ArrayType:
		typ, values = m.resolve(file, expr.Elt)
		if typ == "byte" {
			return stored.Base64, nil
		}
		return stored.ListOf + typ, values
	case *ast.MapType:
		typ, _ = m.resolve(file, expr.Value)
		return stored.MapOf + typ, nil
	case *ast.SelectorExpr:
		typ = typeNamed(file.imports[fmt.Sprint(expr.X)] + "." + expr.Sel.Name)
	case *ast.Ident:
		if scalar, found := goScalars[expr.Name]; found {
			return scalar, nil
		}
		typ = typeNamed(file.pkg + "." + expr.Name)
	default:
		return stored.Any, nil
	}
	named, found := m.types[typ]
	if _, isStruct := named.expr.(*ast.StructType); found && !isStruct {
		underlying, values := m.resolve(named.file, named.expr)
		return underlying, slices.Concat(values, m.constants[typ])
	}
	return typ, nil
}
