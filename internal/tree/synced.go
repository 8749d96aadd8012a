package tree

import (
	"strings"

	"sluice.dev/sluice/internal/objects"
)

// SyncedBy returns "flux" or "argocd", as the tree's sync objects tell, or "" if it has none.
func (t *Tree) SyncedBy() string {
	for _, file := range t.Files {
		if !strings.HasPrefix(file.Path, "_sync/") {
			continue
		}
		read, _ := objects.Read(file.Path, file.Data) // What is no object tells nothing.
		for _, o := range read {
			switch {
			case o.Is("kustomize.toolkit.fluxcd.io", "Kustomization"):
				return "flux"
			case o.Is("argoproj.io", "Application"):
				return "argocd"
			}
		}
	}
	return ""
}
