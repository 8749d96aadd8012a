package fleet

import (
	"errors"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// An UnknownError holds a finding for each environment or bundle that was asked for and does not exist.
type UnknownError struct{ findings.List }

func (e UnknownError) Unwrap() error { return e.List }

// Require returns an [UnknownError] unless the project has every named environment, selected or not.
func (f *Fleet) Require(names ...string) error {
	var unknown findings.List
	for _, name := range names {
		if !f.Has(name) {
			unknown = append(unknown, findings.Configf(doc.Pos{}, "There is no environment %q.", name).WithFix(text.Fix(name, f.all)))
		}
	}
	if len(unknown) > 0 {
		return UnknownError{unknown}
	}
	return nil
}

// VerifySelection returns an error if the cache gave other names than the project has, or selected by a label that the project
// does not state. The project must be loaded.
func (f *Fleet) VerifySelection() error {
	isMislabelled := func(name string) bool {
		env, err := f.Project.Environment(name)
		return err == nil && !f.options.Selector.matches(env.Labels)
	}
	if !slices.Equal(f.all, f.Project.Names()) || f.options.Selector.IsSet() && slices.ContainsFunc(f.Names, isMislabelled) {
		return errors.New("the cache's list of environments and labels is not the project's: delete the cache, or pass --no-cache")
	}
	return nil
}

// Has reports whether the project has an environment, selected or not.
func (f *Fleet) Has(name string) bool {
	_, found := slices.BinarySearch(f.all, name)
	return found
}

// Filter returns a fleet with only those of f's environments that keep accepts.
func (f *Fleet) Filter(keep func(name string) bool) *Fleet {
	filtered := *f
	filtered.Names = slices.DeleteFunc(slices.Clone(f.Names), func(name string) bool { return !keep(name) })
	return &filtered
}

// Whole reports whether no environment was named or selected by label, so that the run is about the whole project or shard.
func (f *Fleet) Whole() bool { return len(f.options.Names) == 0 && !f.options.Selector.IsSet() }

// Keeps reports whether a stored tree should stay: its environment exists, or it is outside this run's selection.
func (f *Fleet) Keeps(name string) bool {
	return f.Has(name) || !f.Whole() || !f.options.Shard.Has(name)
}
