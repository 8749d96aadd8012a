package source

import "sluice.dev/sluice/internal/cluster"

// A Target is where a source's objects are going. Only a chart's objects depend on it.
type Target struct {
	Instance string
	// Namespace is the instance's. It may be empty.
	Namespace string
	Cluster   *cluster.Facts
	// APIs lists what the cluster serves, sorted, as "GROUP/VERSION" and as "GROUP/VERSION/KIND".
	// It is a function so that only a chart pays for it.
	APIs func() []string
}
