package functions

import (
	"errors"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/transform"
)

var patchFunction = transform.Descriptor{Kind: "Patch", Decode: transform.Decode[patch]}

// patch edits objects by a strategic merge, or by JSON Patch operations.
type patch struct {
	Target     *doc.Node        `json:"target" doc:"required"`
	Within     *doc.Node        `json:"within"`
	Merge      *doc.Node        `json:"merge"`
	Operations []patchOperation `json:"operations"`

	target target
	within []string
}

func (p *patch) Validate() (err error) {
	p.target, err = parseTarget(p.Target)
	if err != nil {
		return err
	}
	switch {
	case p.Merge.IsSet() && len(p.Operations) > 0:
		return transform.Invalid("operations", "A Patch has both spec.merge and spec.operations.", "make it two Patch functions, in the order that you mean")
	case p.Merge.IsSet() && p.Merge.Kind() != doc.MapKind:
		return transform.Invalid("merge", "spec.merge must be a map, not "+p.Merge.Kind().String()+".", "write the fields to change, in the object's own shape")
	case p.Merge.Len() == 0 && len(p.Operations) == 0:
		return transform.Invalid("", "This Patch changes nothing.", "add spec.merge or spec.operations")
	case p.Merge.Get(patchDirective).Str() == "delete":
		return transform.Invalid("merge", "A Patch cannot delete a whole object.", "use the Remove function")
	}
	if p.Within.IsSet() {
		if p.Within.Str() == "" {
			return transform.Invalid("within", "spec.within must be a JSON pointer to a string.", "write a path such as /data/config.yaml")
		}
		p.within, err = splitPointer("within", p.Within.Str())
		if err != nil {
			return err
		}
	}
	for i := range p.Operations {
		if err := p.Operations[i].parse(fmt.Sprintf("operations[%d]", i)); err != nil {
			return err
		}
	}
	return validateDirectives(p.Merge)
}

func (p *patch) Apply(set *transform.Set) error {
	if err := p.onlyEncrypted(set); err != nil {
		return err
	}
	picked, err := p.target.find(set.Objects)
	if err != nil {
		return err
	}
	roots := make([]*doc.Node, len(picked))
	merge := strategicMerge{embedded: p.Within.IsSet(), deleted: map[*doc.Node]bool{}}
	for i, o := range picked {
		roots[i], err = p.patched(o, &merge)
		if err != nil {
			if finding, ok := errors.AsType[findings.Finding](err); ok {
				finding.Bundle = o.Bundle
				finding.Object = o.Blame()
				finding.Sensitive = o.Is("", "Secret")
				return finding
			}
			return err
		}
	}
	for i, o := range picked {
		o.Root = roots[i]
	}
	set.Findings = append(set.Findings, merge.idleDeletions()...)
	return nil
}

func (p *patch) patched(o *objects.Object, merge *strategicMerge) (root *doc.Node, err error) {
	merge.object = o
	if p.Within.IsSet() {
		return p.editWithin(o.Root, merge)
	}
	root, err = p.edit(o.Root, merge)
	if err != nil {
		return nil, err
	}
	if _, err := objects.New(root); err != nil && o.Name() != "" {
		return nil, findings.Configf(p.Target.Pos(), "The patch leaves this object without its apiVersion, kind or name.").
			WithFix("keep those three, or use the Remove function")
	}
	return root, nil
}

// edit applies the merge or the operations to a document.
func (p *patch) edit(root *doc.Node, merge *strategicMerge) (_ *doc.Node, err error) {
	if p.Merge.IsSet() {
		root, err = merge.value(root, p.Merge, nil)
		if err != nil {
			return nil, err
		}
	}
	for _, operation := range p.Operations {
		root, err = operation.apply(root)
		if err != nil {
			return nil, err
		}
	}
	return root, nil
}

// onlyEncrypted refuses a patch whose target matches nothing that it could change.
func (p *patch) onlyEncrypted(set *transform.Set) error {
	i := slices.IndexFunc(set.Encrypted, p.target.selector.matches)
	if i < 0 || slices.ContainsFunc(set.Objects, p.target.selector.matches) {
		return nil
	}
	return findings.Configf(p.Target.Pos(), "%s is encrypted with SOPS, so no function can change it.", set.Encrypted[i].Blame()).
		WithFix("make the change with `sops edit`, and remove this Patch")
}
