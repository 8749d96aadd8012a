package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// assumeNamespace gives the namespaced objects that name none the namespace that they will be applied in,
// so that references between them and the rest resolve. Charts commonly mix the two.
// It returns the identities that it made up.
func assumeNamespace(input *Input) map[objects.ID]bool {
	table := objects.WithCRDs(input.Kinds, definitionsIn(input.ClusterCRDs, input.Baseline, input.Objects))
	lacksOne := func(o *objects.Object) bool {
		return o.Namespace() == "" && o.Get("metadata", "namespace").Text() == "" && table.Of(o.GroupKind()).Scope == kinds.Namespaced
	}
	lists := []*[]*objects.Object{&input.Objects, &input.Baseline, &input.ClusterObjects, &input.Withheld}
	if !slices.ContainsFunc(lists, func(all *[]*objects.Object) bool { return slices.ContainsFunc(*all, lacksOne) }) {
		return nil
	}
	namespace := cmp.Or(input.Namespace, namespaceOfSubjects(input.Objects), onlyNamespace(input.Objects))
	if namespace == "" {
		return nil
	}
	assumed := map[objects.ID]bool{}
	for _, all := range lists {
		*all = slices.Clone(*all)
		for i, o := range *all {
			if lacksOne(o) {
				o = o.Clone()
				o.Root = o.Root.Set(doc.String(namespace), "metadata", "namespace")
				(*all)[i] = o
				assumed[o.ID()] = true
			}
		}
	}
	return assumed
}

// namespaceOfSubjects returns where a binding expects an account that names no namespace itself.
func namespaceOfSubjects(all []*objects.Object) string {
	accounts := map[string]bool{}
	for _, o := range all {
		if o.Is("", "ServiceAccount") && o.Namespace() == "" {
			accounts[o.Name()] = true
		}
	}
	for _, o := range all {
		if o.GroupKind().Group != rbac.Group {
			continue
		}
		for _, subject := range o.Get("subjects").Items() {
			if namespace := subject.Get("namespace").Str(); namespace != "" && accounts[subject.Get("name").Str()] {
				return namespace
			}
		}
	}
	return ""
}

// onlyNamespace returns the one namespace that objects name, leaving aside the system's, or "".
func onlyNamespace(all []*objects.Object) string {
	only := ""
	for _, o := range all {
		switch namespace := o.Namespace(); {
		case namespace == "" || namespace == only || strings.HasPrefix(namespace, "kube-"):
		case only != "":
			return ""
		default:
			only = namespace
		}
	}
	return only
}

// withNamespaces returns a cluster's objects, and a bare Namespace for each one that they are in. Only the checks
// infer those: a render that did would stop making the Namespace that it made, once somebody put a quota in it.
func withNamespaces(all []*objects.Object) []*objects.Object {
	all = slices.Clip(all)
	seen := map[string]bool{"": true}
	for _, o := range all {
		if name := o.Namespace(); !seen[name] {
			seen[name] = true
			root := doc.StringMap(map[string]string{"apiVersion": "v1", "kind": "Namespace"}).SetString(name, "metadata", "name")
			all = append(all, &objects.Object{Root: root})
		}
	}
	return all
}
