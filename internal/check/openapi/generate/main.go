// Command generate writes the embedded schemas into the folder that it is given. `make schemas` runs it.
// It needs micromamba, which installs each kube-apiserver, and etcd on PATH.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/openapi/stored"
)

// sources says where each minor comes from: conda-forge's kubernetes-server where there is one, or else k8s.io/api.
var sources = []struct {
	minor          int
	server, module string
}{
	{minor: 29, server: "1.29.4"},
	{minor: 30, server: "1.30.3"},
	{minor: 31, server: "1.31.4"},
	{minor: 32, server: "1.32.3"},
	{minor: 33, server: "1.33.4"},
	{minor: 34, server: "1.34.3"},
	{minor: 35, module: "v0.35.0"},
	{minor: 36, module: "v0.36.0"},
	{minor: 37, module: "v0.37.2"},
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) (err error) {
	if len(args) != 1 {
		return errors.New("usage: generate FOLDER")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var schema *stored.Schema
	for _, source := range sources {
		if source.server != "" {
			schema, err = fromServer(ctx, source.server)
		} else {
			schema, err = fromModule(ctx, source.module, schema)
		}
		if err == nil {
			err = write(filepath.Join(args[0], stored.FileName(source.minor)), schema)
		}
		if err != nil {
			return fmt.Errorf("1.%d: %w", source.minor, err)
		}
		log.Printf("1.%d: %d kinds, %d definitions", source.minor, len(schema.Kinds), len(schema.Definitions))
	}
	return nil
}

func write(file string, schema *stored.Schema) error {
	slices.SortFunc(schema.Kinds, func(a, b stored.Kind) int {
		return strings.Compare(a.APIVersion+" "+a.Name, b.APIVersion+" "+b.Name)
	})
	used := map[string]stored.Definition{}
	for _, kind := range schema.Kinds {
		if err := collect(kind.Definition, schema.Definitions, used); err != nil {
			return err
		}
	}
	schema.Definitions = used
	data, err := stored.Encode(schema)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o644)
}

// collect copies the definitions that a type leads to from all to used.
func collect(typ string, all, used map[string]stored.Definition) error {
	name := strings.TrimLeft(typ, stored.ListOf+stored.MapOf)
	if _, done := used[name]; done || !strings.Contains(name, ".") {
		return nil
	}
	definition, found := all[name]
	if !found {
		return fmt.Errorf("nothing defines %s", name)
	}
	used[name] = definition
	for _, field := range definition {
		if err := collect(field.Type, all, used); err != nil {
			return err
		}
	}
	return nil
}

// specialTypes are apimachinery's named strings, and the structs that have a JSON form of their own.
var specialTypes = map[string]string{
	"api.resource.Quantity":    stored.Quantity,
	"meta.v1.Duration":         stored.String,
	"meta.v1.FieldsV1":         stored.Any,
	"meta.v1.MicroTime":        stored.MicroTime,
	"pkg.types.NodeName":       stored.String,
	"meta.v1.Time":             stored.Time,
	"pkg.runtime.RawExtension": stored.Any,
	"pkg.types.UID":            stored.String,
	"util.intstr.IntOrString":  stored.IntOrString,

	"apiextensions.v1.JSON":                         stored.Any,
	"apiextensions.v1.JSONSchemaPropsOrArray":       stored.Any,
	"apiextensions.v1.JSONSchemaPropsOrBool":        stored.Any,
	"apiextensions.v1.JSONSchemaPropsOrStringArray": stored.Any,
}

// typeNamed shortens an OpenAPI reference, or a Go import path and name, to its last three parts.
func typeNamed(qualified string) string {
	parts := strings.FieldsFunc(qualified, func(r rune) bool { return r == '.' || r == '/' })
	name := strings.Join(parts[max(0, len(parts)-3):], ".")
	if special, found := specialTypes[name]; found {
		return special
	}
	return name
}
