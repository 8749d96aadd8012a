package live

import (
	"context"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/util/validation"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// CRDs returns the cluster's definitions that are not rendered, with only what checking an object needs.
func (c *Cluster) CRDs(ctx context.Context, rendered *Rendered) []*objects.Object {
	crds, _ := c.List(ctx, objects.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"})
	crds = rendered.without(crds)
	for _, crd := range crds {
		spec := crd.Get("spec").Without("conversion").Update(func(version *doc.Node) *doc.Node {
			return version.Without("additionalPrinterColumns").Update(withoutProse, "schema", "openAPIV3Schema")
		}, "versions", doc.Each)
		crd.Root = crd.Root.Without("status").Set(doc.Map(doc.F("name", crd.Get("metadata", "name"))), "metadata").Set(spec, "spec")
	}
	return crds
}

// withoutProse follows the schema's structure, since a property or a default may be named "description" too.
func withoutProse(schema *doc.Node) *doc.Node {
	if schema.Kind() != doc.MapKind {
		return schema
	}
	return schema.Without("description").Without("example").Without("externalDocs").
		Update(withoutProse, "properties", doc.Each).Update(withoutProse, "items").Update(withoutProse, "additionalProperties")
}

// writeCRDs puts each definition in dir as NAME.yaml. It leaves other files alone.
func writeCRDs(dir string, crds []*objects.Object) error {
	for _, crd := range crds {
		if len(validation.IsDNS1123Subdomain(crd.Name())) > 0 {
			return fmt.Errorf("the cluster has a CRD named %q, which is no name for a file", crd.Name())
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, crd := range crds {
		if err := root.WriteFile(crd.Name()+".yaml", yamlio.Append(nil, crd.Root), 0o644); err != nil {
			return err
		}
	}
	return nil
}
