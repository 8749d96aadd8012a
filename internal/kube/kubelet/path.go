// Package kubelet knows where distributions keep the kubelet's files, and moves a pod's paths from one such folder to another.
package kubelet

import (
	"slices"
	"strings"
)

// DefaultDir is where the kubelet lives unless a distribution moves it.
const DefaultDir = "/var/lib/kubelet"

// knownDirs are the roots that distributions use, or once did.
var knownDirs = []string{
	DefaultDir,
	"/opt/rke/var/lib/kubelet",
	"/var/data/kubelet",
	"/var/lib/k0s/kubelet",
	"/var/lib/rancher/k3s/agent/kubelet",
	"/var/snap/microk8s/common/var/lib/kubelet",
	"/var/vcap/data/kubelet",
}

// folders are what a kubelet makes in its root. They give away a root that is not a known one.
var folders = []string{"device-plugins", "plugins", "plugins_registry", "pod-resources", "pods"}

// A Path is a path at or below a kubelet's root.
type Path struct {
	Root string
	// Rest is empty, or starts with a slash.
	Rest string
}

// Split splits a path that lies in a distribution's kubelet root, or in one of roots.
// The longest root wins. It suits any path, even one inside a container.
func Split(path string, roots ...string) (split Path, found bool) {
	for _, candidates := range [][]string{knownDirs, roots} {
		for _, root := range candidates {
			if rest, within := CutDir(path, root); within && len(root) > len(split.Root) {
				split = Path{root, rest}
				found = true
			}
		}
	}
	return split, found
}

// SplitHost is [Split] for a path on the node, where any folder named
// kubelet is a root if the path goes on into one of the kubelet's own folders.
func SplitHost(path string, roots ...string) (split Path, found bool) {
	if split, found := Split(path, roots...); found {
		return split, true
	}
	parent, rest, found := strings.Cut(path, "/kubelet/")
	folder, _, _ := strings.Cut(rest, "/")
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	// Configuration and FlexVolume programs live under /etc and /usr, but never a kubelet's state.
	if !found || path[0] != '/' || top == "etc" || top == "usr" || !slices.Contains(folders, folder) {
		return Path{}, false
	}
	return Path{parent + "/kubelet", "/" + rest}, true
}

// Folder returns the entry of the root that p lies in, or "" for the root itself.
func (p Path) Folder() string {
	folder, _, _ := strings.Cut(strings.TrimLeft(p.Rest, "/"), "/")
	return folder
}

// FollowsRoot reports whether p moves with the kubelet's root.
// Device plugins' sockets do not: they are under [DefaultDir] on every cluster.
func (p Path) FollowsRoot() bool { return p.Folder() != "device-plugins" }

// CutDir returns what follows dir in path, if path is dir or lies below it.
func CutDir(path, dir string) (rest string, within bool) {
	rest, within = strings.CutPrefix(path, strings.TrimRight(dir, "/"))
	return rest, within && path != "" && dir != "" && (rest == "" || rest[0] == '/')
}
