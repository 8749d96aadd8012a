package diff

import "sluice.dev/sluice/internal/doc"

// Saved holds changes in a form that JSON keeps whole, where their public form leaves things out.
type Saved []savedChange

type savedChange struct {
	Change  Change
	Fields  []savedField
	Content savedNode
}

type savedField struct {
	Field         Field
	Before, After savedNode
	Path          doc.Path
	Reason        string
	Highlights    []Highlight
}

// A savedNode is a node's JSON. It is empty for an absent one, which differs from null.
type savedNode string

func saveNode(n *doc.Node) savedNode {
	if n == nil {
		return ""
	}
	return savedNode(n.String())
}

// Save returns changes for [Comparer.Restore].
func Save(changes []Change) Saved {
	var all Saved
	for _, change := range changes {
		saved := savedChange{Change: change, Content: saveNode(change.Content)}
		saved.Change.Content = nil
		saved.Change.Fields = nil
		for _, field := range change.Fields {
			one := savedField{Field: field, Before: saveNode(field.Before), After: saveNode(field.After), Path: field.path, Reason: field.reason, Highlights: field.highlights}
			one.Field.Before = nil
			one.Field.After = nil
			saved.Fields = append(saved.Fields, one)
		}
		all = append(all, saved)
	}
	return all
}

// Restore is the reverse of [Save]. The changes share their values with the others that c gives.
func (c *Comparer) Restore(all Saved) ([]Change, error) {
	var changes []Change
	for _, saved := range all {
		change := saved.Change
		added, err := c.restore(savedField{After: saved.Content})
		if err != nil {
			return nil, err
		}
		change.Content = added.After
		change.Fields = make([]Field, len(saved.Fields))
		for i, field := range saved.Fields {
			change.Fields[i], err = c.restore(field)
			if err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *Comparer) restore(saved savedField) (field Field, err error) {
	field = saved.Field
	field.path = saved.Path
	field.reason = saved.Reason
	field.highlights = saved.Highlights
	field.Before, err = saved.Before.node()
	if err != nil {
		return Field{}, err
	}
	field.After, err = saved.After.node()
	return c.shared(field), err
}

func (s savedNode) node() (*doc.Node, error) {
	if s == "" {
		return nil, nil
	}
	n := new(doc.Node)
	return n, n.UnmarshalJSON([]byte(s))
}
