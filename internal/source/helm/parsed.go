package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// Helm's engine parses every template for each render, which costs more than running them, and gives nobody what it has parsed.
// So one run of the engine is kept waiting in a template of ours, which includes the chart's own for one release after another.
// That serves only a release with no mistake. Any error ends the run, and an ordinary render then says what is wrong.

// waitingTemplate has a [waitingRun] for its values.
const waitingTemplate = `{{ range .Values.Calls }}{{ .Print (include .Name .Scope) }}{{ end }}{{ .Values.Stop }}`

// executeParsed gives what the engine would, or reports false.
func (c *Chart) executeParsed(shared *borrowed, root *chart.Chart, scope common.Values, functions template.FuncMap) (texts map[string]string, ok bool) {
	templates := templatesOf(root)
	key := c.engineKey(templates, functions)
	idle := shared.engines.get(key, func() (*idleEngines, int) {
		shared.firstToParse[key] = true
		return &idleEngines{}, parsedSize(templates)
	})
	// Many charts have only one release, and a waiting run holds megabytes until the collector has ended it.
	if shared.firstToParse[key] {
		return nil, false
	}
	calls, err := callsOf(root, scope)
	if err != nil {
		return nil, false
	}
	parsed := idle.take()
	if parsed == nil {
		parsed = startEngine(root, functions)
	}
	if !parsed.execute(calls, functions) {
		return nil, false
	}
	idle.put(parsed)
	texts = make(map[string]string, len(calls))
	for _, call := range calls {
		texts[call.Name] = strings.ReplaceAll(call.text, "<no value>", "") // As the engine does.
	}
	return texts, true
}

// An engineKey is all that parsing depends on: which templates a release's values leave, under which names, and the functions' types.
type engineKey struct {
	chart *Chart
	parts digest
}

func (c *Chart) engineKey(templates map[string][]byte, functions template.FuncMap) engineKey {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		parts = append(parts, name, fmt.Sprintf("%p", identity(templates[name])))
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		parts = append(parts, name, reflect.TypeOf(functions[name]).String())
	}
	return engineKey{c, digestOf(strings.Join(parts, "\x00"))}
}

// parsedSize estimates the memory of some templates, parsed.
func parsedSize(templates map[string][]byte) int {
	const perEngine, perAction = 64 << 10, 1 << 10
	size := perEngine
	for _, data := range templates {
		size += 2*len(data) + perAction*bytes.Count(data, []byte("{{"))
	}
	return size
}

// A call is one template that the engine would run. Its exported names are for [waitingTemplate].
type call struct {
	Name string
	// Scope is shared by a chart's templates, and about is its .Template during this one.
	Scope common.Values
	about any
	text  string
}

// Print keeps what the template printed.
func (c *call) Print(text string) string {
	c.text = text
	return ""
}

// callsOf has the engine say which templates it would run, in which order and scope, by giving it stubs for them.
func callsOf(root *chart.Chart, scope common.Values) (calls []*call, err error) {
	stub := []byte(`{{ note .Template.Name . }}`)
	originals := map[*chart.Chart][]*common.File{}
	// A copy of the chart would not do: below an alias, Helm leaves some subcharts with a parent that is outside the family.
	for _, c := range family(root) {
		if _, stubbed := originals[c]; stubbed {
			continue
		}
		originals[c] = c.Templates
		c.Templates = copyEach(c.Templates)
		for _, file := range c.Templates {
			file.Data = stub
		}
	}
	note := func(name string, scope common.Values) string {
		calls = append(calls, &call{Name: name, Scope: scope, about: scope["Template"]})
		delete(scope, "Template") // A subchart has none until its own templates run, and its parent can look before that.
		return ""
	}
	_, err = engine.Engine{CustomTemplateFuncs: template.FuncMap{"note": note}}.RenderWithContext(context.Background(), root, scope)
	for c, templates := range originals {
		c.Templates = templates
	}
	return calls, err
}

// idleEngines are those of one key that no render is using. There are never more than have run at once.
type idleEngines struct {
	mu  sync.Mutex
	all []*parsedEngine
}

func (e *idleEngines) take() *parsedEngine {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.all) == 0 {
		return nil
	}
	first := e.all[0]
	e.all = slices.Delete(e.all, 0, 1)
	return first
}

func (e *idleEngines) put(parsed *parsedEngine) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.all = append(e.all, parsed)
}

// A parsedEngine is the handle of a run, which ends when nobody holds the handle.
type parsedEngine struct{ run *waitingRun }

// A waitingRun is a run of the engine in a goroutine of its own. Its exported names are for [waitingTemplate].
type waitingRun struct {
	releases chan []*call
	// finished gets a value for each release that has run without an error, and is closed when the run ends.
	finished chan struct{}
	// functions are those of the current release.
	functions template.FuncMap
}

// startEngine parses a chart's templates, for releases whose functions have the names and types of these.
func startEngine(root *chart.Chart, functions template.FuncMap) *parsedEngine {
	run := &waitingRun{releases: make(chan []*call, 1), finished: make(chan struct{})}
	helm := engine.Engine{CustomTemplateFuncs: template.FuncMap{}}
	for name, function := range functions {
		helm.CustomTemplateFuncs[name] = run.forward(name, reflect.TypeOf(function))
	}
	// The engine runs the deepest template first.
	depth := 0
	for name := range templatesOf(root) {
		depth = max(depth, strings.Count(name, "/"))
	}
	own := *root
	own.Templates = append(slices.Clip(own.Templates), &common.File{Name: strings.Repeat("sluice/", depth) + "waiting", Data: []byte(waitingTemplate)})
	go func() {
		defer close(run.finished)
		_, _ = helm.RenderWithContext(context.Background(), &own, common.Values{"Values": run}) // It always ends in an error.
	}()
	parsed := &parsedEngine{run}
	runtime.AddCleanup(parsed, func(releases chan []*call) { close(releases) }, run.releases)
	return parsed
}

// execute makes one release's calls. After a failure the engine is of no more use.
func (p *parsedEngine) execute(calls []*call, functions template.FuncMap) (ok bool) {
	p.run.functions = functions
	p.run.releases <- calls
	_, ok = <-p.run.finished
	p.run.functions = nil
	return ok
}

// forward returns a function that calls the current release's of that name.
func (r *waitingRun) forward(name string, signature reflect.Type) any {
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		function := reflect.ValueOf(r.functions[name])
		if signature.IsVariadic() {
			return function.CallSlice(args)
		}
		return function.Call(args)
	}).Interface()
}

// Calls yields those of each release in turn.
func (r *waitingRun) Calls() iter.Seq[*call] {
	return func(yield func(*call) bool) {
		for calls := range r.releases {
			for _, call := range calls {
				call.Scope["Template"] = call.about
				if !yield(call) {
					return
				}
			}
			r.finished <- struct{}{}
		}
	}
}

// Stop keeps the engine from going on to the chart's templates.
func (*waitingRun) Stop() (string, error) { return "", errors.New("no release is left") }
