package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/tree"
)

func (a *app) printTargets() {
	width := 0
	for _, target := range a.document.Targets {
		width = max(width, len(target.Environment))
	}
	for _, target := range a.document.Targets {
		a.printf("%-9s  %-*s  %-19.19s  %s%s\n", target.Status, width, report.Printable(target.Environment),
			cmp.Or(target.Digest, target.Commit[:min(12, len(target.Commit))]), report.Printable(target.Location.String()), countChanges(target.Files))
		if target.Status == publish.Changed {
			for _, file := range target.Files {
				a.printf("  %-7s  %s\n", file.Status, report.Printable(file.Path))
			}
		}
	}
}

func countChanges(files []publish.FileChange) string {
	if len(files) == 0 {
		return ""
	}
	counts := map[tree.Status]int{}
	for _, file := range files {
		counts[file.Status]++
	}
	return fmt.Sprintf("  (files: %d added, %d changed, %d removed)", counts[tree.Added], counts[tree.Changed], counts[tree.Removed])
}

func (a *app) printNotes() {
	for _, note := range a.document.Notes {
		a.notef("note: %s: %s", note.Environment, note.Message)
		for _, command := range note.Commands {
			a.notef("  %s", command)
		}
	}
}

// printHoldings says which tree each target has, for an environment that did not reach them all.
func (a *app) printHoldings(release publish.Release, results []publish.Result) {
	if !slices.ContainsFunc(results, func(r publish.Result) bool { return r.Status == publish.Failed || r.Status == publish.Refused }) {
		return
	}
	var parts []string
	for _, result := range results {
		holds := "could not be read or has no tree"
		switch {
		case result.Status == publish.Published || result.Status == publish.Unchanged:
			holds = fmt.Sprintf("holds the new tree %.19s", release.Tree.Digest)
		case result.Previous != "":
			holds = fmt.Sprintf("held the tree %.19s when last read", result.Previous)
		}
		parts = append(parts, result.Location.String()+" "+holds)
	}
	a.notef("%s: %s.", release.Tree.Environment, strings.Join(parts, "; "))
}
