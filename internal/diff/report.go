package diff

import (
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/gitops"
	"sluice.dev/sluice/internal/tree"
)

// A Report is a whole comparison.
type Report struct {
	// Base names what was compared with, as the user would.
	Base string
	// Environments is sorted by name, and includes those that did not change.
	Environments []Environment
	// Findings holds those of every environment.
	Findings findings.List
	// Full asks that each object's change is told by itself, with every field.
	Full bool
}

// A Status says how an environment compares as a whole.
type Status string

// The statuses. A Failed environment did not render, so it could not be compared.
const (
	Unchanged Status = "unchanged"
	Changed   Status = "changed"
	New       Status = "new"
	Removed   Status = "removed"
	Failed    Status = "failed"
)

// An Environment is one environment's part of a report. Its JSON form is public.
type Environment struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Bundles names the instances in the order to apply them. A change may also be in one that has gone, _namespaces or _sync.
	Bundles []string      `json:"-"`
	Edges   []gitops.Edge `json:"-"`
	Changes []Change      `json:"-"`
	// Notes tells, in whole sentences, what changed that is no object, such as the order of bundles.
	Notes []string `json:"notes,omitempty"`
	// Files lists those whose bytes differ, which they may in an Unchanged environment too.
	Files []File `json:"-"`
}

// A File is one that two trees do not share. Its JSON form is public.
type File struct {
	Environment string      `json:"environment"`
	Path        string      `json:"path"`
	Status      tree.Status `json:"status"`
	// Reason is a clause. It is set only where no change or note accounts for the difference.
	Reason string `json:"reason,omitempty"`
}

// Changes returns every environment's changes. It is never nil.
func (r *Report) Changes() []Change {
	all := []Change{}
	for _, env := range r.Environments {
		all = append(all, env.Changes...)
	}
	return all
}

// Objects returns each changed object once, with its worst impact in any environment and a highlight of each concern.
// It is what summaries count.
func (r *Report) Objects() []Change {
	var all []Change
	index := map[string]int{}
	for _, env := range r.Environments {
		for _, change := range env.Changes {
			key := change.Bundle + " " + change.Object.APIVersion + " " + change.Object.String()
			i, seen := index[key]
			if !seen {
				i = len(all)
				index[key] = i
				all = append(all, Change{Bundle: change.Bundle, Object: change.Object, Impact: None})
			}
			if change.Impact.Rank() > all[i].Impact.Rank() {
				all[i].Impact = change.Impact
			}
			for _, highlight := range change.Highlights {
				if !slices.ContainsFunc(all[i].Highlights, func(h Highlight) bool { return h.Concern == highlight.Concern }) {
					all[i].Highlights = append(all[i].Highlights, highlight)
				}
			}
		}
	}
	return all
}

// Named returns the names of the environments that have a status.
func (r *Report) Named(status Status) []string {
	var names []string
	for _, env := range r.Environments {
		if env.Status == status {
			names = append(names, env.Name)
		}
	}
	return names
}

// Differs reports whether any environment is changed, new or removed.
func (r *Report) Differs() bool {
	return len(r.Named(Unchanged))+len(r.Named(Failed)) < len(r.Environments)
}

// A Note is something that changed in some environments, and is no object.
type Note struct {
	Environments []string
	Text         string
}

// Notes returns the environments' notes, each once.
func (r *Report) Notes() []Note {
	var notes []Note
	index := map[string]int{}
	for _, env := range r.Environments {
		for _, text := range env.Notes {
			i, seen := index[text]
			if !seen {
				i = len(notes)
				index[text] = i
				notes = append(notes, Note{Text: text})
			}
			notes[i].Environments = append(notes[i].Environments, env.Name)
		}
	}
	return notes
}
