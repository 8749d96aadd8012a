package transform

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// IsBookkeeping reports whether an annotation is one that KRM functions and their callers leave for each other.
func IsBookkeeping(annotation string) bool {
	prefix, _, _ := strings.Cut(annotation, "/")
	return prefix == "internal.config.kubernetes.io" || prefix == "kustomize.config.k8s.io" ||
		slices.Contains([]string{"config.k8s.io/id", "config.kubernetes.io/index", "config.kubernetes.io/path", "config.kubernetes.io/origin"}, annotation)
}

// IsLocalConfig reports whether an item is marked as a tool's own input, which never goes to a cluster.
func IsLocalConfig(root *doc.Node) bool {
	mark := root.Get("metadata", "annotations", "config.kubernetes.io/local-config")
	return mark.IsSet() && mark.Text() != "false"
}
