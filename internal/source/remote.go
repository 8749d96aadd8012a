package source

import (
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
)

// loadFrom loads a source whose paths are in the tree that its `from` names.
func (l *Loader) loadFrom(source project.Source, target Target) ([]*objects.Object, findings.List) {
	source, found := inRemoteTree(source)
	if found != nil {
		return nil, found
	}
	all, found := l.Load(source, target)
	for i := range found {
		found[i] = aboutRemote(found[i])
	}
	return all, found
}

// inRemoteTree returns a source that has the files of its `from` in place of that.
func inRemoteTree(source project.Source) (project.Source, findings.List) {
	if source.From == "" {
		return source, nil
	}
	if source.Remote == nil {
		return source, findings.List{remoteFinding(source.From).At(source.FromPos)}
	}
	tree, err := source.Remote.Tree(source.From)
	if err != nil {
		return source, findings.Unreadable("A remote source", err, source.FromPos)
	}
	source.From = ""
	source.FS = tree.FS
	source.Dir = tree.Dir
	source.Prefix = tree.Prefix
	source.Remote = tree.Remote
	return source, nil
}
