package page

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/text"
)

// A scope is the environments that something applies to.
type scope struct {
	Label string
	// In holds their numbers as ranges, such as "0-3,7". They are numbered in the order of the matrix.
	In string
	// ID and Names are set if Label does not say which they are.
	ID    string
	Names []string
}

// scopes describes sets of environments, and lists each large one once.
type scopes struct {
	names   []string
	numbers map[string]int
	known   map[string]*scope
	listed  []*scope
}

func newScopes(m *matrix) *scopes {
	s := &scopes{numbers: map[string]int{}, known: map[string]*scope{}}
	for _, r := range m.Rows {
		for _, name := range r.Environments {
			s.numbers[name] = len(s.names)
			s.names = append(s.names, name)
		}
		r.In = s.ranges(r.Environments)
	}
	return s
}

func (s *scopes) of(names []string) *scope {
	const maxNamed = 3
	key := strings.Join(names, " ")
	if known := s.known[key]; known != nil {
		return known
	}
	made := &scope{In: s.ranges(names)}
	switch missing := len(s.names) - len(names); {
	case missing == 0 && len(names) > 1:
		made.Label = "all " + text.Count(len(names), "environment")
	case len(names) <= maxNamed:
		made.Label = strings.Join(names, ", ")
	case missing < maxNamed:
		sorted := slices.Sorted(slices.Values(names))
		others := slices.DeleteFunc(slices.Clone(s.names), func(name string) bool {
			_, found := slices.BinarySearch(sorted, name)
			return found
		})
		made.Label = "all but " + strings.Join(others, ", ")
	default:
		s.listed = append(s.listed, made)
		made.Label = fmt.Sprintf("%s (set %d)", text.Count(len(names), "environment"), len(s.listed))
		made.ID = fmt.Sprint("set-", len(s.listed))
		made.Names = names
	}
	s.known[key] = made
	return made
}

func (s *scopes) ranges(names []string) string {
	var numbers []int
	for _, name := range names {
		if n, known := s.numbers[name]; known {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	var ranges []string
	for len(numbers) > 0 {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		text := fmt.Sprint(numbers[0])
		if run > 1 {
			text += fmt.Sprint("-", numbers[run-1])
		}
		ranges = append(ranges, text)
		numbers = numbers[run:]
	}
	return strings.Join(ranges, ",")
}
