package explain

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/functions"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/source/lockfile"
	"sluice.dev/sluice/internal/tree"
)

// An Explainer explains the objects of one environment. It is not safe for concurrent use.
type Explainer struct {
	seen   *render.Inspection
	tracer *project.Tracer
	quote  func(doc.Pos) string
	// redactor has the environment's Secrets added.
	redactor redact.Redactor
	// defaults holds charts' values.yaml by file.
	defaults map[string]*doc.Node
}

// New returns an Explainer that gets source lines from quote, which may return "".
func New(p *project.Project, seen *render.Inspection, quote func(doc.Pos) string) *Explainer {
	e := &Explainer{seen: seen, tracer: p.Tracer(seen.Environment), quote: quote, defaults: map[string]*doc.Node{}}
	for _, o := range slices.Concat(seen.Objects, seen.Removed) {
		if o.Is("", "Secret") {
			for _, version := range e.versions(o) {
				e.redactor.AddSecrets(&objects.Object{Root: version})
				e.redactor.AddObject(version)
			}
		}
	}
	return e
}

// Explain explains the object that ref names, or its field if that is not empty.
// It returns several explanations only for an object that is defined several times.
func (e *Explainer) Explain(ref objects.Ref, field doc.Path) ([]Explanation, error) {
	found, err := e.find(ref)
	if err != nil {
		return nil, err
	}
	var all []Explanation
	for _, o := range found {
		var path doc.Path
		if len(field) > 0 {
			path, err = e.findField(o, field)
			if err != nil {
				continue
			}
		}
		all = append(all, e.explain(o, path))
	}
	if len(all) == 0 {
		return nil, err
	}
	return all, nil
}

// A stage is a change, and what kind of step made it.
type stage struct {
	objects.Change
	kind StepKind
}

// first returns the object before any step, which is nil if a function made it.
func (e *Explainer) first(o *objects.Object) *doc.Node {
	if origin, given := e.seen.Origins[o]; given {
		return origin.Root
	}
	if len(o.History) > 0 {
		return o.History[0].Before
	}
	return o.Root
}

// stages returns all that happened to o. Its history leaves out the two steps that are not functions.
func (e *Explainer) stages(o *objects.Object) []stage {
	var all []stage
	current := e.first(o)
	catchUp := func(next *doc.Node) {
		if current == nil || next == nil {
			return
		}
		if filled := current.Set(next.Get("metadata", "namespace"), "metadata", "namespace"); !filled.Equal(current) {
			all = append(all, stage{objects.Change{Before: current, After: filled}, ByNamespace})
			current = filled
		}
		if !current.Equal(next) {
			all = append(all, stage{objects.Change{Pos: doc.Pos{File: lockfile.Name}, Before: current, After: next}, ByPin})
		}
	}
	for _, change := range o.History {
		catchUp(change.Before)
		kind := ByFunction
		if sync := e.seen.Environment.Delivery.Sync; sync != nil && change.Function == "Sync" && change.Pos == sync.Pos {
			kind = BySync
		}
		all = append(all, stage{change, kind})
		current = change.After
	}
	catchUp(o.Root)
	return all
}

// versions returns every form that o has had, oldest first.
func (e *Explainer) versions(o *objects.Object) []*doc.Node {
	all := []*doc.Node{e.first(o)}
	for _, s := range e.stages(o) {
		all = append(all, s.After)
	}
	return slices.DeleteFunc(all, func(version *doc.Node) bool { return version == nil })
}

func (e *Explainer) explain(o *objects.Object, field doc.Path) Explanation {
	stages := e.stages(o)
	// Stage i moves the field from paths[i] to paths[i+1].
	paths := make([]doc.Path, len(stages)+1)
	paths[len(stages)] = field
	for i, s := range slices.Backward(stages) {
		paths[i] = paths[i+1]
		if s.After != nil {
			paths[i] = earlier(paths[i+1], s.After, s.Before)
		}
	}
	first, final := e.first(o), o.Root
	if slices.Contains(e.seen.Removed, o) {
		final = nil
	}
	written, _ := first.Lookup(paths[0])
	var trace project.Trace
	if len(field) > 0 && written != nil {
		trace = e.trace(o, paths[0])
	}

	quoter := e.quoterFor(o, paths[0], trace.Inputs)
	value, _ := final.Lookup(field)
	told := Explanation{
		Environment: e.seen.Environment.Name, Bundle: o.Bundle, Object: o.Blame(), Field: field.String(),
		Removed: value == nil, Origin: e.origin(o, quoter), Steps: []Step{},
	}
	for i, s := range stages {
		if step, matters := e.step(o, s, paths[i], paths[i+1], quoter); matters {
			told.Steps = append(told.Steps, step)
		}
	}
	if len(field) == 0 {
		return told
	}
	told.Value = e.redactor.Field(final, field)
	if written != nil {
		told.Written = e.written(o, paths[0], trace, quoter)
	}
	return redactAllVersions(told)
}

func (e *Explainer) instanceOf(o *objects.Object) *project.Instance {
	instances := e.seen.Environment.Instances
	if i := slices.IndexFunc(instances, func(instance *project.Instance) bool { return instance.Name == o.Bundle }); i >= 0 {
		return instances[i]
	}
	return nil
}

// trace goes behind a field of o's first version, as far as its origin allows.
func (e *Explainer) trace(o *objects.Object, field doc.Path) project.Trace {
	origin, given := e.seen.Origins[o]
	switch {
	case !given:
		return project.Trace{}
	case origin.Source == nil:
		return e.tracer.Object(e.instanceOf(o), origin.Index, field)
	case origin.Source.Helm != nil:
		return project.Trace{Inputs: e.chartInputs(e.instanceOf(o), origin, field)}
	}
	return project.Trace{}
}

func (e *Explainer) origin(o *objects.Object, quoter *quoter) Origin {
	first := e.first(o)
	origin := Origin{Place: quoter.place(first.Pos())}
	for _, id := range o.Former {
		if name := id.String(); id != o.ID() && !slices.Contains(origin.FormerNames, name) {
			origin.FormerNames = append(origin.FormerNames, name)
		}
	}
	given, isGiven := e.seen.Origins[o]
	switch source := given.Source; {
	case first == nil:
		origin.Kind = FromFunction
		origin.Name = o.History[0].Function
		origin.Place = quoter.place(o.History[0].Pos)
	case o.Bundle == objects.NamespacesBundle:
		origin.Kind = FromNamespace
	case o.Bundle == tree.SyncFolder:
		origin.Kind = FromSync
		origin.Name = string(e.seen.Environment.Delivery.Sync.Agent)
	case !isGiven: // A function made it from another object, whose history it keeps.
		origin.Kind = FromFunction
	case source == nil:
		instance := e.instanceOf(o)
		origin.Kind = FromCUE
		origin.Name = instance.Use
		origin.Listed = quoter.place(instance.Pos)
	default:
		origin.Kind, origin.Name, origin.From = describe(source)
		origin.From = redact.URL(origin.From)
		origin.Listed = quoter.place(source.Pos)
	}
	return origin
}

func describe(source *project.Source) (kind OriginKind, name, from string) {
	switch {
	case source.Helm != nil:
		return FromHelm, strings.TrimSpace(redact.URL(source.Helm.Chart) + " " + source.Helm.Version), cmp.Or(source.From, source.Helm.Repo)
	case source.KfDef != nil:
		return FromKfDef, source.KfDef.File, source.From
	case source.Kustomize != "":
		return FromKustomize, source.Kustomize, source.From
	}
	return FromYAML, source.YAML, source.From
}

func (e *Explainer) written(o *objects.Object, field doc.Path, trace project.Trace, quoter *quoter) *Written {
	first := e.first(o)
	_, pos := first.Lookup(field)
	written := &Written{Value: e.redactor.Field(first, field), Place: quoter.place(trace.Pos.Or(pos)), Inputs: quoter.inputs(trace.Inputs)}
	// What no line holds is placed at the start of its object.
	if given, isGiven := e.seen.Origins[o]; isGiven && pos == first.Pos() && !trace.Pos.Known() {
		switch source := given.Source; {
		case source == nil && slices.Contains([]string{"apiVersion", "kind", "metadata.name"}, field.String()):
			written.Note = "It follows from the object's keys in `objects`."
		case source != nil && (source.Kustomize != "" || source.KfDef != nil) && !e.mentions(pos, field):
			written.Place = quoter.place(source.Pos)
			written.Note = "The object's own file does not hold this value: a kustomization's patch, generator or transformer set it."
		}
	}
	return written
}

// mentions reports whether the line at pos has the field's last key.
func (e *Explainer) mentions(pos doc.Pos, field doc.Path) bool {
	lines := e.lines(pos.File)
	return pos.Line > 0 && pos.Line <= len(lines) && strings.Contains(lines[pos.Line-1], field[len(field)-1].Key+":")
}

// step tells what s did to the field that it found at from and left at to. Both are empty for the whole object.
func (e *Explainer) step(o *objects.Object, s stage, from, to doc.Path, quoter *quoter) (step Step, matters bool) {
	step = Step{Kind: s.kind, Action: diff.Modify, Fields: []Field{}}
	switch {
	case s.Before == nil:
		step.Action = diff.Add
	case s.After == nil:
		step.Action = diff.Remove
	}
	if step.Action == diff.Modify || len(to) > 0 {
		for _, changed := range diff.Fields(&e.redactor, s.Before, s.After, from, to) {
			field := Field{Path: changed.Path, Before: changed.Before, After: changed.After, Lines: changed.Lines}
			if pos := ownLine(s, changed.Path); pos.Known() {
				field.Place = quoter.place(pos)
			}
			step.Fields = append(step.Fields, field)
		}
		if len(step.Fields) == 0 {
			return step, false
		}
	}
	step.Place = quoter.place(s.Pos)
	switch s.kind {
	case ByFunction:
		step.Function = s.Function
		function, _ := functions.Builtin().Find(s.Function)
		if fact := function.Fact; fact != "" && !s.Pos.Known() {
			step.Automatic = true
			step.Inputs = quoter.stepInputs(e.tracer.Fact(doc.Path{}.Key(fact)))
		}
	case ByNamespace:
		step.Inputs = quoter.stepInputs(e.tracer.Namespace(e.instanceOf(o)))
	case ByPin, BySync:
	}
	return step, true
}

// ownLine returns where a stage's new value was written, unless that is the old value's line or the function's.
func ownLine(s stage, field string) doc.Pos {
	path, _ := doc.ParsePath(field) // It was printed from a path.
	before, _ := s.Before.Lookup(path)
	after, _ := s.After.Lookup(path)
	if s.kind != ByFunction || after.Pos() == before.Pos() || after.Pos() == s.Pos {
		return doc.Pos{}
	}
	return after.Pos()
}
