package project

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/graph"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/text"
)

// readEnvironment turns one environment into data, and only then holds it to
// the schema. That is far faster than unifying the two, and every mistake is
// met at the user's line.
func readEnvironment(pkg *cuePackage, name string, value cue.Value, spelled *outline, parent doc.Pos) (*Environment, error) {
	pos := pkg.place(value, spelled, parent)
	node, ok := pkg.data(value, spelled, pos)
	if !ok {
		return nil, pkg.whyNotData(value, scope{pos: pos, depth: 2, outline: spelled})
	}
	if problem := schemas().name.refuses(doc.String(name)); problem != "" {
		return nil, findings.Configf(pos, "The name of an environment %s.", problem)
	}
	if found := schemas().environment.check(node, nil, pos); len(found) > 0 {
		for i, f := range found {
			if at, _ := doc.ParsePath(f.Field); len(at) > 2 && at[0].Key == "bundles" {
				found[i].Bundle = at[1].Key
			}
			// Fields given to a mistyped name make an environment of their own.
			if f.Field == "cluster" && node.Get("cluster") == nil {
				if meant := text.Closest(name, pkg.environmentNames()); meant != "" {
					found[i].Fix = fmt.Sprintf("did you mean the environment %q? If not, %s", meant, f.Fix)
				}
			}
		}
		return nil, found
	}

	env := &Environment{Name: name, Pos: pos, Dir: pkg.onDisk(), Functions: ordered(node.Get("functions")), stated: node, statedFacts: node.Get("cluster")}
	var err error
	env.Cluster, env.facts, err = withProfile(node.Get("cluster"))
	if err != nil {
		return nil, err
	}
	env.CRDs = pkg.globs(node.Get("cluster", "crds"))
	env.ClusterObjects = pkg.globs(node.Get("cluster", "objects"))
	env.Instances, err = readInstances(pkg, node.Get("bundles"))
	if err != nil {
		return nil, err
	}
	env.Checks = readChecks(node.Get("checks"))
	env.Policies = pkg.globs(node.Get("checks", "policies"))
	var found findings.List
	env.Kinds, found = readKinds(node.Get("kinds"))
	if len(found) > 0 {
		return nil, found
	}
	env.Labels, found = readLabels(node.Get("labels"))
	if len(found) > 0 {
		return nil, found
	}
	env.Promotion, err = readPromotion(node.Get("promotion"))
	if err != nil {
		return nil, err
	}
	env.Delivery, err = readDelivery(node.Get("delivery"), name)
	if err != nil {
		return nil, err
	}
	return env, nil
}

// ordered returns the items of a list, or the values of a map by key.
func ordered(node *doc.Node) []*doc.Node { return slices.Collect(node.All(doc.Each)) }

func readInstances(pkg *cuePackage, bundles *doc.Node) ([]*Instance, error) {
	var instances []*Instance
	var found findings.List
	for _, field := range bundles.Fields() {
		if field.Value.Get("enabled").IsFalse() {
			continue
		}
		instance, mistakes := readInstance(pkg, field.Key, bundles)
		instances, found = append(instances, instance), append(found, mistakes.In("", field.Key)...)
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

func (pkg *cuePackage) sources(list *doc.Node) ([]Source, findings.List) {
	var sources []Source
	var found findings.List
	for _, item := range list.Items() {
		from := item.Get("from")
		item = item.Without("from")
		if item.Len() != 1 {
			found = append(found, findings.Configf(item.Pos(), "A source takes exactly one of `yaml`, `kustomize`, `helm` and `kfdef`.").
				WithFix("list each source as an item of its own"))
			continue
		}
		source := pkg.source(item.Get("yaml").Str(), item.Get("kustomize").Str(), item.Fields()[0].Value.Pos())
		source.From, source.FromPos = from.Str(), from.Pos()
		mistakes := findings.Of(cmp.Or(doc.Decode(item.Get("helm"), &source.Helm, "helm"), doc.Decode(item.Get("kfdef"), &source.KfDef, "kfdef")))
		sources, found = append(sources, source), append(found, mistakes...)
	}
	return sources, found
}

func (pkg *cuePackage) source(yaml, kustomize string, pos doc.Pos) Source {
	return Source{YAML: yaml, Kustomize: kustomize, Remote: pkg.remote, FS: pkg.fs, Dir: pkg.dir, Prefix: pkg.prefix, Pos: pos}
}

// globs returns a list of globs as sources of plain YAML.
func (pkg *cuePackage) globs(list *doc.Node) (sources []Source) {
	for _, glob := range list.Items() {
		sources = append(sources, pkg.source(glob.Str(), "", glob.Pos()))
	}
	return sources
}

func readChecks(node *doc.Node) findings.Checks {
	checks := findings.Checks{Severity: node.Get("severity").StrMap(), Pos: node.Pos()}
	for _, item := range ordered(node.Get("waive")) {
		checks.Waive = append(checks.Waive, findings.Waiver{
			Rule:   findings.Rule(item.Get("rule").Str()),
			Object: item.Get("object").Str(),
			Reason: item.Get("reason").Str(),
			Pos:    item.Pos(),
		})
	}
	return checks
}

func readDelivery(node *doc.Node, environment string) (Delivery, error) {
	var d Delivery
	if node == nil {
		return d, nil
	}
	if err := doc.Decode(node, &d, "delivery"); err != nil {
		return d, err
	}
	if d.Git != nil {
		d.Git.Branch = cmp.Or(d.Git.Branch, "hydrated/"+environment)
		clean := path.Clean(d.Git.Path)
		if path.IsAbs(clean) || strings.Contains(clean, `\`) || slices.Contains(strings.Split(clean, "/"), "..") {
			return d, findings.Configf(node.Get("git", "path").Pos(), "`delivery.git.path` must be a folder inside the branch.").
				WithFix(`write it like "clusters/prod"`)
		}
		d.Git.Path = clean
		if clean == "." {
			d.Git.Path = ""
		}
	}
	if d.OCI != nil {
		d.OCI.Tag = cmp.Or(d.OCI.Tag, "latest")
	}
	if d.Sync != nil {
		return d, completeSync(d.Sync, node)
	}
	return d, nil
}

func completeSync(sync *Sync, delivery *doc.Node) error {
	sync.Namespace = cmp.Or(sync.Namespace, sync.Agent.Traits().Namespace)
	targets := slices.DeleteFunc(delivery.Keys(), func(key string) bool { return key != "git" && key != "oci" })
	switch {
	case len(targets) == 0:
		return findings.Configf(sync.Pos, "`delivery.sync` has no target to read.").WithFix("add `delivery.git` or `delivery.oci`")
	case sync.From == "" && len(targets) > 1:
		return findings.Configf(sync.Pos, "`delivery.sync` does not say which of the two targets to read.").
			WithFix(`add from: "git" or from: "oci"`)
	case sync.From == "":
		sync.From = targets[0]
	case !slices.Contains(targets, sync.From):
		return findings.Configf(delivery.Get("sync", "from").Pos(), "`delivery.sync` reads from %s, but there is no `delivery.%[1]s`.", sync.From).
			WithFixf("add it, or write from: %q", targets[0])
	}
	return nil
}
