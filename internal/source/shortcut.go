package source

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/yamlio"
)

// A build takes two shortcuts, both by editing the files of manifests on their way to kustomize: it withholds the
// schemas of CRDs, and it marks each object with its origin. When a guard cannot show that the result is the same,
// or kustomize fails, the build starts again without the shortcut.

// shortcuts says which are still open to a build.
type shortcuts struct {
	withhold, mark bool
	// patched lists where JSON patches are known to reach into schemas.
	patched []reach
}

// An attempt is what one run of kustomize was given in place of the files.
type attempt struct {
	// unread counts, for each file that is listed in resources, the listings that kustomize has yet to read.
	unread map[string]int
	// patches holds the files that are listed as patches.
	patches map[string]bool
	// schemas and origins hold what each placeholder, and each mark, stands for.
	schemas map[string]withheld
	origins map[string]*resource.Origin
}

func newAttempt() attempt {
	return attempt{unread: map[string]int{}, patches: map[string]bool{}, schemas: map[string]withheld{}, origins: map[string]*resource.Origin{}}
}

// takeNoShortcut returns errAgain if this attempt has taken one.
func (b *build) takeNoShortcut() error {
	if withheld, marked := b.stopWithholding(), b.stopMarking(); withheld != nil || marked != nil {
		return errAgain
	}
	return nil
}

// planShortcuts takes note of a kustomization, before kustomize reads anything that it names.
func (b *build) planShortcuts(name string, k types.Kustomization) error {
	if b.roles[name] == roleData {
		return b.takeNoShortcut()
	}
	k.FixKustomization()
	for _, written := range slices.Concat(k.Resources, k.Components) {
		listed := path.Join(path.Dir(name), written)
		found, err := b.files.find(listed)
		if err == nil && !found.mode.IsDir() {
			b.attempt.unread[found.name]++
		}
		// Positions name a link, and kustomize asks only for what it leads to.
		if found.name != listed && b.stopMarking() != nil {
			return errAgain
		}
	}
	if (len(k.Generators) > 0 || slices.Contains(k.BuildMetadata, types.OriginAnnotations)) && b.stopMarking() != nil {
		return errAgain
	}
	return b.planSchemas(path.Dir(name), k)
}

// shorten returns a file that is not a kustomization as the shortcuts have it.
func (b *build) shorten(name string, text []byte) ([]byte, error) {
	unread, isResource := b.attempt.unread[name]
	switch {
	case !b.shortcuts.withhold && !b.shortcuts.mark:
		return text, nil
	case !isResource:
		return text, b.guardSchemas(name, text)
	case unread == 0:
		return text, b.takeNoShortcut() // Something else reads it too, and there is no telling which read is which.
	}
	b.attempt.unread[name]--
	documents, err := b.documentsIn(name)
	if err != nil {
		return text, b.takeNoShortcut()
	}
	file := newRewrite(text, documents)
	for i := range documents {
		if b.shortcuts.withhold {
			b.withholdSchemas(file, i)
		}
		if b.shortcuts.mark && !b.markObject(file, i, name) && b.stopMarking() != nil {
			return nil, errAgain
		}
	}
	edited, ok := file.result()
	if !ok {
		return text, b.takeNoShortcut()
	}
	return edited, b.guardSchemasInResources(edited, documents)
}

// readAsListed reports whether each file of resources was read just as often as it was listed.
func (a attempt) readAsListed() bool {
	for _, unread := range a.unread {
		if unread != 0 {
			return false
		}
	}
	return true
}

// A rewrite edits lines of a file, so that all the rest reaches kustomize as it was written.
type rewrite struct {
	text      []byte
	lines     [][]byte
	documents []yamlio.Document
	// want is what the documents should hold after the edits.
	want   []*doc.Node
	edited bool
}

func newRewrite(text []byte, documents []yamlio.Document) *rewrite {
	lines := slices.AppendSeq(make([][]byte, 0, bytes.Count(text, []byte("\n"))+1), bytes.Lines(text))
	r := &rewrite{text: text, lines: lines, documents: documents}
	for _, document := range documents {
		r.want = append(r.want, document.Root)
	}
	return r
}

// line returns the indentation and the content of a line. A line that is not there is blank.
func (r *rewrite) line(number int) (indent int, content []byte) {
	if number < 1 || number > len(r.lines) {
		return 0, nil
	}
	content = bytes.TrimLeft(r.lines[number-1], " ")
	return len(r.lines[number-1]) - len(content), bytes.TrimRight(content, " \r\n")
}

// below returns the indentation of what is nested in a line, or 0 for nothing, and the last line of that.
func (r *rewrite) below(number int) (indent, last int) {
	parent, _ := r.line(number)
	for last = number; last < len(r.lines); last++ {
		switch next, content := r.line(last + 1); {
		case len(content) == 0 || content[0] == '#':
		case next <= parent:
			return indent, last
		case indent == 0:
			indent = next
		}
	}
	return indent, last
}

// replace puts text in place of the lines from first to last. The other lines keep their numbers.
func (r *rewrite) replace(first, last, indent int, text string) {
	clear(r.lines[first-1 : last])
	r.lines[first-1], r.edited = []byte(strings.Repeat(" ", indent)+text+"\n"), true
}

// result returns the edited file, if it reads back as it should. So no edit needs to understand all of YAML.
func (r *rewrite) result() (text []byte, ok bool) {
	if !r.edited {
		return r.text, true
	}
	text = bytes.Join(r.lines, nil)
	got, err := yamlio.Read("", text)
	return text, err == nil && slices.EqualFunc(got, r.want, func(got yamlio.Document, want *doc.Node) bool { return got.Root.Equal(want) })
}

// mentions reports whether a word is in any key or value.
func mentions(n *doc.Node, word string) bool {
	return strings.Contains(n.Str(), word) ||
		slices.ContainsFunc(n.Items(), func(item *doc.Node) bool { return mentions(item, word) }) ||
		slices.ContainsFunc(n.Fields(), func(f doc.Field) bool { return strings.Contains(f.Key, word) || mentions(f.Value, word) })
}
