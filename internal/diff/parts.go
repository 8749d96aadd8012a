package diff

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
)

// Split returns a change to an object as one change for each field, with that field's own impact, reason and highlights.
func (g Group) Split() []Group {
	var parts []Group
	for _, field := range g.Fields {
		parts = append(parts, Group{Change: g.only(field), Environments: g.Environments})
	}
	return parts
}

// Join is the reverse of [Group.Split], for one or more of its results.
func Join(parts []Group) Group {
	joined := parts[0]
	joined.Fields = slices.Clone(joined.Fields)
	joined.Highlights = slices.Clip(joined.Highlights)
	for _, part := range parts[1:] {
		joined.absorb(part.Change)
	}
	return joined
}

// Edit is equal for fields that change in the same way, whatever their objects are, and their containers' names.
func (f Field) Edit() string {
	if f.Lines != nil {
		return fmt.Sprintf("%q %q", f.AnyContainer(), f.Lines)
	}
	return fmt.Sprintf("%q %s %s", f.AnyContainer(), f.Before, f.After)
}

// AnyContainer returns the field's path with * for the name of the container that it is in, if any.
func (f Field) AnyContainer() string {
	for i := 1; i < len(f.path)-1; i++ {
		if f.path[i].Kind == doc.ByMatch && isContainerList(f.path[i-1].Key) {
			path := slices.Clone(f.path)
			path[i].Value = doc.Each
			return path.String()
		}
	}
	return f.Path
}

// IsImage reports whether the field is a container's image, which is there before and after.
func (f Field) IsImage() bool {
	last := len(f.path) - 1
	return last >= 2 && f.path[last].Key == "image" && isContainerList(f.path[last-2].Key) && f.Before.Str() != "" && f.After.Str() != ""
}

func isContainerList(key string) bool { return key == "containers" || key == "initContainers" }
