package transform

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/objects"
)

// remove drops objects.
type remove struct {
	Target *doc.Node `json:"target" doc:"required"`

	target target
}

func (r *remove) validate() (err error) {
	r.target, err = parseTarget(r.Target)
	return err
}

func (r *remove) apply(set *Set) error {
	if _, err := r.target.find(set.Objects); err != nil {
		return err
	}
	set.drop(r.target.selector.matches)
	return nil
}

// drop removes objects without writing to the slice, which the caller may still hold.
func (s *Set) drop(unwanted func(*objects.Object) bool) {
	s.Objects = slices.DeleteFunc(slices.Clone(s.Objects), unwanted)
}
