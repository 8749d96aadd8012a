package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/report"
)

func fleetOf(size int, changes func(i int) []diff.Change) *diff.Report {
	r := &diff.Report{Base: "golden"}
	for i := range size {
		r.Environments = append(r.Environments, diff.Environment{Name: fmt.Sprintf("e%02d", i), Status: diff.Changed, Changes: changes(i)})
	}
	return r
}

func named(action diff.Action, impact diff.Impact, name string) diff.Change {
	return diff.Change{Bundle: "app", Object: findings.Object{Kind: "Route", Name: name}, Action: action, Impact: impact}
}

func TestManyValuesOfOneFieldAreCounted(t *testing.T) {
	own := func(i int) []diff.Change { return []diff.Change{changeOf("c", fmt.Sprint("host-", i))} }
	r := fleetOf(50, own)
	for _, text := range []string{report.Palette{}.Diff(r), report.Markdown(r)} {
		assert.Equal(t, 3, strings.Count(text, "+ host-"))
		assert.Contains(t, text, "47 environments, all but ")
		assert.Contains(t, text, "47 more variants")
	}
	assert.Equal(t, 5, strings.Count(report.Palette{}.Diff(fleetOf(5, own)), "+ host-"))
}

func TestObjectsThatDifferInNameAreCountedButNoLossIs(t *testing.T) {
	text := report.Palette{}.Diff(fleetOf(50, func(i int) []diff.Change {
		return []diff.Change{
			named(diff.Add, diff.None, fmt.Sprint("new-", i)), named(diff.Remove, diff.None, fmt.Sprint("gone-", i)),
			named(diff.Remove, diff.DataLoss, fmt.Sprint("old-", i)),
		}
	}))
	assert.Equal(t, 3, strings.Count(text, "new-"))
	assert.Contains(t, text, "add app › Route\n  in 47 environments")
	assert.Equal(t, 3, strings.Count(text, "gone-"))
	assert.Equal(t, 50, strings.Count(text, "old-"))
}

func TestNewRightsAreNeverCountedAway(t *testing.T) {
	text := report.Palette{}.Diff(fleetOf(50, func(i int) []diff.Change {
		change := named(diff.Add, diff.None, "r")
		change.Highlights = []diff.Highlight{{Concern: diff.RBAC, Text: fmt.Sprint("grants role-", i)}}
		return []diff.Change{change}
	}))
	assert.Equal(t, 50, strings.Count(text, "grants role-"))
}

func TestARenamedBundleIsOneEntry(t *testing.T) {
	text := report.Palette{}.Diff(fleetOf(1, func(int) []diff.Change {
		changes := []diff.Change{named(diff.Modify, diff.None, "a"), named(diff.Modify, diff.None, "b")}
		changes[0].MovedFrom, changes[1].MovedFrom = "old", "old"
		return changes
	}))
	assert.Equal(t, "change app › 2 objects\n  They move here from the bundle old.\n  in e00\n        Route a\n        Route b\n\n", text)
}
