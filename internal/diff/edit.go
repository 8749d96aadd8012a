package diff

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

const (
	// maxEdits bounds the bytes of the edits that a [Comparer] keeps. Their values do not count, as the report holds those anyway.
	maxEdits = 16 << 20
	// fieldBytes is about the size of a field with its path, and of an edit without its fields.
	fieldBytes = 600
)

// An objectEdit is how two versions of an object differ, before its environment gives that an impact. Nobody changes it.
type objectEdit struct {
	fields []Field
	// content and highlights are those of an added object.
	content    *doc.Node
	highlights []Highlight
}

// An editKey is all that an [objectEdit] depends on.
type editKey struct {
	id            objects.ID
	before, after digest
	// context sums up what the environment adds: where the pod template is, and the credentials that the object holds.
	context digest
}

// An editMemo holds the edits that environments share. Its zero value is ready.
type editMemo struct {
	once  sync.Once
	edits *memo.Bounded[editKey, objectEdit]
}

func (m *editMemo) get(key editKey, work func() objectEdit) objectEdit {
	m.once.Do(func() { m.edits = memo.NewBounded[editKey, objectEdit](maxEdits) })
	return m.edits.Get(key, func() (objectEdit, int) {
		made := work()
		return made, fieldBytes * (1 + len(made.fields))
	})
}

// editOf compares an object's versions about once for all the environments that have them. Before is zero for an added object.
func (c *comparison) editOf(before, after stored) objectEdit {
	var from *doc.Node
	to := after.Root
	if before.Object != nil {
		from = before.Root
	}
	// A chart's new version often changes only the labels of a CRD, and redacting its schemas is slow.
	if _, isCRD := after.DefinedKind(); isCRD && from != nil && from.Get("spec").Equal(to.Get("spec")) {
		from = from.Without("spec")
		to = to.Without("spec")
	}
	work := func() objectEdit {
		if from == nil {
			return c.addition(to)
		}
		return c.modification(after.Object, from, to)
	}
	if after.sum == (digest{}) {
		return work()
	}
	template, hasTemplate := after.TemplatePath()
	context := sha256.Sum256(fmt.Appendf(nil, "%t %q %q", hasTemplate, template, c.redactor.KnownIn(from, to)))
	return c.edits.get(editKey{identity(after.Object), before.sum, after.sum, context}, work)
}

func (c *comparison) addition(root *doc.Node) objectEdit {
	shown := &objects.Object{Root: c.redactor.Object(root)}
	added := objectEdit{content: c.shared(Field{After: shown.Root}).After}
	for _, found := range highlights(&objects.Object{}, shown) {
		added.highlights = append(added.highlights, found.Highlight)
	}
	return added
}

func (c *comparison) modification(o *objects.Object, before, after *doc.Node) objectEdit {
	if before.Equal(after) {
		return objectEdit{}
	}
	shownBefore := &objects.Object{Root: c.redactor.Object(before)}
	shownAfter := &objects.Object{Root: c.redactor.Object(after)}
	walk := walker{object: o}
	walk.compare(nil, value{before, shownBefore.Root}, value{after, shownAfter.Root})
	if len(walk.fields) == 0 {
		return objectEdit{}
	}
	for _, found := range highlights(shownBefore, shownAfter) {
		field := &walk.fields[max(0, slices.IndexFunc(walk.fields, func(f Field) bool { return overlap(f.path, found.path) }))]
		field.highlights = append(field.highlights, found.Highlight)
	}
	for i, field := range walk.fields {
		walk.fields[i] = c.shared(field)
	}
	return objectEdit{fields: walk.fields}
}
