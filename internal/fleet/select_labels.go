package fleet

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
)

// A Selector chooses environments by their labels. The zero Selector takes all. It is a flag's value.
type Selector struct{ requirements labels.Requirements }

// IsSet reports whether the selector asks for anything.
func (s Selector) IsSet() bool { return len(s.requirements) > 0 }

// Set adds a selector in Kubernetes' syntax to those given before.
func (s *Selector) Set(text string) error {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return fmt.Errorf("write a selector such as tier=prod or 'region in (eu, us),!canary': %w", err)
	}
	// An unset shell variable must not select the whole fleet.
	if len(requirements) == 0 {
		return errors.New("the selector is empty")
	}
	s.requirements = append(s.requirements, requirements...)
	return nil
}

func (s Selector) String() string { return s.requirements.String() }

// Type names the value in help.
func (Selector) Type() string { return "SELECTOR" }

func (s Selector) matches(stated map[string]string) bool {
	return labels.NewSelector().Add(s.requirements...).Matches(labels.Set(stated))
}

// matching keeps an environment whose labels cannot be read, so that its mistake is reported.
func (f *Fleet) matching(selector Selector) (*Fleet, error) {
	if !selector.IsSet() {
		return f, nil
	}
	matched := f.Filter(func(name string) bool {
		stated, known := f.labelsOf(name)
		return !known || selector.matches(stated)
	})
	if len(matched.Names) == 0 {
		return nil, fmt.Errorf("-l %s selects no environment; `sluice list` shows their labels", selector)
	}
	return matched, nil
}

func (f *Fleet) labelsOf(name string) (stated map[string]string, known bool) {
	if f.cache != nil {
		stated, known = f.cache.listing.Labels[name]
		return stated, known
	}
	env, err := f.Project.Environment(name)
	if err != nil {
		return nil, false
	}
	return env.Labels, true
}
