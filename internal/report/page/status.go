package page

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/rollout"
	"sluice.dev/sluice/internal/text"
)

var (
	//go:embed status.html
	statusLayout string
	//go:embed status.css
	statusStyle string
	//go:embed status.js
	statusScript string
)

// maxUnfolded is the most targets that a group shows before the reader opens it.
const maxUnfolded = 8

// A statusView is all that the status template shows.
type statusView struct {
	frame
	Headline string
	// Noun is "environment", unless one has several targets.
	Noun     string
	Read     time.Time
	Tally    []stateCount
	Releases []*release
	Waves    []*wave
}

type stateCount struct {
	State rollout.State
	Count int
}

// A release is what some targets hold. One with no Letter stands for those that hold nothing, or could not be read.
type release struct {
	Letter, Name string
	// Since is when it reached the first of the targets that still hold it.
	Since time.Time
	// Shares has one for each wave.
	Shares []share
}

// A share says how many of a wave's targets hold a release.
type share struct{ Count, Of int }

type wave struct {
	Number, Count int
	After         string
	Holdings      []*holding
}

// A holding is the targets of one wave that hold one release.
type holding struct {
	Release *release
	Count   int
	Groups  []*stateGroup
}

// A stateGroup is the targets of a holding that are in one state for one reason.
type stateGroup struct {
	State   rollout.State
	Reason  string
	Members []member
}

// Folded reports whether the group is too long to show at first.
func (g *stateGroup) Folded() bool { return len(g.Members) > maxUnfolded }

type member struct {
	Name  string
	Since time.Time
	// Edited is set if the state does not say so itself.
	Edited bool
	// Details has the location, the digest and the labels, a line each.
	Details string
}

// states lists the states in the order that they deserve attention.
func states() []rollout.State {
	return []rollout.State{rollout.Failed, rollout.Held, rollout.Edited, rollout.Proposed, rollout.Behind, rollout.Waiting, rollout.Current}
}

// stateClass gives each state a colour and a shape, most of them those of the diff's levels.
func stateClass(state rollout.State) string {
	return map[rollout.State]string{
		rollout.Failed: "error", rollout.Held: "data-loss", rollout.Edited: "warning", rollout.Proposed: "notable",
		rollout.Behind: "restart", rollout.Waiting: "none", rollout.Current: "current",
	}[state]
}

// WriteStatus writes the fleet by wave, as its targets stood when they were read.
func WriteStatus(w io.Writer, targets []rollout.Target, read time.Time) error {
	v := statusView{frame: newFrame("status", style+statusStyle, statusScript), Noun: "environment", Read: read}
	perEnvironment := map[string]int{}
	for _, target := range targets {
		perEnvironment[target.Environment]++
	}
	if len(perEnvironment) < len(targets) {
		v.Noun = "target"
	}
	for _, state := range states() {
		if n := len(where(targets, func(t rollout.Target) bool { return t.State == state })); n > 0 {
			v.Tally = append(v.Tally, stateCount{state, n})
		}
	}
	v.Headline = statusHeadline(v.Tally, len(targets), v.Noun)

	byRelease := newestFirst(report.GroupBy(targets, releaseKey))
	for i, holders := range byRelease {
		v.Releases = append(v.Releases, newRelease(i, holders))
	}
	byWave := report.GroupBy(targets, func(t rollout.Target) int { return t.Wave })
	slices.SortFunc(byWave, func(a, b []rollout.Target) int { return cmp.Compare(a[0].Wave, b[0].Wave) })
	for _, inWave := range byWave {
		next := newWave(inWave)
		for i, r := range v.Releases {
			holders := where(byRelease[i], func(t rollout.Target) bool { return t.Wave == next.Number })
			r.Shares = append(r.Shares, share{len(holders), len(inWave)})
			if len(holders) > 0 {
				next.Holdings = append(next.Holdings, &holding{r, len(holders), newStateGroups(holders, perEnvironment)})
			}
		}
		v.Waves = append(v.Waves, next)
	}
	return execute(w, statusLayout, v)
}

func statusHeadline(tally []stateCount, all int, noun string) string {
	if all == 0 {
		return "There are no environments"
	}
	current := 0
	if last := tally[len(tally)-1]; last.State == rollout.Current {
		current = last.Count
	}
	verb := "are"
	if current == 1 || all == 1 {
		verb = "is"
	}
	if current == all {
		return fmt.Sprintf("%s %s current", text.Count(all, noun), verb)
	}
	return fmt.Sprintf("%s of %s %s current", text.Number(current), text.Count(all, noun), verb)
}

// releaseKey is equal for the targets that hold one release.
func releaseKey(t rollout.Target) string {
	if t.Digest == "" {
		return releaseName(t)
	}
	return cmp.Or(t.Release, t.Digest)
}

func releaseName(t rollout.Target) string {
	switch {
	case t.Digest == "" && t.State == rollout.Failed:
		return "not read"
	case t.Digest == "":
		return "nothing yet"
	case t.Revision == "":
		return fmt.Sprintf("%.19s", t.Digest)
	case t.Dirty:
		return rollout.ShortRevision(t.Revision) + "+dirty"
	}
	return rollout.ShortRevision(t.Revision)
}

// newestFirst orders releases by their first arrival, with the targets that hold none at the end.
// A rollback brings an old release late, so its time does not count.
func newestFirst(byRelease [][]rollout.Target) [][]rollout.Target {
	slices.SortStableFunc(byRelease, func(a, b []rollout.Target) int {
		if holdsNone := a[0].Digest == ""; holdsNone != (b[0].Digest == "") {
			return cmp.Compare(b[0].Digest, a[0].Digest)
		}
		return firstArrival(where(b, isForward)).Compare(firstArrival(where(a, isForward)))
	})
	return byRelease
}

func isForward(t rollout.Target) bool { return !t.Via.GoesBack() }

func firstArrival(holders []rollout.Target) (first time.Time) {
	for _, t := range holders {
		if !t.Since.IsZero() && (first.IsZero() || t.Since.Before(first)) {
			first = t.Since
		}
	}
	return first
}

func newRelease(index int, holders []rollout.Target) *release {
	r := &release{Name: releaseName(holders[0]), Since: firstArrival(holders)}
	if holders[0].Digest != "" {
		r.Letter = letters(index)
	}
	return r
}

// letters counts as a spreadsheet's columns do. Two commits' digits are hard to tell apart at a glance.
func letters(index int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	last := string(alphabet[index%len(alphabet)])
	if index < len(alphabet) {
		return last
	}
	return letters(index/len(alphabet)-1) + last
}

func newWave(targets []rollout.Target) *wave {
	var after []string
	for _, t := range targets {
		after = append(after, t.After...)
	}
	slices.Sort(after)
	w := &wave{Number: targets[0].Wave, Count: len(targets)}
	if len(after) > 0 {
		w.After = text.Names(slices.Compact(after))
	}
	return w
}

func newStateGroups(targets []rollout.Target, perEnvironment map[string]int) (groups []*stateGroup) {
	for _, same := range report.GroupBy(targets, func(t rollout.Target) [2]string { return [2]string{string(t.State), t.Reason} }) {
		group := &stateGroup{State: same[0].State, Reason: same[0].Reason}
		for _, t := range same {
			group.Members = append(group.Members, newMember(t, perEnvironment[t.Environment] > 1))
		}
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b *stateGroup) int { return slices.Index(states(), a.State) - slices.Index(states(), b.State) })
	return groups
}

func newMember(t rollout.Target, hasSiblings bool) member {
	m := member{Name: t.Environment, Since: t.Since, Edited: t.Edited && t.State != rollout.Edited}
	if hasSiblings {
		m.Name += fmt.Sprintf(" (%s)", t.Location.Kind())
	}
	details := []string{t.Location.String(), fmt.Sprintf("%.19s", t.Digest)}
	for _, key := range slices.Sorted(maps.Keys(t.Labels)) {
		details = append(details, key+"="+t.Labels[key])
	}
	m.Details = strings.Join(slices.DeleteFunc(details, func(line string) bool { return line == "" }), "\n")
	return m
}

func where(targets []rollout.Target, keep func(rollout.Target) bool) []rollout.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t rollout.Target) bool { return !keep(t) })
}
