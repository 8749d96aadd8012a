package functions

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/transform"
)

var labelsFunction = transform.Descriptor{Kind: "Labels", Decode: transform.Decode[labeler]}

// labeler sets labels on objects and, if asked, on their pod templates. It never touches a selector.
type labeler struct {
	Labels    map[string]string `json:"labels" doc:"required"`
	Templates bool              `json:"templates"`
	Pos       doc.Pos

	fields []doc.Field
}

func (l *labeler) Validate() error {
	if len(l.Labels) == 0 {
		return transform.Invalid("labels", "spec.labels is empty.", "add a label, or remove the function")
	}
	for _, key := range slices.Sorted(maps.Keys(l.Labels)) {
		field := doc.Path{}.Key("labels", key).String()
		if len(content.IsLabelKey(key)) > 0 {
			return transform.Invalid(field, fmt.Sprintf("The API server refuses the label key %q.", key),
				"use up to 63 letters, digits, -, _ and ., with a letter or digit at each end, after an optional prefix such as example.com/")
		}
		if len(content.IsLabelValue(l.Labels[key])) > 0 {
			return transform.Invalid(field, fmt.Sprintf("The API server refuses the value of the label %q.", key),
				"use up to 63 letters, digits, -, _ and ., with a letter or digit at each end")
		}
		l.fields = append(l.fields, doc.F(key, doc.String(l.Labels[key]).At(l.Pos)))
	}
	return nil
}

func (l *labeler) Apply(set *transform.Set) error {
	if err := l.keepsSelectors(set.Objects); err != nil {
		return err
	}
	// The objects that had no labels share one node, which is then checked once.
	bare := l.label(nil).Get("metadata", "labels")
	for _, o := range set.Objects {
		if o.Get("metadata", "labels") == nil {
			o.Root = o.Root.Set(bare, "metadata", "labels")
		} else {
			o.Root = l.label(o.Root)
		}
		if l.Templates {
			o.UpdateTemplate(l.label)
		}
		if l.Templates && o.Is("batch", "CronJob") {
			o.Root = o.Root.Update(l.label, "spec", "jobTemplate")
		}
	}
	return nil
}

func (l *labeler) label(n *doc.Node) *doc.Node {
	labels := n.Get("metadata", "labels")
	for _, field := range l.fields {
		labels = labels.Set(field.Value, field.Key)
	}
	return n.Set(labels, "metadata", "labels")
}

// keepsSelectors refuses labels that would take pods away from a selector that has them now.
func (l *labeler) keepsSelectors(all []*objects.Object) error {
	var selectors podSelectors
	for _, o := range all {
		if !l.Templates && !o.Is("", "Pod") || o.Template() == nil {
			continue
		}
		before, after := o.Template().Get("metadata", "labels"), l.label(o.Template()).Get("metadata", "labels")
		for _, field := range l.fields {
			if before.Get(field.Key).Equal(field.Value) {
				continue
			}
			if selectors == nil {
				selectors = indexPodSelectors(all)
			}
			if owner := selectors.losing(o.Namespace(), field.Key, before, after); owner != nil {
				finding := findings.Configf(l.Pos, "Setting the label %q on these pods would take them out of the selector of %s.", field.Key, owner.Blame()).
					WithFix("use another key, or leave the pods' labels alone")
				finding.Bundle = o.Bundle
				finding.Object = o.Blame()
				return finding
			}
		}
	}
	return nil
}
