package project

import (
	"cmp"
	"fmt"
	"slices"

	"cuelang.org/go/cue"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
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
		source.From = from.Str()
		source.FromPos = from.Pos()
		mistakes := findings.Of(cmp.Or(doc.Decode(item.Get("helm"), &source.Helm, "helm"), doc.Decode(item.Get("kfdef"), &source.KfDef, "kfdef")))
		sources = append(sources, source)
		found = append(found, mistakes...)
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
