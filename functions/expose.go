package functions

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/transform"
)

var exposeFunction = transform.Descriptor{
	Kind: "Expose", Decode: transform.Decode[expose], Fact: "ingress",
	Automatic: func(facts *cluster.Facts) transform.Spec {
		if in := facts.Ingress; in.Kind != "Route" && in.Class == "" && len(in.Annotations) == 0 {
			return nil
		}
		return exposeFor(facts)
	},
}

// expose gives each Ingress that has no class the cluster's way in.
type expose struct {
	Kind        string            `json:"kind"`
	Class       string            `json:"class"`
	Annotations map[string]string `json:"annotations"`
	Pos         doc.Pos
}

func exposeFor(facts *cluster.Facts) *expose {
	return &expose{Kind: facts.Ingress.Kind, Class: facts.Ingress.Class, Annotations: facts.Ingress.Annotations}
}

func (e *expose) Validate() error {
	if kinds := []string{"Ingress", "Route"}; e.Kind != "" && !slices.Contains(kinds, e.Kind) {
		return findings.Configf(e.Pos, "Expose cannot make the kind %q.", e.Kind).WithFix(text.Fix(e.Kind, kinds))
	}
	return nil
}

func (e *expose) Apply(set *transform.Set) error {
	if e.Kind == "" && e.Class == "" && e.Annotations == nil {
		e = exposeFor(set.Cluster)
	}
	if !slices.ContainsFunc(set.Objects, isClasslessIngress) {
		return nil
	}
	exposed := make([]*objects.Object, 0, len(set.Objects))
	for _, o := range set.Objects {
		switch {
		case !isClasslessIngress(o):
		case e.Kind == "Route":
			routes, loss := routesFor(o, set.Objects)
			if loss != nil {
				set.Findings = append(set.Findings, loss.finding(o))
				break
			}
			for _, route := range routes {
				exposed = append(exposed, &objects.Object{Root: e.annotate(route), Bundle: o.Bundle})
			}
			continue
		case e.Class != "":
			o.Root = e.annotate(o.Root).Set(doc.String(e.Class), "spec", "ingressClassName")
		default:
			o.Root = e.annotate(o.Root)
		}
		exposed = append(exposed, o)
	}
	set.Objects = exposed
	return nil
}

func isClasslessIngress(o *objects.Object) bool {
	return o.Kind() == "Ingress" && o.APIVersion() == "networking.k8s.io/v1" && o.Get("spec").Kind() == doc.MapKind &&
		!o.Get("spec", "ingressClassName").IsSet() && !o.Get("metadata", "annotations", "kubernetes.io/ingress.class").IsSet()
}

func (e *expose) annotate(root *doc.Node) *doc.Node {
	for _, key := range slices.Sorted(maps.Keys(e.Annotations)) {
		if !root.Get("metadata", "annotations", key).IsSet() {
			root = root.Set(doc.String(e.Annotations[key]), "metadata", "annotations", key)
		}
	}
	return root
}
