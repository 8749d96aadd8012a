// Package explain tells where a rendered object, or one of its fields, came from, and what changed it on the way.
// Nothing that it returns holds a Secret's value or a likely credential.
package explain

import (
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
)

// An Explanation is the story of one object, or of one of its fields. Its JSON form is public.
type Explanation struct {
	Environment string `json:"environment"`
	// Bundle is an instance, _namespaces or _sync.
	Bundle string          `json:"bundle"`
	Object findings.Object `json:"object"`
	// Field is empty if the whole object is explained.
	Field string `json:"field,omitempty"`
	// Value is the field's final value.
	Value *doc.Node `json:"value,omitempty"`
	// Removed says that the object, or the field, is not in the result.
	Removed bool   `json:"removed,omitempty"`
	Origin  Origin `json:"origin"`
	// Written is the field as the origin gave it, or nil if a step added it.
	Written *Written `json:"written,omitempty"`
	// Steps is in the order of running, and never nil.
	Steps []Step `json:"steps"`
}

// A Place is a line of a file. Any part of it may be unknown.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Text is the line itself. It is left out if it may hold a secret.
	Text string `json:"text,omitempty"`
}

// Pos returns p without its text.
func (p Place) Pos() doc.Pos { return doc.Pos{File: p.File, Line: p.Line} }

// An Origin is what first gave an object.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// Name is the bundle, the source's path or chart, the function, or the agent.
	Name string `json:"name,omitempty"`
	// From is where a remote source is fetched from.
	From string `json:"from,omitempty"`
	Place
	// Listed is where the source or the instance is named.
	Listed Place `json:"listed,omitzero"`
	// FormerNames are those that the object had before kustomize moved or renamed it.
	FormerNames []string `json:"formerNames,omitempty"`
}

// An OriginKind is a way for an object to come about.
type OriginKind string

// The kinds of origin.
const (
	FromCUE       OriginKind = "cue"
	FromYAML      OriginKind = "yaml"
	FromKustomize OriginKind = "kustomize"
	FromHelm      OriginKind = "helm"
	FromKfDef     OriginKind = "kfdef"
	FromFunction  OriginKind = "function"
	// FromNamespace is a Namespace that Sluice creates for an instance.
	FromNamespace OriginKind = "namespace"
	// FromSync is one of the objects for Flux or Argo CD.
	FromSync OriginKind = "sync"
)

// Written is a field's first value, and the line that produced it.
type Written struct {
	Value *doc.Node `json:"value"`
	Place
	// Note is a sentence that says why no line spells the value out.
	Note   string  `json:"note,omitempty"`
	Inputs []Input `json:"inputs,omitempty"`
}

// An Input is a value, a fact or a helper that something drew on.
type Input struct {
	Name  string            `json:"name"`
	Kind  project.InputKind `json:"kind"`
	Value *doc.Node         `json:"value,omitempty"`
	Place
	// Condition says that it decides whether the line applies.
	Condition bool    `json:"condition,omitempty"`
	Inputs    []Input `json:"inputs,omitempty"`
}

// A Step is one thing that happened to an object after its origin.
type Step struct {
	Kind     StepKind `json:"kind"`
	Function string   `json:"function,omitempty"`
	// Action is what it did to the object as a whole.
	Action diff.Action `json:"action"`
	// Place is where it was listed. An automatic function has none.
	Place
	Automatic bool `json:"automatic,omitempty"`
	// Inputs holds the fact that made a function run, or the instance's namespace.
	Inputs []Input `json:"inputs,omitempty"`
	// Fields is never nil.
	Fields []Field `json:"fields"`
}

// A StepKind is a stage of the render that changes objects.
type StepKind string

// The kinds of step.
const (
	ByFunction StepKind = "function"
	// ByNamespace puts an object that names no namespace in its instance's.
	ByNamespace StepKind = "namespace"
	// ByPin adds an image's digest from the lock.
	ByPin StepKind = "pin"
	// BySync annotates an object for Flux or Argo CD.
	BySync StepKind = "sync"
)

// A Field is one value that a step changed.
type Field struct {
	Path string `json:"path"`
	// Before and After are nil where the field is absent.
	Before *doc.Node `json:"before"`
	After  *doc.Node `json:"after"`
	// Lines is set when a multi-line string changes.
	Lines []diff.Line `json:"lines,omitempty"`
	// Place is where the new value was written, if the step took it from a line of its own.
	Place
}
