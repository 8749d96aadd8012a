package krm

import (
	"sigs.k8s.io/kustomize/kyaml/fn/framework"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/transform"
	"sluice.dev/sluice/internal/watchdog"
	"sluice.dev/sluice/internal/yamlio"
)

// checkSpec configures the Check transformer.
type checkSpec struct {
	Cluster *doc.Node `json:"cluster" doc:"required"`
	Checks  *doc.Node `json:"checks"`
}

// check runs the rules on the list's items, and leaves them as they are.
func (r *Response) check(dog *watchdog.Dog, fields *doc.Node, list *framework.ResourceList) error {
	var spec checkSpec
	if err := doc.Decode(fields, &spec, "spec"); err != nil {
		return err
	}
	manifests := render.Manifests{Cluster: spec.Cluster, Checks: spec.Checks, Watchdog: dog}
	for _, item := range list.Items {
		root, err := yamlio.FromNode("", item.YNode())
		if err != nil {
			return err
		}
		if transform.IsLocalConfig(root) {
			continue
		}
		o, err := objects.New(root)
		if err != nil {
			return err
		}
		manifests.Objects = append(manifests.Objects, o)
	}
	outcome, err := manifests.Check()
	r.Findings = outcome.Findings
	return err
}
