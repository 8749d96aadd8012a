// Package stored is the form in which one Kubernetes minor's schema is embedded: gzipped JSON.
package stored

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
)

// The types that are not definitions. A type may also be [ListOf] or [MapOf] followed by a type.
const (
	Any         = "any"
	Base64      = "base64"
	Bool        = "bool"
	Float       = "float"
	Int32       = "int32"
	Int64       = "int64"
	IntOrString = "intOrString"
	MicroTime   = "microTime"
	Quantity    = "quantity"
	String      = "string"
	Time        = "time"

	ListOf = "[]"
	MapOf  = "{}"
)

// A Schema is what one minor serves by default.
type Schema struct {
	Kinds []Kind `json:"kinds"`
	// Definitions are named like "apps.v1.Deployment".
	Definitions map[string]Definition `json:"definitions"`
}

// A Kind is one type of object at one version.
type Kind struct {
	APIVersion string `json:"apiVersion"`
	Name       string `json:"name"`
	Namespaced bool   `json:"namespaced,omitempty"`
	Definition string `json:"definition"`
}

// A Definition holds the fields of a struct by name.
type Definition map[string]Field

// A Field is one field of a struct.
type Field struct {
	Type     string `json:"type"`
	Required bool   `json:"required,omitempty"`
	// Enum holds the values allowed in a string, or in a list's strings.
	Enum []string `json:"enum,omitempty"`
	// Keys identify the items of a list to server-side apply. In a Set, items identify themselves.
	Keys []string `json:"keys,omitempty"`
	Set  bool     `json:"set,omitempty"`
	// Merges says that a strategic merge patch merges the list, by MergeKey unless it holds scalars.
	Merges   bool   `json:"merges,omitempty"`
	MergeKey string `json:"mergeKey,omitempty"`
}

// FileName names the file of a minor.
func FileName(minor int) string { return fmt.Sprintf("1.%d.json.gz", minor) }

// Encode returns the same bytes for the same schema.
func Encode(schema *Schema) ([]byte, error) {
	var out bytes.Buffer
	zip, err := gzip.NewWriterLevel(&out, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	err = errors.Join(json.NewEncoder(zip).Encode(schema), zip.Close())
	return out.Bytes(), err
}

// Decode is the reverse of [Encode].
func Decode(data []byte) (*Schema, error) {
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	schema := new(Schema)
	return schema, json.NewDecoder(zip).Decode(schema)
}
