package cluster

import (
	"slices"
	"strings"
)

// knownKubeletDirs are the roots that distributions use, or once did.
var knownKubeletDirs = []string{
	DefaultKubeletDir,
	"/opt/rke/var/lib/kubelet",
	"/var/data/kubelet",
	"/var/lib/k0s/kubelet",
	"/var/lib/rancher/k3s/agent/kubelet",
	"/var/snap/microk8s/common/var/lib/kubelet",
	"/var/vcap/data/kubelet",
}

// kubeletFolders are what a kubelet makes in its root. They give away a root that is not a known one.
var kubeletFolders = []string{"device-plugins", "plugins", "plugins_registry", "pod-resources", "pods"}

// A KubeletPath is a path at or below a kubelet's root.
type KubeletPath struct {
	Root string
	// Rest is empty, or starts with a slash.
	Rest string
}

// KnownKubeletPath splits a path that lies in a distribution's kubelet root, or in one of roots.
// The longest root wins. It suits any path, even one inside a container.
func KnownKubeletPath(path string, roots ...string) (split KubeletPath, found bool) {
	for _, candidates := range [][]string{knownKubeletDirs, roots} {
		for _, root := range candidates {
			if rest, within := CutDir(path, root); within && len(root) > len(split.Root) {
				split, found = KubeletPath{root, rest}, true
			}
		}
	}
	return split, found
}

// HostKubeletPath is [KnownKubeletPath] for a path on the node, where any folder named
// kubelet is a root if the path goes on into one of the kubelet's own folders.
func HostKubeletPath(path string, roots ...string) (split KubeletPath, found bool) {
	if split, found := KnownKubeletPath(path, roots...); found {
		return split, true
	}
	parent, rest, found := strings.Cut(path, "/kubelet/")
	folder, _, _ := strings.Cut(rest, "/")
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	// Configuration and FlexVolume programs live under /etc and /usr, but never a kubelet's state.
	if !found || path[0] != '/' || top == "etc" || top == "usr" || !slices.Contains(kubeletFolders, folder) {
		return KubeletPath{}, false
	}
	return KubeletPath{parent + "/kubelet", "/" + rest}, true
}

// Folder returns the entry of the root that p lies in, or "" for the root itself.
func (p KubeletPath) Folder() string {
	folder, _, _ := strings.Cut(strings.TrimLeft(p.Rest, "/"), "/")
	return folder
}

// FollowsRoot reports whether p moves with the kubelet's root.
// Device plugins' sockets do not: they are under [DefaultKubeletDir] on every cluster.
func (p KubeletPath) FollowsRoot() bool { return p.Folder() != "device-plugins" }

// CutDir returns what follows dir in path, if path is dir or lies below it.
func CutDir(path, dir string) (rest string, within bool) {
	rest, within = strings.CutPrefix(path, strings.TrimRight(dir, "/"))
	return rest, within && path != "" && dir != "" && (rest == "" || rest[0] == '/')
}
