package check

import "sluice.dev/sluice/internal/objects"

// Precious returns the objects whose deletion would take data with it: those that destructive-removal guards.
func Precious(input Input) []*objects.Object {
	x := &index{requirements: input.Requirements}
	defined := objects.ScopesOf(input.Objects)
	var precious []*objects.Object
	for _, o := range input.Objects {
		if _, hasCRD := defined[o.GroupKind()]; lossOnRemoval(x, o, hasCRD) != "" {
			precious = append(precious, o)
		}
	}
	return precious
}
