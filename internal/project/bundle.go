package project

import (
	"cmp"
	"path"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/text"
)

// compiledBundle is a bundle before any instance fills it.
type compiledBundle struct {
	*cuePackage
	// The inputs' declarations. Each is nil if the bundle has none.
	values, instance, cluster *shape
	// fillingChecks says that filling finds any mistake in a declared scalar value, and that nobody needs it worded.
	// It is set only for a remainder, whose mistakes are looked for again in the whole bundle.
	fillingChecks bool
	separable     []separable
	remainders    remainders
}

// An output is what a bundle evaluates to.
type output struct {
	data *doc.Node
	// namespace is #instance.namespace, or empty.
	namespace string
}

// Evaluate fills the instance's bundle and returns what it puts out. The
// instance's own functions and checks are not repeated there.
func (p *Project) Evaluate(env *Environment, instance *Instance) (*Bundle, error) {
	if instance.Use == "" {
		return &Bundle{Namespace: instance.Namespace, Sources: instance.Sources, Provides: instance.Provides}, nil
	}
	bundle, err := p.evaluate(env, instance)
	return bundle, findings.Within(err, env.Name, instance.Name)
}

func (p *Project) evaluate(env *Environment, instance *Instance) (*Bundle, error) {
	use := instance.stated.Get("use")
	b, err := p.bundles.Get(instance.Use, func() (*compiledBundle, error) {
		return p.compileBundle(cmp.Or(use.Str(), instance.Use))
	})
	if err != nil {
		return nil, blame(err, use.Pos())
	}
	if b == nil {
		names := slices.Compact(slices.Sorted(slices.Values(append(bundleNames(p.FS()), Catalog()...))))
		return nil, findings.Configf(use.Pos().Or(instance.Pos),
			"There is no bundle %q in bundles/ or in the catalog.", instance.Use).WithFix(text.Fix(instance.Use, names))
	}

	defer b.watchFor(env.Name, instance.Name, instance.Pos)()
	shared, err := p.sharedBundle(b, p.inputsOf(b, env, instance), instance)
	if err != nil {
		return nil, err
	}
	bundle := *shared
	bundle.Namespace = cmp.Or(instance.Namespace, shared.Namespace)
	bundle.Provides = slices.Concat(shared.Provides, instance.Provides)
	return &bundle, nil
}

// output depends on nothing but given. The instance only words a mistake.
func (b *compiledBundle) output(given inputs, instance *Instance, at func(doc.Pos) token.Pos) (output, error) {
	filled, err := b.fill(given, instance, at)
	if err != nil {
		return output{}, err
	}
	if unknown := b.unknownFields(filled, bundleFields()); len(unknown) > 0 {
		return output{}, unknown
	}
	data, ok := b.data(filled, b.outline, b.pos)
	if !ok {
		return output{}, b.whyNoOutput(filled, instance)
	}
	namespace, _ := filled.LookupPath(cue.MakePath(cue.Def(instanceInput), cue.Str("namespace"))).String() // "" if it has no default
	return output{data: data, namespace: namespace}, nil
}

func bundleFields() []string {
	return append(schemas().bundle.parts().names(), valuesInput, instanceInput, clusterInput)
}

// compileBundle returns nil if there is no such bundle.
func (p *Project) compileBundle(name string) (*compiledBundle, error) {
	if isLocation(name) {
		m, dir, err := p.remoteBundle(name)
		if err != nil {
			return nil, err
		}
		return m.compileBundle(dir)
	}
	dir, absence := path.Join("bundles", name), reads.NewLog(p.FS())
	absence.List(dir, ".cue")
	if slices.Contains(bundleNames(p.FS()), name) {
		return p.module.compileBundle(dir)
	}
	if !slices.Contains(Catalog(), name) {
		return nil, nil
	}
	b, err := p.catalog.compileBundle(dir)
	if b != nil {
		b.reads = absence // The project may yet get a bundle of this name.
	}
	return b, err
}

func (m *module) compileBundle(dir string) (*compiledBundle, error) {
	pkg, err := m.compile(dir)
	if err != nil {
		return nil, err
	}
	b, err := asBundle(pkg)
	if built := pkg.value.BuildInstance(); built != nil {
		b.separable, _ = separableObjects(built.Files)
	}
	return b, err
}

func asBundle(pkg *cuePackage) (*compiledBundle, error) {
	defer pkg.watch()()
	if built := pkg.value.BuildInstance(); built != nil {
		pkg.constants = constantsIn(built.Files)
	}
	input := func(name string) *shape {
		if v := inputOf(pkg.value, name); v.Exists() {
			return shapeOf(pkg.module, v)
		}
		return nil
	}
	b := &compiledBundle{cuePackage: pkg, values: input(valuesInput), instance: input(instanceInput), cluster: input(clusterInput)}
	b.remainders = remainders{needed: map[string]int{}, compiled: map[string]func() *compiledBundle{}}
	found := append(b.undeclarable(clusterInput, b.cluster, schemas().cluster.parts().names()),
		b.undeclarable(instanceInput, b.instance, []string{"name", "namespace", besideField})...)
	return b, found.Err()
}

// undeclarable finds the fields of an input that Sluice would never fill.
func (b *compiledBundle) undeclarable(input string, declared *shape, known []string) findings.List {
	if declared == nil {
		return nil
	}
	var found findings.List
	for _, name := range declared.parts().names() {
		if !slices.Contains(known, name) {
			pos := b.place(declared.parts().fields[name].value, nil, b.pos)
			found = append(found, findings.Configf(pos, "`%s` has no field %q for Sluice to fill.", input, name).WithFix(text.Fix(name, known)))
		}
	}
	return found
}

func (b *compiledBundle) read(out output) (*Bundle, error) {
	output := out.data
	if found := schemas().bundle.check(output, nil, b.pos); len(found) > 0 {
		return nil, found
	}
	bundle := &Bundle{Namespace: out.namespace, Reads: b.reads, Dir: b.onDisk(), Functions: ordered(output.Get("functions"))}
	bundle.Warnings = b.warnings
	bundle.Provides = output.Get("provides", "apis").Strs()
	var found, inKinds findings.List
	bundle.Sources, found = b.sources(output.Get("sources"))
	bundle.Kinds, inKinds = readKinds(output.Get("kinds"))
	found = append(found, inKinds...)
	for _, kind := range output.Get(objectsField).Fields() {
		for _, named := range kind.Value.Fields() {
			object, mistakes := wholeObject(kind.Key, named.Key, named.Value)
			bundle.Objects = append(bundle.Objects, object)
			found = append(found, mistakes...)
		}
	}
	if len(found) > 0 {
		return nil, found
	}
	if requires := output.Get("requires"); requires != nil {
		if err := doc.Decode(requires, &bundle.Requires, "requires"); err != nil {
			return nil, err
		}
	}
	return bundle, nil
}

// wholeObject adds what an object's keys imply.
func wholeObject(kind, name string, object *doc.Node) (*doc.Node, findings.List) {
	pos, path := object.Pos(), doc.Path{}.Key(objectsField, kind, name)
	if object.Get("kind") == nil {
		object = object.Set(doc.String(kind).At(pos), "kind")
	}
	switch metadata := object.Get("metadata"); {
	case metadata == nil:
		object = object.Set(doc.Map(doc.F("name", doc.String(name).At(pos))).At(pos), "metadata")
	case metadata.Kind() != doc.MapKind:
		return nil, findings.List{about(path.Key("metadata"), metadata.Pos(), "must be a struct, not %s.", kindWords(kindOf(metadata)))}
	case metadata.Get("name") == nil:
		object = object.Set(doc.String(name).At(pos), "metadata", "name")
	}
	if object.Get("apiVersion") == nil {
		kind = cmp.Or(object.Get("kind").Str(), kind)
		apiVersion, builtin := kinds.BuiltinAPIVersion(kind)
		if !builtin {
			fix := "state its `apiVersion`"
			if text.Closest(kind, kinds.BuiltinNames()) != "" {
				fix = text.Fix(kind, kinds.BuiltinNames()) + " If not, " + fix
			}
			return nil, findings.List{about(path, pos, "has no apiVersion, and %q is not one of Kubernetes' own kinds.", kind).WithFix(fix)}
		}
		object = object.Set(doc.String(apiVersion).At(pos), "apiVersion")
	}
	return object, nil
}
