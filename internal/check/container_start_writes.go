package check

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/shell"
	"sluice.dev/sluice/internal/doc"
)

// A namedPath is an absolute path in a container's settings.
type namedPath struct {
	file string
	// by is the flag, variable or command that it is given to, or "".
	by string
	at *doc.Node
}

// namedPaths yields the paths that are the whole value of a flag or variable.
func namedPaths(container *doc.Node) iter.Seq[namedPath] {
	return func(yield func(namedPath) bool) {
		for flag := range launchFlags(container) {
			if file := configFileIn(strings.TrimSuffix(flag.value, "/")); file != "" && !yield(namedPath{file, flag.name, flag.at}) {
				return
			}
		}
		for _, variable := range container.Get("env").Items() {
			value := variable.Get("value")
			if file := configFileIn(strings.TrimSuffix(value.Str(), "/")); file != "" && !yield(namedPath{file, variable.Get("name").Str(), value}) {
				return
			}
		}
	}
}

// writtenEndings end the names of the settings that say where a program writes.
var writtenEndings = []string{
	"logfile", "logdir", "pidfile", "datadir", "datadirectory", "datapath", "dbpath", "cachedir", "tmpdir", "tempdir",
	"workdir", "storagepath", "tsdbpath", "outputdir", "outputfile", "pgdata",
}

// writes finds a path that the container is told to write, and cannot. The program may never come to it, so that is a warning.
func (c startingContainer) writes() {
	var written []namedPath
	for named := range namedPaths(c.spec) {
		name := settingWord(named.by)
		// A chart's Jobs are given all of its server's variables, whatever they run.
		borrowed := c.w.Is("batch", "Job") && c.spec.Get("env").Find("name", named.by) != nil
		// A database of locations is only read.
		if !borrowed && endsWithAny(name, writtenEndings...) && !containsAny(name, "geoip", "geolite", "maxmind", "mmdb") {
			written = append(written, named)
		}
	}
	if argv := argvOf(c.spec); len(argv) > 0 && shell.Is(argv[0].Str()) {
		for _, script := range argv[1:] {
			for _, word := range shell.Writes(script.Str()) {
				if file := configFileIn(strings.TrimSuffix(word, "/")); file != "" {
					written = append(written, namedPath{file, "The script", script})
				}
			}
		}
	}
	for _, named := range written {
		if why, fix := c.whyReadOnly(named.file); why != "" {
			c.warn(named.at, fmt.Sprintf(`%s writes to %s, but %s. That would fail with "read-only file system".`, named.by, named.file, why), fix)
			return
		}
	}
}

// whyReadOnly returns "" for a path that may be writable.
func (c startingContainer) whyReadOnly(file string) (why, fix string) {
	holdsMount := slices.ContainsFunc(c.mounts, func(m configMount) bool { return m.dir != file && isWithin(m.dir, file) })
	mount, _ := coveringMount(c.mounts, file)
	switch {
	case holdsMount:
	case mount == nil:
		if c.spec.Get("securityContext", "readOnlyRootFilesystem").IsTrue() && !isWithin(file, "/dev") && !isWithin(file, "/proc") && !isWithin(file, "/sys") {
			return "the root file system is read-only and no mount covers that path", "mount an emptyDir or a claim at " + folderOf(file)
		}
	case isAlwaysReadOnly(mount.volume):
		return fmt.Sprintf("the volume %s is always read-only", mount.at.Get("name").Str()), "copy the files to an emptyDir and change them there, or write elsewhere"
	case c.w.pod.Get("containers").Len() > 1 || mount.volume.Get("hostPath").IsSet():
		// A read-only mount of another's data or logs is for reading them.
	case mount.at.Get("readOnly").IsTrue():
		return fmt.Sprintf("the volume %s is mounted readOnly", mount.at.Get("name").Str()), "remove readOnly from the mount, or write elsewhere"
	}
	return "", ""
}

// folderOf takes a path with no extension for a folder itself.
func folderOf(file string) string {
	if path.Ext(file) == "" {
		return file
	}
	return path.Dir(file)
}
