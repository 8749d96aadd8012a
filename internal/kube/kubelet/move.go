package kubelet

import (
	"path"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

const registrationFlag = "--kubelet-registration-path"

// Move returns a pod's spec with the kubelet's paths under root, which must be clean.
func Move(pod *doc.Node, root string) *doc.Node { return newMover(pod, root).pod(pod) }

// A mover moves the paths of one pod.
type mover struct {
	to string
	// roots holds the new root, and those that the pod's volumes give away.
	roots   []string
	volumes *doc.Node
}

func newMover(pod *doc.Node, to string) mover {
	m := mover{to: to, roots: []string{to}, volumes: pod.Get("volumes")}
	for hostPath := range m.volumes.All(doc.Each, "hostPath", "path") {
		if split, found := SplitHost(hostPath.Str(), to); found {
			m.roots = append(m.roots, split.Root)
		}
	}
	return m
}

func (m mover) pod(pod *doc.Node) *doc.Node {
	pod = objects.UpdateContainers(pod, m.container)
	return pod.UpdateStrings(m.move, "volumes", doc.Each, "hostPath", "path")
}

// move returns where a path on the node is on this cluster.
func (m mover) move(name string) string {
	switch split, found := Split(name, m.roots...); {
	case !found:
		return name
	case split.FollowsRoot():
		return m.to + split.Rest
	default:
		return DefaultDir + split.Rest
	}
}

func (m mover) container(container *doc.Node) *doc.Node {
	mounts := container.Get("volumeMounts")
	registration := registrationPath(container)
	edit := func(name string) string {
		if name == registration {
			return m.move(name) // The kubelet opens this one, whatever the container has mounted there.
		}
		return m.moveInside(mounts, name)
	}
	container = objects.UpdateCommands(container, func(text string) string { return objects.ReplacePaths(text, edit) })
	return container.UpdateStrings(edit, "workingDir").Update(func(mount *doc.Node) *doc.Node {
		if m.mirrors(mount) {
			return mount.UpdateStrings(m.move, "mountPath")
		}
		return mount
	}, "volumeMounts", doc.Each)
}

// source returns the path on the node that a mount shows, or "".
func (m mover) source(mount *doc.Node) string {
	hostPath := m.volumes.Find("name", mount.Get("name").Str()).Get("hostPath", "path").Str()
	if hostPath == "" {
		return ""
	}
	return path.Join(hostPath, mount.Get("subPath").Str())
}

// mirrors reports whether a mount shows a kubelet folder under the kubelet's own name for it,
// as a driver needs in order to open the paths that the kubelet sends it.
func (m mover) mirrors(mount *doc.Node) bool {
	outside, isKubelets := Split(m.source(mount), m.roots...)
	inside, looksIt := Split(path.Clean(mount.Get("mountPath").Str()), m.roots...)
	// The kubelet sends no path to a client of pod-resources, which dials the one that it was built with.
	return isKubelets && looksIt && inside.Rest == outside.Rest && inside.Folder() != "pod-resources"
}

// moveInside moves a path that a container with these mounts names.
func (m mover) moveInside(mounts *doc.Node, name string) string {
	var mount *doc.Node
	var below string
	for _, candidate := range mounts.Items() {
		if rest, within := CutDir(name, candidate.Get("mountPath").Str()); within && (mount == nil || len(rest) < len(below)) {
			mount = candidate
			below = rest
		}
	}
	if mount == nil || m.mirrors(mount) {
		return m.move(name)
	}
	source := m.source(mount)
	if _, isKubelets := Split(source, m.roots...); isKubelets || source == "" {
		return name
	}
	// The mount shows a folder above the kubelet's, as / at /host does.
	if moved, within := CutDir(m.move(strings.TrimSuffix(source, "/")+below), source); within {
		return strings.TrimSuffix(name, below) + moved
	}
	return name
}

// registrationPath returns the socket that a CSI registrar announces to the kubelet, or "".
func registrationPath(container *doc.Node) string {
	words := append(container.Get("command").Strs(), container.Get("args").Strs()...)
	for i, word := range words {
		value, found := strings.CutPrefix(word, registrationFlag+"=")
		if word == registrationFlag && i+1 < len(words) {
			value = words[i+1]
			found = true
		}
		if !found {
			continue
		}
		if variable, isVariable := strings.CutPrefix(value, "$("); isVariable {
			return container.Get("env").Find("name", strings.TrimSuffix(variable, ")")).Get("value").Str()
		}
		return value
	}
	return ""
}

// A MovedPath is a path that KubeletDir would change.
type MovedPath struct {
	// In is the string that holds the path. Of several paths in one string, only the first is listed.
	In   *doc.Node
	From Path
}

// Changes returns a pod's spec as KubeletDir would leave it, and the paths that differ.
func Changes(pod *doc.Node, root string) (moved *doc.Node, paths []MovedPath) {
	m := newMover(pod, path.Clean(root))
	moved = m.pod(pod)
	return moved, m.changes(nil, pod, moved)
}

// changes relies on a move replacing only strings, and sharing what it leaves alone.
func (m mover) changes(paths []MovedPath, before, after *doc.Node) []MovedPath {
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
		if found := objects.PathsIn(name); found != nil {
			name = found[0]
		}
		from, found := Split(name, m.roots...)
		if found && !strings.HasPrefix(after.Str(), text[:start]+name) && m.move(name) != name {
			return append(paths, MovedPath{before, from})
		}
	}
	return paths
}
