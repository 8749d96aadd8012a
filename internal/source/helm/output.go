package helm

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
)

// An output turns what templates print into objects.
type output struct {
	hooks string
	// installed says that an agent installs the chart, and runs its hooks.
	installed bool
	names     objects.HookNames
	objects   []*objects.Object
	found     findings.List
	// dropped holds the install and upgrade hooks that `hooks: "drop"` leaves out.
	dropped []*objects.Object
	// size estimates the memory of all that was added.
	size int
}

// addCRDs adds the objects of a file in crds/.
func (out *output) addCRDs(read crdFile) {
	for _, o := range read.objects {
		out.objects = append(out.objects, o.Clone())
	}
	out.found = append(out.found, read.found...)
	out.size += read.size
}

// add adds the objects of a manifest that a template printed.
func (out *output) add(read printed) {
	for _, one := range read.documents {
		for _, root := range out.withHooks(one.root) {
			out.addDocument(root, one.duplicates)
		}
	}
	out.found = append(out.found, read.mistakes...)
	out.size += read.size
}

// addDocument adds the objects in root.
func (out *output) addDocument(root *doc.Node, duplicates []duplicate) {
	for _, item := range objects.Unwrap(root) {
		o, err := objects.New(out.names.Give(item))
		if err != nil {
			out.found = append(out.found, placed(err, root.Pos())...)
			continue
		}
		out.objects = append(out.objects, o)
	}
	// Helm takes the last of two equal keys, and published charts rely on it.
	for _, twice := range duplicates {
		_, pos := root.Lookup(twice.path)
		finding := findings.Configf(pos, "The chart sets %q twice, and only the last value is kept.", twice.key).WithFix("set it once").AsWarning()
		finding.Rule = findings.Schema
		finding.Object = (&objects.Object{Root: root}).Blame()
		finding.Field = twice.path.String()
		finding.Sensitive = true
		out.found = append(out.found, finding)
	}
}

// withHooks returns what stands for a document that may be a hook.
func (out *output) withHooks(root *doc.Node) []*doc.Node {
	hook := &objects.Object{Root: root}
	if !hooks.IsHelmHook(hook) {
		return []*doc.Node{root}
	}
	if out.installed {
		if !hooks.AppliedAt(hook, hooks.Lifecycle()...) && !hooks.HasUnknownEvent(hook) {
			return nil
		}
		return []*doc.Node{root}
	}
	applies, warnings := hooks.Applies(hook)
	out.found = append(out.found, warnings...)
	switch {
	case !applies:
		return nil
	case out.hooks == "keep":
		return []*doc.Node{root}
	case out.hooks == "drop":
		out.dropped = append(out.dropped, hook)
		return nil
	}
	roots, warnings := hooks.Adopt(hook)
	out.found = append(out.found, warnings...)
	return roots
}

// finish returns all that was added, and what is wrong with it as a whole.
func (out *output) finish() ([]*objects.Object, findings.List) {
	if out.installed {
		return out.objects, out.found
	}
	if len(out.objects) == 0 && out.found.Err() == nil {
		return nil, append(out.found, findings.Configf(doc.Pos{}, "The chart renders no object with these values.").WithFix("turn on a part of it in `values`, or remove the source"))
	}
	for _, o := range out.objects {
		o.DroppedHooks = out.dropped
		o.FromChart = true
	}
	return hooks.Distinct(out.objects), out.found
}
