package values

import (
	"path"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

func (v *validator) mounts(p pod, container *doc.Node) {
	mounts := container.Get("volumeMounts")
	devices := container.Get("volumeDevices")
	v.unique(mounts, "mountPath")
	for _, mount := range mounts.Items() {
		v.required(mount, "name", "mountPath")
		v.volumeName(p, mount.Get("name"))
		if at := mount.Get("mountPath"); path.Clean(at.Str()) == "/" {
			v.fail(at, "A volume is mounted on /, over the container's own files. The runtime would refuse to start the container.",
				"mount it on a directory, or mount one file with `subPath`")
		}
		v.text(mount.Get(v.atMostOne(mount, "subPath", "subPathExpr")), relativePath)
		propagation := mount.Get("mountPropagation")
		v.strictlyOneOf(propagation, "None", "HostToContainer", "Bidirectional")
		if propagation.Str() == "Bidirectional" && !container.Get("securityContext", "privileged").IsTrue() {
			v.refuse(propagation, "Only a privileged container may have Bidirectional propagation", "use HostToContainer, or set `securityContext.privileged`")
		}
		recursive := mount.Get("recursiveReadOnly")
		if v.minor >= 31 && v.strictlyOneOf(recursive, "Disabled", "IfPossible", "Enabled") && recursive.Str() != "Disabled" &&
			(!mount.Get("readOnly").IsTrue() || propagation.IsSet() && propagation.Str() != "None") {
			v.forbidden(recursive, "unless the mount is `readOnly` and has no propagation")
		}
	}
	v.unique(devices, "name")
	v.unique(devices, "devicePath")
	for _, device := range devices.Items() {
		v.required(device, "name")
		v.requiredText(device, "devicePath", noBacksteps)
		name := device.Get("name")
		v.volumeName(p, name)
		volume := p.spec.Get("volumes").Find("name", name.Str())
		if volume != nil && !p.claimed(name.Str()) && !volume.Get("persistentVolumeClaim").IsSet() && !volume.Get("ephemeral").IsSet() {
			v.refuse(name, "The volume "+quote(name.Str())+" is not a claim, so it cannot be a block device", "move it to `volumeMounts`")
		}
		if mounts.Find("name", name.Str()) != nil || mounts.Find("mountPath", device.Get("devicePath").Str()) != nil {
			v.refuse(name, "This device has the name or the path of one of the container's mounts", "remove one of the two")
		}
	}
}

// claimed reports whether a claim template makes the volume, replacing any of that name in the pod.
func (p pod) claimed(name string) bool {
	return slices.ContainsFunc(p.claims.Items(), func(claim *doc.Node) bool { return claim.Get("metadata", "name").Str() == name })
}

// volumeName refuses a name that is none of the pod's volumes.
func (v *validator) volumeName(p pod, n *doc.Node) {
	name := n.Str()
	if name == "" || p.spec.Get("volumes").Find("name", name) != nil || p.claimed(name) {
		return
	}
	var names []string
	for _, volume := range p.spec.Get("volumes").Items() {
		names = append(names, volume.Get("name").Str())
	}
	for _, claim := range p.claims.Items() {
		names = append(names, claim.Get("metadata", "name").Str())
	}
	if slices.ContainsFunc(names, func(other string) bool { return !dnsLabel.allows(other) }) {
		return // That volume's name is the mistake, and is reported.
	}
	v.refuse(n, "The pod has no volume named "+quote(name), text.Suggest(name, names, "add it to `volumes`, or remove the mount"))
}
