package transform

import (
	"path"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/cluster"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/objects"
)

// kubeletDir moves the kubelet's paths to where this cluster's kubelet lives.
type kubeletDir struct {
	Path string `json:"path" doc:"required"`
}

const registrationFlag = "--kubelet-registration-path"

var (
	// pathInText finds an absolute path, in its last group. It skips the tail of a longer one, such as $(HOST)/var/lib.
	pathInText = regexp.MustCompile(`(?:^|:-|[^\w./)}~-])/*(/[\w.@+/-]*)`)
	plainPath  = regexp.MustCompile(`^/[\w.@+/-]+$`)
)

func (k *kubeletDir) validate() error {
	if !plainPath.MatchString(path.Clean(k.Path)) {
		return invalid("path", "spec.path must be the absolute path of a folder, with no spaces or shell characters.",
			"write the kubelet's --root-dir, such as "+cluster.DefaultKubeletDir)
	}
	return nil
}

func (k *kubeletDir) apply(set *Set) error {
	root := path.Clean(k.Path)
	for _, o := range set.Objects {
		o.UpdatePodSpec(func(pod *doc.Node) *doc.Node { return newKubeletMove(pod, root).pod(pod) })
	}
	return nil
}

// A kubeletMove moves the paths of one pod.
type kubeletMove struct {
	to string
	// roots holds the new root, and those that the pod's volumes give away.
	roots   []string
	volumes *doc.Node
}

func newKubeletMove(pod *doc.Node, to string) kubeletMove {
	m := kubeletMove{to: to, roots: []string{to}, volumes: pod.Get("volumes")}
	for hostPath := range m.volumes.All(doc.Each, "hostPath", "path") {
		if split, found := cluster.HostKubeletPath(hostPath.Str(), to); found {
			m.roots = append(m.roots, split.Root)
		}
	}
	return m
}

func (m kubeletMove) pod(pod *doc.Node) *doc.Node {
	pod = objects.UpdateContainers(pod, m.container)
	return pod.UpdateStrings(m.move, "volumes", doc.Each, "hostPath", "path")
}

// move returns where a path on the node is on this cluster.
func (m kubeletMove) move(name string) string {
	switch split, found := cluster.KnownKubeletPath(name, m.roots...); {
	case !found:
		return name
	case split.FollowsRoot():
		return m.to + split.Rest
	default:
		return cluster.DefaultKubeletDir + split.Rest
	}
}

func (m kubeletMove) container(container *doc.Node) *doc.Node {
	mounts := container.Get("volumeMounts")
	registration := registrationPath(container)
	edit := func(name string) string {
		if name == registration {
			return m.move(name) // The kubelet opens this one, whatever the container has mounted there.
		}
		return m.moveInside(mounts, name)
	}
	container = updateCommands(container, func(text string) string { return replacePaths(text, edit) })
	return container.UpdateStrings(edit, "workingDir").Update(func(mount *doc.Node) *doc.Node {
		if m.mirrors(mount) {
			return mount.UpdateStrings(m.move, "mountPath")
		}
		return mount
	}, "volumeMounts", doc.Each)
}

// source returns the path on the node that a mount shows, or "".
func (m kubeletMove) source(mount *doc.Node) string {
	hostPath := m.volumes.Find("name", mount.Get("name").Str()).Get("hostPath", "path").Str()
	if hostPath == "" {
		return ""
	}
	return path.Join(hostPath, mount.Get("subPath").Str())
}

// mirrors reports whether a mount shows a kubelet folder under the kubelet's own name for it,
// as a driver needs in order to open the paths that the kubelet sends it.
func (m kubeletMove) mirrors(mount *doc.Node) bool {
	outside, isKubelets := cluster.KnownKubeletPath(m.source(mount), m.roots...)
	inside, looksIt := cluster.KnownKubeletPath(path.Clean(mount.Get("mountPath").Str()), m.roots...)
	// The kubelet sends no path to a client of pod-resources, which dials the one that it was built with.
	return isKubelets && looksIt && inside.Rest == outside.Rest && inside.Folder() != "pod-resources"
}

// moveInside moves a path that a container with these mounts names.
func (m kubeletMove) moveInside(mounts *doc.Node, name string) string {
	var mount *doc.Node
	var below string
	for _, candidate := range mounts.Items() {
		if rest, within := cluster.CutDir(name, candidate.Get("mountPath").Str()); within && (mount == nil || len(rest) < len(below)) {
			mount, below = candidate, rest
		}
	}
	if mount == nil || m.mirrors(mount) {
		return m.move(name)
	}
	source := m.source(mount)
	if _, isKubelets := cluster.KnownKubeletPath(source, m.roots...); isKubelets || source == "" {
		return name
	}
	// The mount shows a folder above the kubelet's, as / at /host does.
	if moved, within := cluster.CutDir(m.move(strings.TrimSuffix(source, "/")+below), source); within {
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
			value, found = words[i+1], true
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

func replacePaths(text string, edit func(string) string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, match := range pathInText.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:match[2]])
		out.WriteString(edit(text[match[2]:match[3]]))
		done = match[3]
	}
	return out.String() + text[done:]
}
