package transform

import (
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/cluster"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/suggest"
)

// specs holds the decoder of each kind's spec.
var specs = map[string]func(*doc.Node) (spec, error){
	"CloudConfig":      decode[cloudConfig],
	"ConfigChecksum":   decode[configChecksum],
	"ControlPlane":     decode[controlPlane],
	"Expose":           decode[expose],
	"HighAvailability": decode[highAvailability],
	"Images":           decode[images],
	"KubeletDir":       decode[kubeletDir],
	"Labels":           decode[labeler],
	"Namespace":        decode[namespaceMove],
	"Patch":            decode[patch],
	"PodAdmission":     decode[podAdmission],
	"Remove":           decode[remove],
	"Storage":          decode[storage],
}

// A validator is a spec with rules that its fields' types cannot state.
type validator interface {
	validate() error
}

// Kinds returns the kinds of the built-in functions, sorted.
func Kinds() []string { return slices.Sorted(maps.Keys(specs)) }

// Parse returns the function that config describes. [findings.From] reads its error.
func Parse(config *doc.Node) (*Function, error) {
	var envelope struct {
		APIVersion string    `json:"apiVersion"`
		Kind       string    `json:"kind" doc:"required"`
		Metadata   *doc.Node `json:"metadata"`
		Spec       *doc.Node `json:"spec"`
	}
	if err := doc.Decode(config, &envelope); err != nil {
		return nil, err
	}
	if envelope.APIVersion != "" && envelope.APIVersion != APIVersion {
		return nil, findings.Configf(config.Get("apiVersion").Pos().Or(config.Pos()), "No built-in function has the apiVersion %q.", envelope.APIVersion).
			WithFix("use " + APIVersion)
	}
	decodeSpec, found := specs[envelope.Kind]
	if !found {
		return nil, findings.Configf(config.Get("kind").Pos().Or(config.Pos()), "There is no function %q.", envelope.Kind).
			WithFix(suggest.Fix(envelope.Kind, Kinds()))
	}
	fields := envelope.Spec
	if !fields.IsSet() {
		fields = doc.Map()
	}
	decoded, err := decodeSpec(fields.At(fields.Pos().Or(config.Pos())))
	if err != nil {
		return nil, err
	}
	return &Function{Kind: envelope.Kind, Pos: config.Pos(), spec: decoded}, nil
}

// decode fills a closed spec of type T, and validates it if it is a [validator].
func decode[T any, P interface {
	*T
	spec
}](fields *doc.Node) (spec, error) {
	target := new(T)
	var decoded spec = P(target)
	err := doc.Decode(fields, target, "spec")
	if v, ok := decoded.(validator); ok && err == nil {
		err = locate(v.validate(), fields)
	}
	return decoded, err
}

// invalid is a validator's complaint about the field at path, such as "images[0].name". [decode] finds its line.
func invalid(path, message, fix string) error {
	steps, _ := doc.ParsePath(strings.TrimSuffix("spec."+path, ".")) // Paths are written in this package.
	return &doc.Error{Path: steps, Message: message, Fix: fix}
}

// locate gives a validator's error the line of its field, or else of the spec, unless it has one.
func locate(err error, fields *doc.Node) error {
	found, ok := findings.From(err)
	if !ok {
		return err
	}
	for i, finding := range found {
		path, _ := doc.ParsePath(finding.Field) // No path leads to the spec itself.
		_, pos := doc.Map(doc.F("spec", fields)).At(fields.Pos()).Lookup(path)
		found[i] = finding.At(finding.Pos().Or(pos))
	}
	return found
}

// Automatic returns the functions that adapt every bundle to a cluster, in the order in which they run.
func Automatic(facts *cluster.Facts) []*Function {
	var automatic []*Function
	if facts.KubeletDir != "" {
		automatic = append(automatic, &Function{Kind: "KubeletDir", spec: &kubeletDir{Path: facts.KubeletDir}})
	}
	if in := facts.Ingress; in.Kind == "Route" || in.Class != "" || len(in.Annotations) > 0 {
		automatic = append(automatic, &Function{Kind: "Expose", spec: exposeFor(facts)})
	}
	if len(facts.Nodes) > 0 {
		automatic = append(automatic, &Function{Kind: "ControlPlane", spec: &controlPlane{Nodes: facts.Nodes}})
	}
	return automatic
}

// RunsLast reports whether f must see an environment's final objects, wherever it was listed.
func (f *Function) RunsLast() bool { return f.Kind == "ConfigChecksum" || f.Kind == "PodAdmission" }

// AutomaticFact returns the field of `cluster` that makes [Automatic] run a kind of function, or "".
func AutomaticFact(kind string) string {
	return map[string]string{"KubeletDir": "kubeletDir", "Expose": "ingress", "ControlPlane": "nodes"}[kind]
}
