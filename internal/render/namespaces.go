package render

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// fillNamespaces puts each instance's namespace on those of its namespaced objects among all that have none.
func fillNamespaces(instances []*instance, all []*objects.Object) error {
	byName := make(map[string]*instance, len(instances))
	for _, instance := range instances {
		byName[instance.Name] = instance
	}
	var found findings.List
	unknown := map[objects.ID]bool{}
	for _, o := range all {
		instance := byName[o.Bundle]
		stated := o.Get("metadata", "namespace")
		if instance == nil || instance.namespace == "" || stated.IsSet() && stated.Text() != "" || o.IsEncrypted() {
			continue
		}
		switch o.Meaning().Scope {
		case kinds.Namespaced:
			o.Root = o.Root.Set(doc.String(instance.namespace).At(instance.Pos), "metadata", "namespace")
		case kinds.UnknownScope:
			kindInBundle := objects.ID{GroupKind: o.GroupKind(), Name: o.Bundle}
			if !unknown[kindInBundle] {
				found = append(found, unknownScope(o, instance.namespace))
			}
			unknown[kindInBundle] = true
		case kinds.ClusterScoped:
		}
	}
	return found.Err()
}

func unknownScope(o *objects.Object, namespace string) findings.Finding {
	finding := o.Errorf(findings.Config, o.Get("kind"), "Nothing says whether a %s lives in a namespace, so Sluice cannot tell whether to put this one in %s.", o.GroupKind(), namespace)
	if fix := objects.SuggestType(o); fix != "" {
		return finding.WithFix(fix)
	}
	return finding.WithFixf("state its metadata.namespace, or add its CRD to a bundle or to cluster.crds, or write `kinds: %q: scope: \"Namespaced\"` or `\"Cluster\"`", o.GroupKind())
}

// inOwnNamespace returns the objects that are in the instance's namespace. A nil instance has none.
func (i *instance) inOwnNamespace() []*objects.Object {
	if i == nil || i.namespace == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(i.objects), func(o *objects.Object) bool { return o.Namespace() != i.namespace })
}

// follow takes on the namespace that a function moved all of the instance's own objects to, if any.
func (i *instance) follow(own []*objects.Object) {
	if len(own) > 0 && !slices.ContainsFunc(own, func(o *objects.Object) bool { return o.Namespace() != own[0].Namespace() }) {
		i.namespace = own[0].Namespace()
	}
}

// objectsWithNoNamespace warns each instance, once, of objects whose namespace would depend on who applies them.
func objectsWithNoNamespace(e edited) (found findings.List) {
	firstIn := map[string]*objects.Object{}
	for _, o := range e.objects {
		if o.Namespace() == "" && firstIn[o.Bundle] == nil && !o.IsEncrypted() && o.Meaning().Scope == kinds.Namespaced {
			firstIn[o.Bundle] = o
		}
	}
	for _, instance := range e.instances {
		if o := firstIn[instance.Name]; o != nil && instance.namespace == "" {
			warning := findings.Configf(instance.Pos, "%s names no namespace, so kubectl would pick one and Flux would refuse it.", o.Blame())
			warning.Bundle = instance.Name
			found = append(found, warning.AsWarning().WithFix("give the instance a namespace"))
		}
	}
	return found
}

// missingNamespaces makes the instances' Namespaces that no bundle defines and the cluster lacks.
// They belong to no bundle, so removing one bundle never deletes another's namespace.
func missingNamespaces(l loaded) []*objects.Object {
	defined := map[string]bool{"": true}
	for _, o := range l.instanceObjects() {
		if o.Is("", "Namespace") {
			defined[o.Name()] = true
		}
	}
	var made []*objects.Object
	for _, instance := range l.instances {
		name := instance.namespace
		if _, exists := l.facts.Existing.Find("", "Namespace", "", name); exists || defined[name] {
			continue
		}
		defined[name] = true
		root := doc.StringMap(map[string]string{"apiVersion": "v1", "kind": "Namespace"}).Set(doc.String(name), "metadata", "name")
		made = append(made, &objects.Object{Root: root.At(instance.Pos), Bundle: objects.NamespacesBundle})
	}
	return made
}
