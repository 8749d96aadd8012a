package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// ConfigNotMounted names this rule.
const ConfigNotMounted findings.Rule = "config-not-mounted"

var configNotMountedRule = Rule{
	ID: ConfigNotMounted, run: configNotMounted,
	Summary: "A flag or variable names a file that no mount supplies.",
}

// configNotMounted finds a flag, variable or setting that names a file which no mount supplies.
func configNotMounted(x *index) {
	c := &configCheck{providers: x.provided(), said: map[configSaid]bool{}}
	for _, w := range x.workloads {
		if !x.unreadable[w.Object] && !w.IsOperatorPod() {
			for container := range objects.Containers(w.pod) {
				c.container(configContainer{w, container, configMountsOf(w.pod, container)})
			}
		}
	}
}

type configCheck struct {
	*providers
	said map[configSaid]bool
	// idle holds the Secrets and ConfigMaps by namespace and key, and used those that some pod mounts. Both are filled on demand.
	idle map[[2]string][]objects.ID
	used map[objects.ID]bool
}

// pathsKey is the key under which a file remembers its [configSettings].
type pathsKey struct{ decoded bool }

type configSaid struct {
	about *objects.Object
	file  string
}

type configContainer struct {
	w      *workload
	spec   *doc.Node
	mounts []configMount
}

// A configGap says why a file is not there.
type configGap struct {
	why, fix string
	certain  bool
}

func (c *configCheck) fail(in configContainer, at *doc.Node, file, message string, gap configGap) {
	if said := (configSaid{in.w.Object, file}); !c.said[said] {
		c.said[said] = true
		finding := in.w.Errorf(ConfigNotMounted, at, "%s", message).WithFix(gap.fix)
		c.reportAbout(in.w, finding.AsWarningIf(!gap.certain))
	}
}

func (c *configCheck) container(in configContainer) {
	paths := c.configPaths(in.w, in.spec)
	named := func(file string) bool {
		return slices.ContainsFunc(paths, func(n configPath) bool { return n.file == file })
	}
	for _, m := range in.mounts {
		content := c.volumeContent(in.w, m.volume)
		if m.subPath != "" && content.closed && len(content.absent) == 0 && !content.has(path.Clean(m.subPath)) {
			c.missingSubPath(in, m, slices.ContainsFunc(paths, func(n configPath) bool { return n.file == m.dir && !n.scripted }))
		}
		if base := path.Base(m.dir); m.subPath == "" && path.Ext(base) != "" && !m.at.Get("subPathExpr").IsSet() &&
			slices.ContainsFunc(content.files, func(f configFile) bool { return f.name == base }) && !named(path.Join(m.dir, base)) {
			c.fail(in, m.at.Get("mountPath"), m.dir,
				fmt.Sprintf("With no subPath, %s is a folder that holds %s, not the file. Reading it would fail with \"is a directory\".", m.dir, base),
				configGap{fix: "add subPath: " + base + " to the mount", certain: named(m.dir)})
		}
	}
	for _, n := range paths {
		if gap, missing := c.gap(in, n); missing {
			outcome := "The program would fail with \"no such file or directory\"."
			isInput := n.by == "" || !n.variable || configSays(n.by, configInputWords) || strings.Contains(strings.ToUpper(n.by), "CONFIG")
			gap.certain = gap.certain && !n.scripted && isInput
			if !gap.certain {
				outcome = "Unless something else supplies it, the program would not find it."
			}
			c.fail(in, n.at, n.file, fmt.Sprintf("%s names %s, but %s. %s", cmp.Or(n.by, "An argument"), n.file, gap.why, outcome), gap)
		}
	}
	for _, m := range in.mounts {
		if content := c.volumeContent(in.w, m.volume); content.mayHoldPaths {
			for _, f := range content.files {
				c.inside(in, m, f, named)
			}
		}
	}
	c.siblingPaths(in)
}

// missingSubPath reports a subPath that is no file of its volume. Charts also mount optional files in this way,
// so it is an error only if the container is told to read the file, or the volume has one that no mount shows.
func (c *configCheck) missingSubPath(in configContainer, m configMount, named bool) {
	content := c.volumeContent(in.w, m.volume)
	gap := c.lacking(in, &m, path.Clean(m.subPath))
	hasUnmounted := slices.ContainsFunc(content.files, func(f configFile) bool {
		return path.Ext(f.name) == path.Ext(m.subPath) && !in.w.pod.Any(func(n *doc.Node) bool { return n.Str() == f.name })
	})
	gap.certain = gap.certain && (named || path.Ext(m.dir) != "" && hasUnmounted)
	if !gap.certain && len(content.sources) > 0 {
		// Every pod of a chart repeats the mount, and one key serves them all.
		said := configSaid{c.get(content.sources[0]), m.subPath}
		if c.said[said] {
			return
		}
		c.said[said] = true
	}
	c.fail(in, m.at.Get("subPath"), m.dir,
		fmt.Sprintf("The subPath %s is no file of its volume: %s. The kubelet would mount an empty folder at %s.", m.subPath, gap.why, m.dir), gap)
}

// maxUnnamedConfig is the size above which a file that no flag names is taken for data, such as a dashboard.
const maxUnnamedConfig = 16 << 10

// inside follows the paths in a mounted file. Containers share such files, so any that has the path will do.
func (c *configCheck) inside(in configContainer, m configMount, f configFile, named func(file string) bool) {
	text, holder, at := f.text()
	if !strings.Contains(text, "/") || path.Ext(f.name) == ".sh" || strings.HasPrefix(text, "#!") {
		return
	}
	mounted := configPathOf(m, f)
	read := named(mounted)
	if mounted == "" || !read && len(text) > maxUnnamedConfig {
		return
	}
	for _, n := range doc.Derive(at, pathsKey{decoded: text != at.Str()}, func() []configPath { return configSettings(text) }) {
		var gap configGap
		var missing bool
		if n.folder {
			gap, missing = c.folderGap(in, n, m, f)
		} else {
			gap, missing = c.gap(in, n)
		}
		if !missing || c.otherContainerHas(in, n) {
			continue
		}
		gap.certain = gap.certain && read
		file := n.file
		if holder.Is("", "Secret") {
			// Nothing of a Secret's value may be printed, not even a path.
			n.by = "A setting"
			file = "a file"
			gap.why = "no mount of the container supplies it"
			gap.fix = "mount the file, or correct the path in the Secret"
		}
		c.fail(in, m.at, n.file, fmt.Sprintf("%s in %s of the %s names %s, but %s. The program would not find it.", n.by, f.key, holder.Blame(), file, gap.why), gap)
	}
}

func (c *configCheck) otherContainerHas(in configContainer, n configPath) bool {
	for other := range objects.Containers(in.w.pod) {
		if mount, name := coveringMount(configMountsOf(in.w.pod, other), n.file); other != in.spec && mount != nil {
			if content := c.volumeContent(in.w, mount.volume); !content.closed || content.has(name) {
				return true
			}
		}
	}
	return false
}
