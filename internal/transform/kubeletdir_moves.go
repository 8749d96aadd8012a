package transform

import (
	"path"
	"strings"

	"sluice.dev/sluice/internal/cluster"
	"sluice.dev/sluice/internal/doc"
)

// A MovedPath is a path that KubeletDir would change.
type MovedPath struct {
	// In is the string that holds the path. Of several paths in one string, only the first is listed.
	In   *doc.Node
	From cluster.KubeletPath
}

// MoveKubeletPaths returns a pod's spec as KubeletDir would leave it, and the paths that differ.
func MoveKubeletPaths(pod *doc.Node, root string) (moved *doc.Node, paths []MovedPath) {
	m := newKubeletMove(pod, path.Clean(root))
	moved = m.pod(pod)
	return moved, m.changes(nil, pod, moved)
}

// changes relies on a move replacing only strings, and sharing what it leaves alone.
func (m kubeletMove) changes(paths []MovedPath, before, after *doc.Node) []MovedPath {
	if before == after {
		return paths
	}
	for i, item := range before.Items() {
		paths = m.changes(paths, item, after.Items()[i])
	}
	for _, field := range before.Fields() {
		paths = m.changes(paths, field.Value, after.Get(field.Key))
	}
	text := before.Str()
	for start := range len(text) {
		if text[start] != '/' {
			continue
		}
		name := text[start:]
		if match := pathInText.FindStringSubmatch(name); match != nil {
			name = match[1]
		}
		from, found := cluster.KnownKubeletPath(name, m.roots...)
		if found && !strings.HasPrefix(after.Str(), text[:start]+name) && m.move(name) != name {
			return append(paths, MovedPath{before, from})
		}
	}
	return paths
}
