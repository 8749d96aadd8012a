package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/watchdog"
	"sluice.dev/sluice/internal/yamlio"
)

// mustCompileBuiltin is for the packages that this package's tests hold valid.
func mustCompileBuiltin(dir string) *cuePackage {
	pkg, err := builtinModule().compile(dir)
	if err != nil {
		panic(fmt.Sprintf("the embedded package %s is broken: %v", dir, err))
	}
	return pkg
}

// Platforms returns the names of the platform profiles, sorted.
func Platforms() []string { return platformData().profiles.Keys() }

// Facts checks the fields of an environment's `cluster`, and merges in the
// platform's profile. It needs no project.
func Facts(stated *doc.Node) (*cluster.Facts, error) {
	if stated == nil {
		stated = doc.Map()
	}
	if found := schemas().cluster.check(stated, doc.Path{}.Key("cluster"), doc.Pos{}); len(found) > 0 {
		return nil, found
	}
	_, merged, err := withProfile(stated)
	if err != nil {
		return nil, err
	}
	return decodeFacts(merged) // These are the caller's own.
}

// withProfile takes facts that fit the schema. Nobody may change its result.
func withProfile(stated *doc.Node) (*cluster.Facts, *doc.Node, error) {
	merged := profileFor(stated).At(stated.Pos())
	if stated.Get("storageClasses") != nil {
		merged = merged.Without("provisioners") // A class of the same name may be another.
	}
	for _, field := range stated.Fields() {
		value, profile := field.Value, merged.Get(field.Key)
		switch field.Key {
		case "kubernetes":
			parts := strings.Split(strings.TrimPrefix(value.Str(), "v"), ".")
			value = doc.String(parts[0] + "." + parts[1]).At(value.Pos())
		case "kubeletDir":
			value = doc.String(strings.TrimSuffix(value.Str(), "/")).At(value.Pos())
		case "apis", "provisioners", "host", "restrictions", "incomplete":
			value = overlay(profile, value, 1)
		case "nodes":
			value = overlay(profile, withAmountsAsText(value), 1)
		case "existing":
			value = overlay(profile, value, 2)
		case "ingress":
			// The profile's class and annotations belong to its own controller.
			if kind := value.Get("kind"); value.Get("class") != nil || kind != nil && kind.Str() != profile.Get("kind").Str() {
				profile = profile.Without("class").Without("annotations").Without("namespace")
			}
			value = overlay(profile, value, 2)
		}
		merged = merged.Set(value, field.Key)
	}

	var defaults []string
	for _, class := range stated.Get("storageClasses").Fields() {
		if class.Value.Get("default").IsTrue() {
			defaults = append(defaults, class.Key)
		}
	}
	if len(defaults) > 1 {
		return nil, nil, findings.Configf(stated.Get("storageClasses", defaults[1]).Pos(),
			"More than one storage class is the default: %s.", strings.Join(defaults, ", ")).
			WithFix("keep the one that the cluster gives to new claims")
	}

	// Many environments state the same facts, and facts have no positions.
	facts := doc.Derive(platformData().profiles.Get(stated.Get("platform").Str()), statedFacts(stated.AppendKey(nil)), func() *cluster.Facts {
		facts, _ := decodeFacts(merged) // The mistake is told below, at this environment's line.
		return facts
	})
	if facts != nil {
		return facts, merged, nil
	}
	_, err := decodeFacts(merged)
	return nil, nil, err
}

// statedFacts is the key under which a profile remembers itself merged with those.
type statedFacts string

func decodeFacts(merged *doc.Node) (*cluster.Facts, error) {
	facts := &cluster.Facts{}
	if err := doc.Decode(merged, facts, "cluster"); err != nil {
		return nil, err
	}
	for _, api := range slices.Sorted(maps.Keys(facts.APIs)) {
		if !facts.APIs[api] {
			facts.Unserved = append(facts.Unserved, api)
		}
	}
	maps.DeleteFunc(facts.APIs, func(_ string, served bool) bool { return !served })
	return facts, nil
}

// withAmountsAsText lets a pool state `cpu: 4` as well as `cpu: "4"`.
func withAmountsAsText(pools *doc.Node) *doc.Node {
	for _, pool := range pools.Fields() {
		for _, amount := range pool.Value.Get("allocatable").Fields() {
			pools = pools.Set(doc.String(amount.Value.Text()).At(amount.Value.Pos()), pool.Key, "allocatable", amount.Key)
		}
	}
	return pools
}

// overlay merges top into base for depth levels of maps. Below that, top wins.
func overlay(base, top *doc.Node, depth int) *doc.Node {
	if depth == 0 || base.Kind() != doc.MapKind || top.Kind() != doc.MapKind {
		return top
	}
	for _, field := range top.Fields() {
		base = base.Set(overlay(base.Get(field.Key), field.Value, depth-1), field.Key)
	}
	return base.At(top.Pos())
}

// FactPos returns the line that states a fact. For one that comes from the
// profile, or is not set, it returns the nearest line above it and false.
func (e *Environment) FactPos(keys ...string) (pos doc.Pos, stated bool) {
	node, pos := e.statedFacts.Lookup(doc.Path{}.Key(keys...))
	return pos.Or(e.Pos), node != nil
}

// ReadFacts reads a file of `cluster`'s fields, as CUE, YAML or JSON. It leaves checking them to [Facts].
func ReadFacts(name string, text []byte, dog *watchdog.Dog) (*doc.Node, error) {
	if filepath.Ext(name) != ".cue" {
		return yamlio.ReadOne(name, text)
	}
	m := builtinModule()
	m.names.Store(name, name)
	where := scope{pos: doc.Pos{File: name, Line: 1}}
	file, err := parser.ParseFile(name, yamlio.ToUTF8(text))
	if err != nil {
		return nil, m.explain(err, where)
	}
	defer dog.Watch(watchdog.Work{What: "Evaluating this file", Suspect: runawayCUE, Pos: doc.Pos{File: name}})()
	pkg := &cuePackage{module: m, value: cuecontext.New().BuildFile(file), outline: outlineOf([]*ast.File{file}), pos: where.pos}
	node, ok := pkg.data(pkg.value, pkg.outline, pkg.pos)
	if !ok {
		return nil, pkg.whyNotData(pkg.value, where)
	}
	return node, nil
}

// FormatFacts writes facts as the CUE that [ReadFacts] reads, and that fits inside an environment's `cluster`.
func FormatFacts(facts *cluster.Facts) ([]byte, error) {
	text, err := json.Marshal(facts) // CUE's own encoder would keep the empty fields.
	if err != nil {
		return nil, err
	}
	value := cuecontext.New().CompileBytes(text)
	if err := value.Err(); err != nil {
		return nil, err
	}
	fields, _ := value.Syntax(cue.Final()).(*ast.StructLit) // A JSON object is one.
	return format.Node(&ast.File{Decls: fields.Elts}, format.Simplify())
}

// ParseChecks reads severities and waivers that belong to no environment.
func ParseChecks(node *doc.Node) (findings.Checks, error) {
	if !node.IsSet() {
		return findings.Checks{}, nil
	}
	if found := schemas().checks.check(node, doc.Path{}.Key("checks"), doc.Pos{}); len(found) > 0 {
		return findings.Checks{}, found
	}
	return readChecks(node), nil
}
