package agent

import "sluice.dev/sluice/internal/doc"

// The annotations by which Argo CD knows the objects that it applied.
const (
	TrackingID     = "argocd.argoproj.io/tracking-id"
	InstallationID = "argocd.argoproj.io/installation-id"
)

// WithoutTracking returns an object without the labels of a Flux Kustomization and the annotations of an Argo CD Application
// that applied it. It may leave either map empty.
func WithoutTracking(root *doc.Node) *doc.Node {
	group := Flux.Traits().SyncKind.Group
	return root.
		Without("metadata", "labels", group+"/name").
		Without("metadata", "labels", group+"/namespace").
		Without("metadata", "annotations", TrackingID).
		Without("metadata", "annotations", InstallationID)
}
