package main

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/openapi/stored"
)

// A swagger is an OpenAPI v2 document.
type swagger struct {
	Paths map[string]struct {
		Patch *struct {
			Kind      struct{ Group, Version, Kind string } `json:"x-kubernetes-group-version-kind"`
			Responses map[string]struct{ Schema property }
		}
	}
	Definitions map[string]property
}

type property struct {
	Ref                         string `json:"$ref"`
	Type, Format                string
	Enum, Required              []string
	Items, AdditionalProperties *property
	Properties                  map[string]property
	ListType                    string   `json:"x-kubernetes-list-type"`
	ListKeys                    []string `json:"x-kubernetes-list-map-keys"`
	PatchStrategy               string   `json:"x-kubernetes-patch-strategy"`
	PatchKey                    string   `json:"x-kubernetes-patch-merge-key"`
}

// fromServer returns the kinds that can be applied to one version of kube-apiserver.
func fromServer(ctx context.Context, version string) (*stored.Schema, error) {
	text, err := fetchOpenAPI(ctx, version)
	if err != nil {
		return nil, err
	}
	var api swagger
	if err := json.Unmarshal(text, &api); err != nil {
		return nil, err
	}
	schema := &stored.Schema{Definitions: map[string]stored.Definition{}}
	for url, operations := range api.Paths {
		if patch := operations.Patch; patch != nil && strings.HasSuffix(url, "/{name}") {
			schema.Kinds = append(schema.Kinds, stored.Kind{
				APIVersion: path.Join(patch.Kind.Group, patch.Kind.Version),
				Name:       patch.Kind.Kind,
				Namespaced: strings.Contains(url, "/{namespace}/"),
				Definition: typeNamed(patch.Responses["200"].Schema.Ref),
			})
		}
	}
	for name, source := range api.Definitions {
		definition := stored.Definition{}
		for key, p := range source.Properties {
			definition[key] = p.field(slices.Contains(source.Required, key))
		}
		schema.Definitions[typeNamed(name)] = definition
	}
	return schema, nil
}

func (p property) field(required bool) stored.Field {
	field := stored.Field{Type: p.typeName(), Required: required, Enum: p.Enum}
	if p.Items != nil {
		field.Enum = p.Items.Enum
	}
	slices.Sort(field.Enum)
	if !strings.HasPrefix(field.Type, stored.ListOf) {
		return field
	}
	field.Merges = strings.Contains(p.PatchStrategy, "merge")
	field.MergeKey = p.PatchKey
	switch {
	case p.ListType != "":
		field.Keys = p.ListKeys
		field.Set = p.ListType == "set"
	// Without a list type, server-side apply goes by the patch strategy.
	case field.Merges && p.PatchKey != "":
		field.Keys = []string{p.PatchKey}
	case field.Merges:
		field.Set = true
	}
	return field
}

func (p property) typeName() string {
	switch {
	case p.Ref != "":
		return typeNamed(p.Ref)
	case p.Items != nil:
		return stored.ListOf + p.Items.typeName()
	case p.AdditionalProperties != nil:
		return stored.MapOf + p.AdditionalProperties.typeName()
	case p.Format == "byte":
		return stored.Base64
	case p.Format == "int32":
		return stored.Int32
	}
	return cmp.Or(map[string]string{"boolean": stored.Bool, "integer": stored.Int64, "number": stored.Float, "string": stored.String}[p.Type], stored.Any)
}
