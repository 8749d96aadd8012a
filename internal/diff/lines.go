package diff

import (
	"fmt"
	"strings"

	unified "github.com/rogpeppe/go-internal/diff"

	"sluice.dev/sluice/internal/doc"
)

// lines are a text's, as they are and as they may be shown.
type lines struct{ real, shown []string }

func textDiff(before, after value) []Line {
	end := ""
	if strings.HasSuffix(before.real.Str(), "\n") && strings.HasSuffix(after.real.Str(), "\n") {
		end = "\n" // Otherwise it is part of the change, and shows as an empty line.
	}
	split := func(n *doc.Node) []string { return strings.Split(strings.TrimSuffix(n.Str(), end), "\n") }
	return lineDiff(lines{split(before.real), split(before.shown)}, lines{split(after.real), split(after.shown)})
}

// itemLines has one line for each item of a list.
func itemLines(list value) lines {
	var all lines
	for i, item := range list.real.Items() {
		all.real = append(all.real, item.String())
		all.shown = append(all.shown, list.item(i).shown.String())
	}
	return all
}

func lineDiff(before, after lines) []Line {
	var all []Line
	for _, e := range edits(before.real, after.real) {
		line := Line{Op: e.op}
		switch e.op {
		case Added:
			line.Text = after.shown[e.index]
		case Deleted, Context:
			line.Text = before.shown[e.index]
		}
		all = append(all, line)
	}
	return all
}

// An edit is a [Line] by its index: in the new text if it is added, and otherwise in the old.
type edit struct {
	op    Op
	index int
}

// edits reads the library's unified diff, which takes O(n log n) whatever the input.
func edits(before, after []string) []edit {
	join := func(all []string) []byte {
		if len(all) == 0 {
			return nil
		}
		return []byte(strings.Join(all, "\n") + "\n")
	}
	var all []edit
	var from, to, count int
	_, hunks, _ := strings.Cut(string(unified.Diff("a", join(before), "b", join(after))), "+++ b\n")
	for line := range strings.Lines(hunks) {
		switch op := Op(line[:1]); op {
		case Gap:
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d,", &from, &count, &to) // The library always writes this form.
			from--
			to--
			if len(all) > 0 {
				all = append(all, edit{op: Gap})
			}
		case Added:
			all = append(all, edit{op, to})
			to++
		case Deleted:
			all = append(all, edit{op, from})
			from++
		case Context:
			all = append(all, edit{op, from})
			from++
			to++
		}
	}
	return all
}
