package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// The files of a ConfigMap or a Secret belong to root, and to the pod's fsGroup or else group 0.
const (
	defaultFileMode = 0o644
	groupMayRead    = 0o040
	othersMayRead   = 0o004
	// fsGroupAdds is what the kubelet adds to each mode in a pod that has an fsGroup.
	fsGroupAdds = 0o440
)

func (u userCheck) hasFSGroup() bool {
	return u.w.pod.Get("securityContext", "fsGroup").IsSet() || u.assigned.FSGroup
}

// unreadableFile finds a mounted file whose mode shuts the container's user out.
func (u userCheck) unreadableFile(c imageContainer) (finding findings.Finding, found bool) {
	user := u.nonRootUser(c)
	if user == "" || u.hasFSGroup() || u.w.custom || saysAny(c.Get("securityContext", "capabilities", "add"), "DAC_") {
		return finding, false
	}
	readable := int64(othersMayRead)
	if mayBeInRootGroup(c) {
		readable |= groupMayRead
	}
	for _, mount := range configMountsOf(u.w.pod, c.Node) {
		content := u.provided().volumeContent(u.w, mount.volume)
		files := slices.DeleteFunc(slices.Clone(content.files), func(file configFile) bool { return file.from == nil || configPathOf(mount, file) == "" })
		if !content.closed {
			files = append(files, configFile{}) // It stands for the keys that are not known.
		}
		for _, file := range files {
			if mode := statedMode(mount.volume, file); mode.IntOr(defaultFileMode)&readable == 0 {
				return u.w.Errorf(ImageUser, mode, "Container %q runs as %s, and the pod has no fsGroup. What it mounts at %s belongs to root and has mode %#o, "+
					`so reading it would fail with "permission denied".`, c.name(), user, mount.dir, mode.IntOr(0)).
					WithFixf("set the pod's securityContext.fsGroup to a group such as %d, or use the mode %#o", suggestedGroup(c), mode.IntOr(0)&0o700|0o444).AsWarning(), true
			}
		}
	}
	return finding, false
}

// mayBeInRootGroup allows for a user that the image does not list, who gets group 0.
func mayBeInRootGroup(c imageContainer) bool {
	if slices.ContainsFunc(c.w.pod.Get("securityContext", "supplementalGroups").Items(), func(group *doc.Node) bool { return group.IntOr(-1) == 0 }) {
		return true
	}
	if c.image.Config == nil || c.security("runAsGroup").IsSet() || c.security("runAsUser").IsSet() {
		return c.security("runAsGroup").IntOr(0) == 0
	}
	_, group, _ := strings.Cut(c.image.Config.User, ":")
	return group == "" || group == "0" || group == "root"
}

// suggestedGroup may be any number, since every container joins the fsGroup.
func suggestedGroup(c imageContainer) int64 {
	return c.security("runAsGroup").IntOr(c.security("runAsUser").IntOr(1000))
}

// exposedFile finds a mounted file whose mode is too open for the program that reads it.
func (u userCheck) exposedFile(c imageContainer) (finding findings.Finding, found bool) {
	if c.Get("volumeMounts").Len() == 0 {
		return finding, false
	}
	isNear := holdsOf(c.Node, "may mount a private file", mayMountPrivateFile)
	for _, mount := range configMountsOf(u.w.pod, c.Node) {
		for _, file := range u.provided().volumeContent(u.w, mount.volume).files {
			if !isNear && !strings.Contains(file.name, "..") {
				continue
			}
			name := configPathOf(mount, file)
			stated := statedMode(mount.volume, file)
			mode := stated.IntOr(defaultFileMode)
			if u.hasFSGroup() {
				mode |= fsGroupAdds
			}
			program, forbidden := refusesMode(name, mode, objects.CommandLine(c.Node))
			if program == "" {
				continue
			}
			finding = u.w.Errorf(ImageUser, cmp.Or(stated, mount.at), "Container %q gets %s with mode %#o, which %s would refuse as too open.", c.name(), name, mode, program).AsWarning()
			// Only root can read a mounted file that its group may not, and servers give root up.
			if forbidden&groupMayRead != 0 && (u.hasFSGroup() || u.nonRootUser(c) != "" || !strings.Contains(name, "ssh") && !isWithin(name, "/root")) {
				return finding.WithFix("have an init container copy the file to an emptyDir, and give the copy to the program's user with mode 0600"), true
			}
			return finding.WithFixf("use the mode %#o", mode&^forbidden), true
		}
	}
	return finding, false
}

// mayMountPrivateFile reports whether a container has a flag for a private file, or a mount on the way to one.
func mayMountPrivateFile(container *doc.Node) bool {
	command := objects.CommandLine(container)
	for _, private := range kinds.PrivateFiles() {
		if containsAny(command, private.Flags...) {
			return true
		}
		for _, mount := range container.Get("volumeMounts").Items() {
			dir := path.Clean(mount.Get("mountPath").Str())
			if slices.ContainsFunc(private.Paths, func(pattern string) bool { return leadsToPattern(dir, pattern) }) {
				return true
			}
		}
	}
	return false
}

// leadsToPattern reports whether a pattern matches dir, or may match a path in it.
func leadsToPattern(dir, pattern string) bool {
	for ; pattern != path.Dir(pattern); pattern = path.Dir(pattern) {
		if matched, _ := path.Match(pattern, dir); matched { // The patterns are Sluice's own.
			return true
		}
	}
	return dir == "/" || !path.IsAbs(dir)
}

// refusesMode returns the program that would refuse a file, or "", and the bits that it forbids.
func refusesMode(name string, mode int64, command string) (program string, forbidden int64) {
	if name == "" {
		return "", 0
	}
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The patterns are Sluice's own.
		return matched
	}
	names := func(flag string) bool {
		return strings.Contains(command, flag) && containsAny(command+" ", flag+"="+name+" ", flag+" "+name+" ")
	}
	for reader, private := range kinds.PrivateFiles() {
		lenient := private.Unless != "" && strings.Contains(command, private.Unless)
		refuses := mode&private.Forbids != 0 && !lenient && (slices.ContainsFunc(private.Paths, matches) || slices.ContainsFunc(private.Flags, names))
		if refuses && (program == "" || reader < program) { // The table is a map, and the finding must not vary.
			program = reader
			forbidden = private.Forbids
		}
	}
	return program, forbidden
}
