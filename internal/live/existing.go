package live

import (
	"context"
	"slices"

	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/render"
)

// addExisting declares the objects that an environment refers to, that it does not render, and that are there.
func (c *Cluster) addExisting(ctx context.Context, existing cluster.Existing, result *render.Result, rendered *Rendered) {
	for _, id := range referredTo(result) {
		switch {
		case rendered.Find(id) != nil:
		case HasKeys(id):
			if keys, answer := c.Keys(ctx, id); answer == Found {
				declare(existing, id, keys)
			}
		case c.Exists(ctx, id) == Found:
			declare(existing, id, nil)
		}
	}
}

// HasKeys reports whether id is of a Secret or a ConfigMap.
func HasKeys(id objects.ID) bool {
	return id.Group == "" && (id.Kind == "Secret" || id.Kind == "ConfigMap")
}

func referredTo(result *render.Result) (ids []objects.ID) {
	for kind, entries := range result.Environment.Cluster.Existing {
		for entry := range entries {
			if _, stated := result.Environment.FactPos("existing", kind, entry); stated {
				ids = append(ids, refs.DeclaredID(kind, entry))
			}
		}
	}
	for _, requirement := range result.Input.Requirements {
		for kind, entries := range requirement.Existing {
			for entry := range entries {
				ids = append(ids, refs.DeclaredID(kind, entry))
			}
		}
	}
	for _, o := range result.Objects {
		ids = append(ids, refs.DeclaredID("Namespace", o.Namespace()))
		for _, ref := range refs.Of(o) {
			// Storage classes are a fact of their own, and the profile has what every cluster of its platform has.
			_, known := result.Environment.Cluster.Existing.Find(ref.To.Group, ref.To.Kind, ref.To.Namespace, ref.To.Name)
			if ref.To.Name != "" && ref.To.Kind != "StorageClass" && ref.Entry.IfMissing != kinds.Ignore && !known {
				ids = append(ids, ref.To)
			}
		}
	}
	slices.SortFunc(ids, objects.ID.Compare)
	return slices.Compact(ids)
}

func declare(existing cluster.Existing, id objects.ID, keys []string) {
	kind := refs.DeclaredKind(id)
	if existing[kind] == nil {
		existing[kind] = map[string]cluster.ExistingObject{}
	}
	existing[kind][refs.DeclaredName(id)] = cluster.ExistingObject{Keys: keys}
}
