package project

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/graph"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/text"
)

func readInstances(pkg *cuePackage, bundles *doc.Node) ([]*Instance, error) {
	var instances []*Instance
	var found findings.List
	for _, field := range bundles.Fields() {
		if field.Value.Get("enabled").IsFalse() {
			continue
		}
		instance, mistakes := readInstance(pkg, field.Key, bundles)
		instances = append(instances, instance)
		found = append(found, mistakes.In("", field.Key)...)
	}
	if len(found) > 0 {
		return nil, found
	}
	if len(instances) == 0 {
		return nil, findings.Configf(bundles.Pos(), "The environment has no enabled bundle, so publishing it would empty the cluster.").
			WithFix("add one to `bundles`, or remove the environment")
	}
	return inOrder(instances)
}

func readInstance(pkg *cuePackage, name string, bundles *doc.Node) (*Instance, findings.List) {
	node := bundles.Get(name)
	instance := &Instance{
		Name:      name,
		Namespace: node.Get("namespace").Str(),
		Values:    node.Get("values"),
		Functions: ordered(node.Get("functions")),
		Checks:    readChecks(node.Get("checks")),
		Policies:  pkg.globs(node.Get("checks", "policies")),
		Provides:  node.Get("provides", "apis").Strs(),
		Adapt:     !node.Get("adapt").IsFalse(),
		Pos:       node.Pos(),
		stated:    node,
	}
	var found findings.List
	switch sources := node.Get("sources"); {
	case sources == nil:
		instance.Use = cmp.Or(redact.WithoutLogin(node.Get("use").Str()), name)
	case node.Get("use") != nil:
		found = append(found, findings.Configf(sources.Pos(), "An instance takes `use` or `sources`, not both.").
			WithFix("give the sources an instance of their own"))
	case instance.Values.Len() > 0:
		found = append(found, findings.Configf(instance.Values.Pos(), "An instance with `sources` has no bundle to take `values`.").
			WithFix("move a chart's values into its `helm: values`, and change other objects with `functions`"))
	case sources.Len() == 0:
		found = append(found, findings.Configf(sources.Pos(), "`sources` is empty, so the instance would render nothing.").
			WithFix("add a source, or set `enabled: false`"))
	default:
		instance.Sources, found = pkg.sources(sources)
	}

	for _, item := range node.Get("after").Items() {
		switch other := bundles.Get(item.Str()); {
		case other == nil:
			found = append(found, findings.Configf(item.Pos(), "`after` names %q, which is not one of the environment's bundles.", item.Str()).
				WithFix(text.Fix(item.Str(), bundles.Without(name).Keys())))
		case !other.Get("enabled").IsFalse():
			instance.After = append(instance.After, item.Str())
		}
	}
	slices.Sort(instance.After)
	instance.After = slices.Compact(instance.After)
	return instance, found
}

// inOrder takes instances sorted by name, and each time picks the first whose
// predecessors are placed.
func inOrder(instances []*Instance) ([]*Instance, error) {
	unplaced := make(map[string]*Instance, len(instances))
	for _, instance := range instances {
		unplaced[instance.Name] = instance
	}
	order, waiting := graph.Order(instances, func(instance *Instance) (before []*Instance) {
		for _, name := range instance.After {
			before = append(before, unplaced[name])
		}
		return before
	})
	if len(waiting) == 0 {
		return order, nil
	}
	for _, instance := range order {
		delete(unplaced, instance.Name)
	}
	return nil, cycleAmong(waiting, func(name string) bool { return unplaced[name] != nil })
}

// cycleAmong names a cycle, given instances that each wait for another of them.
func cycleAmong(waiting []*Instance, unplaced func(string) bool) error {
	var trail []string
	at := waiting[0]
	for !slices.Contains(trail, at.Name) {
		trail = append(trail, at.Name)
		next := at.After[slices.IndexFunc(at.After, unplaced)]
		at = waiting[slices.IndexFunc(waiting, func(in *Instance) bool { return in.Name == next })]
	}
	trail = append(trail[slices.Index(trail, at.Name):], at.Name)
	return findings.Configf(at.stated.Get("after").Pos(), "`after` makes a cycle: %s.", strings.Join(trail, " after ")).
		WithFix("remove one of these")
}
