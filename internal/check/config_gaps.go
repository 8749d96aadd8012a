package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

const configUncovered = "no mount of the container covers that path"

// gap reports whether there is reason to think that a file is not there.
func (c *configCheck) gap(in configContainer, n configPath) (configGap, bool) {
	if !n.isFile() || slices.ContainsFunc(in.mounts, func(m configMount) bool { return m.dir == n.file || strings.HasPrefix(m.dir, n.file+"/") }) {
		return configGap{}, false
	}
	mount, name := coveringMount(in.mounts, n.file)
	if mount == nil {
		if configIsAmbient(n.file) {
			return configGap{}, false
		}
		gap, found := c.misplaced(in, n.file, configUncovered)
		if !found && configIsTrust(n) && n.by != "" && !n.scripted && !in.w.mayGainContainers() {
			return configGap{why: configUncovered, fix: "mount the file there, or name a path in a mount that has it"}, true
		}
		return gap, found
	}
	if mount.volume.Get("emptyDir") != nil && n.by != "" && !n.scripted && !in.shares(mount) {
		if holder, found := c.idleHolder(in.w, path.Base(n.file), true); found {
			return configGap{
				why: fmt.Sprintf("that is in an emptyDir which no other container fills, while the %s %s that holds %s is mounted nowhere", holder.Kind, holder.Name, path.Base(n.file)),
				fix: fmt.Sprintf("make the volume %s the %s %s, or copy the file in with an init container", mount.at.Get("name").Str(), holder.Kind, holder.Name),
			}, true
		}
	}
	if host := mount.volume.Get("hostPath", "path"); host != nil {
		if holder, found := c.idleHolder(in.w, path.Base(n.file), true); found {
			return configGap{
				why: fmt.Sprintf("that is the node's own %s, while the %s that holds %s is mounted nowhere", path.Join(host.Str(), name), holder.Kind+" "+holder.Name, path.Base(n.file)),
				fix: fmt.Sprintf("make the volume %s the %s %s in place of the hostPath", mount.at.Get("name").Str(), holder.Kind, holder.Name),
			}, true
		}
		if gap, found := configOnNode(in, mount, n, path.Join(host.Str(), name)); found {
			return gap, true
		}
	}
	content := c.volumeContent(in.w, mount.volume)
	if !content.closed || content.has(name) || mount.at.Get("subPathExpr").IsSet() {
		return configGap{}, false
	}
	if len(content.absent) > 0 {
		id := content.absent[0]
		maker, _ := c.runtimeMaker(reference{to: id})
		return configGap{why: fmt.Sprintf("nothing provides the optional %s %s that is mounted there", id.Kind, id.Name), fix: c.fixMissing(id)}, maker == nil && !n.variable && !n.scripted
	}
	if mount.subPath != "" && !content.has(path.Clean(mount.subPath)) {
		return configGap{}, false // The subPath has its own finding.
	}
	gap := c.lacking(in, mount, name)
	if len(content.files) == 0 && !gap.certain {
		return configGap{}, false // It is a placeholder, which a rendered pod fills.
	}
	// An empty volume is often the place for an optional file, and TLS libraries go on without SSL_CERT_FILE's.
	if len(content.files) == 0 && n.variable {
		gap.certain = false
		return gap, n.by != "SSL_CERT_FILE"
	}
	if mount.subPath != "" && slices.Contains(content.names(), mount.subPath) {
		gap.why = fmt.Sprintf("subPath makes %s the file itself, not a folder", mount.dir)
		gap.fix = "set mountPath to the file's whole path, or remove subPath"
	}
	return gap, gap.why != ""
}

// shares reports whether another container of the pod mounts the same volume.
func (in configContainer) shares(m *configMount) bool {
	return objects.FindContainer(in.w.pod, func(other *doc.Node) bool {
		return other != in.spec && other.Get("volumeMounts").Find("name", m.at.Get("name").Str()) != nil
	}) != nil
}

// folderGap finds a setting's folder outside every mount, while what it was meant to hold is mounted elsewhere.
func (c *configCheck) folderGap(in configContainer, n configPath, from configMount, self configFile) (configGap, bool) {
	if mount, _ := coveringMount(in.mounts, n.file); mount != nil || configIsAmbient(n.file+"/") ||
		slices.ContainsFunc(in.mounts, func(m configMount) bool { return strings.HasPrefix(m.dir, n.file+"/") }) {
		return configGap{}, false
	}
	for _, m := range in.mounts {
		for _, f := range c.volumeContent(in.w, m.volume).files {
			actual := configPathOf(m, f)
			if actual == "" || m.at == from.at && f.name == self.name {
				continue
			}
			matches, _ := path.Match(n.pattern, path.Base(actual)) // A bad pattern matches nothing.
			if dir := path.Dir(actual); matches && n.pattern != "*" || m.at != from.at && path.Base(dir) == path.Base(n.file) {
				return configGap{why: configUncovered + ", and " + path.Base(actual) + " is mounted in " + dir, fix: "use " + dir + ", or move the mount"}, true
			}
		}
	}
	return configGap{}, false
}

// lacking explains a name that a volume does not have.
func (c *configCheck) lacking(in configContainer, m *configMount, name string) configGap {
	content := c.volumeContent(in.w, m.volume)
	names := content.names()
	gap := configGap{why: fmt.Sprintf("the volume %s holds no files", m.at.Get("name").Str()), certain: true, fix: "add a file " + name + " to the volume"}
	if len(content.sources) > 0 {
		gap.fix = fmt.Sprintf("give the %s %s a key %s", content.sources[0].Kind, content.sources[0].Name, path.Base(name))
	}
	for _, id := range content.sources {
		held, _ := c.provide(id)
		switch {
		case held.mayHold(name) || held.mayHold(path.Base(name)) && !slices.Contains(names, path.Base(name)):
			gap.fix = fmt.Sprintf("list the key %s under the volume's items, with the path %s", path.Base(name), name)
		case c.required(id, name) || c.runtimeWriter(id, held) != nil:
			gap.certain = false
		}
	}
	if len(names) > 0 {
		gap.why = fmt.Sprintf("the volume %s holds only %s", m.at.Get("name").Str(), text.Some(names))
		if near := text.Closest(name, names); near != "" || len(names) == 1 {
			gap.fix += fmt.Sprintf(", or name the file %s", cmp.Or(near, names[0]))
		}
	}
	return gap
}

// misplaced looks for a file that the image might hold among those that the manifests supply.
func (c *configCheck) misplaced(in configContainer, file, why string) (configGap, bool) {
	base := path.Base(file)
	for _, m := range in.mounts {
		for _, f := range c.volumeContent(in.w, m.volume).files {
			if actual := configPathOf(m, f); actual != "" && (path.Base(actual) == base || f.key == base) {
				return configGap{why: why + ", and the file is mounted at " + actual, fix: "use " + actual + ", or move the mount"}, true
			}
		}
	}
	for _, volume := range in.w.pod.Get("volumes").Items() {
		if c.volumeContent(in.w, volume).has(base) {
			name := volume.Get("name").Str()
			return configGap{why: why + ", though the pod's volume " + name + " holds " + base, fix: fmt.Sprintf("mount the volume %s at %s in this container", name, path.Dir(file))}, true
		}
	}
	// Many programs have a file of such a name, so another pod's says nothing about this one.
	common := slices.Contains([]string{"config", "tls", "ca", "token", "settings", "application"}, strings.TrimSuffix(base, path.Ext(base)))
	holder, found := c.idleHolder(in.w, base, common)
	return configGap{
		why: fmt.Sprintf("%s, though the %s %s holds %s", why, holder.Kind, holder.Name, base),
		fix: fmt.Sprintf("mount the %s %s at %s", holder.Kind, holder.Name, path.Dir(file)),
	}, found
}

// idleHolder finds a Secret or ConfigMap beside w that has a key and, if asked, that no pod mounts.
func (c *configCheck) idleHolder(w *workload, key string, unmounted bool) (objects.ID, bool) {
	if c.idle == nil {
		c.idle = map[[2]string][]objects.ID{}
		c.used = map[objects.ID]bool{}
		for _, id := range slices.Concat(c.all(objects.GroupKind{Kind: "ConfigMap"}), c.all(objects.GroupKind{Kind: "Secret"})) {
			held, _ := c.provide(id)
			for _, key := range held.keys() {
				c.idle[[2]string{id.Namespace, key}] = append(c.idle[[2]string{id.Namespace, key}], id)
			}
		}
		for _, other := range c.workloads {
			for _, volume := range other.pod.Get("volumes").Items() {
				for _, id := range c.volumeContent(other, volume).sources {
					c.used[id] = true
				}
			}
		}
	}
	for _, id := range c.idle[[2]string{w.Namespace(), key}] {
		if !unmounted || !c.used[id] {
			return id, true
		}
	}
	return objects.ID{}, false
}
