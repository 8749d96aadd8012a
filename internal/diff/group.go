package diff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/yamlio"
)

// A Group is a change, or some of its fields, that is the same in each of its environments. Change.Environment is empty.
type Group struct {
	Change
	Environments []string
	// Versions holds what an added object is in those environments, the commonest first. Change.Content is nil.
	Versions []Version
}

// A Version is the content that an added object has in some environments.
type Version struct {
	Content      *doc.Node
	Environments []string
}

// From returns a line diff from another version's YAML to v's.
func (v Version) From(other Version) []Line {
	yaml := func(n *doc.Node) value {
		text := doc.String(string(yamlio.Append(nil, n)))
		return value{text, text}
	}
	return textDiff(yaml(other.Content), yaml(v.Content))
}

// Groups tells each change once, worst first. Where environments share only some of an object's changed fields,
// those form one group and the rest others, each with the impact of its own fields.
func (r *Report) Groups() []Group {
	parts := r.parts()
	groups := parts[:0] // There may be one for each object of the fleet, so they are joined in place.
	index := map[string]int{}
	for _, part := range parts {
		slices.SortStableFunc(part.Versions, func(a, b Version) int { return len(b.Environments) - len(a.Environments) })
		key := part.subject() + strings.Join(part.Environments, " ")
		if i, seen := index[key]; seen {
			groups[i].absorb(part.Change)
		} else {
			index[key] = len(groups)
			groups = append(groups, part)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(b.Impact.Rank()-a.Impact.Rank(), b.alarm()-a.alarm(), strings.Compare(a.Bundle, b.Bundle),
			strings.Compare(string(a.Action), string(b.Action)), a.id().Compare(b.id()), len(b.Environments)-len(a.Environments))
	})
	return groups
}

// parts splits the changes into single fields, and finds the environments of each.
func (r *Report) parts() []Group {
	var parts []Group
	index := map[digest]int{}
	// A Comparer keeps one copy of equal contents.
	type version struct {
		part    int
		content *doc.Node
	}
	versions := map[version]int{}
	for _, env := range r.Environments {
		for _, change := range env.Changes {
			for _, part := range change.split() {
				key := part.fingerprint()
				i, seen := index[key]
				if !seen {
					i = len(parts)
					index[key] = i
					parts = append(parts, Group{Change: part})
				}
				group := &parts[i]
				group.Environments = append(group.Environments, env.Name)
				if change.Content == nil {
					continue
				}
				j, seen := versions[version{i, change.Content}]
				if !seen {
					j = len(group.Versions)
					versions[version{i, change.Content}] = j
					group.Versions = append(group.Versions, Version{Content: change.Content})
				}
				group.Versions[j].Environments = append(group.Versions[j].Environments, env.Name)
			}
		}
	}
	return parts
}

func (c Change) split() []Change {
	c.Environment = ""
	c.Content = nil
	if len(c.Fields) == 0 {
		return []Change{c}
	}
	parts := make([]Change, len(c.Fields))
	for i, field := range c.Fields {
		parts[i] = c.only(field)
	}
	return parts
}

// only narrows c to one field.
func (c Change) only(field Field) Change {
	c.Fields = []Field{field}
	c.Impact = field.Impact
	c.Reason = field.reason
	c.Highlights = slices.Clip(field.highlights) // Environments share them, and absorb appends.
	return c
}

// absorb adds another part of the same object's change. The reasons kept are those for the worst impact.
func (c *Change) absorb(part Change) {
	switch {
	case part.Impact.Rank() > c.Impact.Rank():
		c.Impact = part.Impact
		c.Reason = part.Reason
	case part.Impact == c.Impact && !strings.Contains(c.Reason, part.Reason):
		c.Reason = strings.TrimSpace(c.Reason + " " + part.Reason)
	}
	c.Fields = append(c.Fields, part.Fields...)
	c.Highlights = append(c.Highlights, part.Highlights...) // Each belongs to one field, so none comes twice.
}

func (c Change) subject() string {
	return fmt.Sprintf("%q", []string{c.Bundle, c.MovedFrom, c.Object.APIVersion, c.Object.String(), string(c.Action)})
}

// fingerprint is equal for changes that a reviewer need read only once. It leaves out the lines around a changed one.
func (c Change) fingerprint() digest {
	key := fmt.Appendf(nil, "%s %s %q %q", c.subject(), c.Impact, c.Reason, c.Highlights)
	for _, field := range c.Fields {
		key = fmt.Appendf(key, "%q", field.Path)
		if field.Lines == nil {
			key = fmt.Appendf(key, "%s %s", field.Before, field.After)
		}
		for _, line := range field.Lines {
			if line.Op == Added || line.Op == Deleted {
				key = fmt.Appendf(key, "%q", line)
			}
		}
	}
	return sha256.Sum256(key)
}

// alarm orders changes of equal impact: new rights first, then removals.
func (c Change) alarm() int {
	switch {
	case slices.ContainsFunc(c.Highlights, func(h Highlight) bool { return h.Concern != Image }):
		return 2
	case c.Action == Remove:
		return 1
	}
	return 0
}
