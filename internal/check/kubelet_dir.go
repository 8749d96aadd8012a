package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kubelet"
	"sluice.dev/sluice/internal/kube/objects"
)

// KubeletDir names this rule.
const KubeletDir findings.Rule = "kubelet-dir"

var kubeletDirRule = Rule{
	ID: KubeletDir, run: kubeletDir,
	Summary: "A kubelet path is wrong for the cluster.",
}

// kubeletDir finds a kubelet path that is wrong for this cluster: one that the KubeletDir function would move.
func kubeletDir(x *index) {
	root := path.Clean(cmp.Or(x.facts.KubeletDir, kubelet.DefaultDir))
	mentionsKubelet := func(n *doc.Node) bool { return strings.Contains(n.Str(), "kubelet") || strings.Contains(n.Str(), root) }
	for _, w := range x.workloads {
		if !doc.Derive(w.pod, kubeletRoot(root), func() bool { return w.pod.Any(mentionsKubelet) }) {
			continue
		}
		moved, paths := kubelet.Changes(w.pod, root)
		paths = slices.DeleteFunc(paths, func(p kubelet.MovedPath) bool { return isUnmountedHostPath(w.pod, p.In) })
		for len(paths) > 0 {
			first := paths[0].From
			sameMistake := func(p kubelet.MovedPath) bool {
				return p.From.Root == first.Root && p.From.FollowsRoot() == first.FollowsRoot()
			}
			group := slices.DeleteFunc(slices.Clone(paths), func(p kubelet.MovedPath) bool { return !sameMistake(p) })
			if first.FollowsRoot() && slices.Contains(x.facts.Host.KubeletLinks, first.Root) {
				linkedKubeletRoot(x, w, root, group)
			} else {
				x.reportAbout(w, wrongKubeletRoot(x.facts, w, root, group))
			}
			paths = slices.DeleteFunc(paths, sameMistake)
		}
		// Roots are settled above, so the registration is judged as if they were right.
		for _, container := range moved.Get("containers").Items() {
			kubeletRegistration(x, w, moved, container)
		}
	}
}

// A kubeletRoot is the key under which a pod remembers whether it mentions the kubelet.
type kubeletRoot string

// linkedKubeletRoot judges paths through a link to the root. The node follows it, but a CSI driver's container has no such link.
func linkedKubeletRoot(x *index, w *workload, root string, paths []kubelet.MovedPath) {
	if !servesKubeletVolumes(w.pod) {
		return
	}
	for c := range objects.Containers(w.pod) {
		if mount, _ := coveringMount(configMountsOf(w.pod, c), root+"/pods"); mount != nil {
			continue
		}
		for mountPath := range c.All("volumeMounts", doc.Each, "mountPath") {
			i := slices.IndexFunc(paths, func(p kubelet.MovedPath) bool { return p.In == mountPath })
			if i >= 0 && (paths[i].From.Folder() == "" || paths[i].From.Folder() == "pods") {
				x.reportAbout(w, w.Errorf(KubeletDir, mountPath,
					"The kubelet on %s lives in %s, and %s is only a link to it. The driver would be sent paths that its container lacks, so volumes would not mount.",
					x.facts.Platform, root, paths[i].From.Root).WithFixf("use %s, here and in the volume's hostPath", root+paths[i].From.Rest))
				return
			}
		}
	}
}

// wrongKubeletRoot words one finding for all the paths of a pod that share a wrong root.
func wrongKubeletRoot(facts *cluster.Facts, w *workload, root string, paths []kubelet.MovedPath) findings.Finding {
	blamed, volume := kubeletPathToBlame(w.pod, paths)
	truth := fmt.Sprintf("The kubelet on %s lives in %s, not %s", facts.Platform, root, blamed.From.Root)
	if !blamed.From.FollowsRoot() {
		root = kubelet.DefaultDir
		truth = fmt.Sprintf("The kubelet listens for device plugins under %s whatever its root, not under %s", root, blamed.From.Root)
	}
	right := root + blamed.From.Rest
	outcome := "so the container may look for its files where there are none"
	certain := false
	hasBoth := volume != nil && kubeletVolume(w.pod, right) != nil
	switch refusal := absentHostPathRefusal(w.pod, volume); {
	case refusal != "":
		// A pod that names both roots may be meant for nodes that have both.
		outcome = fmt.Sprintf("so this pod would stay in ContainerCreating (%q)", refusal)
		certain = !hasBoth
	case hasBoth:
		outcome = "so this volume is of no use, although the pod mounts the right path too"
	case volume != nil:
		outcome = "so this pod would get an empty folder that the kubelet never looks in"
		certain = true
	case servesKubeletVolumes(w.pod):
		outcome = "so the driver and the kubelet would name different paths, and volumes would not mount"
		certain = true
	}
	fix := "use " + right
	if len(paths) > 1 {
		fix += fmt.Sprintf(", and %s in all %d places in this pod", root, len(paths))
	}
	if w.Bundle != "" {
		fix += ", or remove `adapt: false` from the instance"
	}
	finding := w.Errorf(KubeletDir, blamed.In, "%s, %s.", truth, outcome).WithFix(fix)
	return finding.AsWarningIf(!certain)
}

// kubeletPathToBlame prefers the path that fails first. volume is its hostPath, if it is a volume's.
func kubeletPathToBlame(pod *doc.Node, paths []kubelet.MovedPath) (blamed kubelet.MovedPath, volume *doc.Node) {
	blamed = paths[0]
	for hostPath := range pod.All("volumes", doc.Each, "hostPath") {
		i := slices.IndexFunc(paths, func(p kubelet.MovedPath) bool { return p.In == hostPath.Get("path") })
		if i >= 0 && (volume == nil || absentHostPathRefusal(pod, hostPath) != "" && absentHostPathRefusal(pod, volume) == "") {
			blamed = paths[i]
			volume = hostPath
		}
	}
	return blamed, volume
}

// isUnmountedHostPath reports whether a node is the path of a volume that the kubelet never sets up.
func isUnmountedHostPath(pod, n *doc.Node) bool {
	for hostPath := range pod.All("volumes", doc.Each, "hostPath") {
		if hostPath.Get("path") == n {
			return !slices.Contains(mountedHostPaths(pod), hostPath)
		}
	}
	return false
}

// absentHostPathRefusal returns what the kubelet says of a volume below a folder that the node lacks, or "" if the pod starts.
func absentHostPathRefusal(pod, hostPath *doc.Node) string {
	// A volume that the kubelet makes brings the folders above it.
	isMade := func(dir string) bool {
		return slices.ContainsFunc(mountedHostPaths(pod), func(other *doc.Node) bool {
			return other.Get("type").Str() == "DirectoryOrCreate" && isWithin(path.Clean(other.Get("path").Str()), dir)
		})
	}
	name := path.Clean(hostPath.Get("path").Str())
	switch kind := hostPath.Get("type").Str(); {
	case kind == "FileOrCreate" && !isMade(path.Dir(name)):
		return "no such file or directory"
	case kind == "Directory" && isMade(name):
		return ""
	case kubeletVolumeMustExist(hostPath):
		return "hostPath type check failed"
	}
	return ""
}

func kubeletVolumeMustExist(hostPath *doc.Node) bool {
	kind := hostPath.Get("type").Str()
	return kind != "" && !strings.HasSuffix(kind, "OrCreate")
}

// kubeletVolume returns the pod's volume of that path on the node, or nil.
func kubeletVolume(pod *doc.Node, name string) *doc.Node {
	for _, volume := range pod.Get("volumes").Items() {
		if path.Clean(volume.Get("hostPath", "path").Str()) == path.Clean(name) {
			return volume
		}
	}
	return nil
}

// servesKubeletVolumes reports whether a pod is a CSI node plugin, which opens the very paths that the kubelet sends.
func servesKubeletVolumes(pod *doc.Node) bool {
	return objects.FindContainer(pod, func(container *doc.Node) bool {
		return container.Get("volumeMounts").Find("mountPropagation", "Bidirectional") != nil || flagNamed(container, kubeletRegistrationFlag).at != nil
	}) != nil
}

const kubeletRegistrationFlag = "kubelet-registration-path"

// kubeletRegistration finds a CSI registrar that sends the kubelet to where the driver's socket is not.
func kubeletRegistration(x *index, w *workload, pod, registrar *doc.Node) {
	announced, announcedKnown := launchValue(w, registrar, flagNamed(registrar, kubeletRegistrationFlag).value)
	address, addressKnown := launchValue(w, registrar, flagNamed(registrar, "csi-address").value)
	if !announcedKnown || !addressKnown || !path.IsAbs(announced) {
		return
	}
	socket := kubeletSideOf(pod, registrar, path.Clean(strings.TrimPrefix(address, "unix:")))
	if socket == "" || socket == path.Clean(announced) {
		return
	}
	written := w.pod.Get("containers").Find("name", registrar.Get("name").Str())
	finding := w.Errorf(KubeletDir, flagNamed(written, kubeletRegistrationFlag).at,
		"The registrar sends the kubelet to %s, but on the node the driver's socket is %s, so the driver would never register "+
			`("not found in the list of registered CSI drivers").`, announced, socket).
		WithFixf("use --%s=%s", kubeletRegistrationFlag, socket)
	if other := kubeletVolume(pod, path.Dir(announced)); other != nil && path.Dir(socket) != path.Dir(announced) &&
		registrar.Get("volumeMounts").Find("name", other.Get("name").Str()) == nil {
		finding = finding.AsWarning() // The driver may listen there too.
	}
	x.reportAbout(w, finding)
}

// kubeletSideOf returns where a container's file is on the node, or "".
func kubeletSideOf(pod, container *doc.Node, name string) string {
	mount, inVolume := coveringMount(configMountsOf(pod, container), name)
	if mount == nil || mount.volume.Get("hostPath", "path").Str() == "" || mount.at.Get("subPathExpr").IsSet() {
		return ""
	}
	return path.Join(mount.volume.Get("hostPath", "path").Str(), inVolume)
}
