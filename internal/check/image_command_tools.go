package check

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/shell"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// usualTools are what commands and probes expect of any image, beside a shell.
var usualTools = []string{"cat", "chmod", "chown", "cp", "curl", "echo", "grep", "ls", "mkdir", "nc", "pgrep", "rm", "sleep", "tail", "test", "touch", "wget"}

// missingTool finds a command that needs what the image is known to lack. A mirror may hold another build, so that is a warning.
func (x *index) missingTool(c imageContainer) (finding findings.Finding, found bool) {
	lacked := c.lackedTools()
	if len(lacked) == 0 {
		return finding, false
	}
	commands := probeAndHookCommands(c.Node)
	if argv := argvOf(c.Node); len(argv) > 0 && (c.Get("command").Len() > 0 || shell.Is(argv[0].Str())) {
		commands = slices.Insert(commands, 0, containerCommand{"command", argv})
	}
	// A container that installs packages, or is handed programs, has more than its image.
	supplied := c.Get("env").Find("name", "PATH") != nil || containsAny(x.settingsText(c.w, c.Node), "apk ", "apt ", "apt-get ", "path=/", "path=$") ||
		saysAny(c.Get("lifecycle"), "apk ", "apt ", "apt-get ")
	in := configContainer{c.w, c.Node, configMountsOf(c.w.pod, c.Node)}
	supplied = supplied || slices.ContainsFunc([]string{"/bin", "/usr/bin", "/usr/local/bin"}, in.hasMountNear)
	for _, command := range commands {
		for _, program := range command.programs() {
			if !supplied && isOnPath(program) && slices.Contains(lacked, path.Base(program)) && !in.hasMountNear(program) {
				return c.w.Errorf(ImageCommand, command.argv[0], `The %s of container %q runs %s, which its image does not have. That would fail with "not found".`, command.role, c.name(), path.Base(program)).
					WithFix(command.alternative()).AsWarning(), true
			}
		}
		if name := x.lackedPath(in, command, lacked); name != "" {
			return c.w.Errorf(ImageCommand, command.argv[0], "The %s of container %q relies on %s, which belongs to another vendor's image and is not in this one.", command.role, c.name(), name).
				WithFix("use the image that the manifests were written for, or rewrite the " + command.role + " for this one").AsWarning(), true
		}
	}
	return finding, false
}

// lackedTools returns the programs and folders that the image is known not to have.
func (c imageContainer) lackedTools() (lacked []string) {
	repository, tag := repositoryAndTag(c.Node)
	distroless := (containsAny(tag, "distroless", "scratch") || strings.Contains(repository, "distroless")) && !containsAny(repository+tag, "debug", "shell", "busybox")
	for _, known := range knownImagesOf(c.Node) {
		distroless = distroless || known.Distroless
		lacked = append(lacked, known.Lacks...)
	}
	if distroless {
		return slices.Concat(lacked, shell.Names(), usualTools)
	}
	return lacked
}

func (c containerCommand) alternative() string {
	switch c.role {
	case "command", "postStart":
		return "run only what the image has, or use an image that has this program"
	case "preStop":
		return "to wait, use preStop.sleep; otherwise run only what the image has"
	}
	return "use an httpGet, tcpSocket or grpc probe, or run only what the image has"
}

// lackedPath returns a path in one of the lacked folders that a command, or a mounted script that it names, takes for granted.
func (x *index) lackedPath(in configContainer, command containerCommand, lacked []string) string {
	var texts []string
	for _, word := range command.argv {
		texts = append(texts, word.Str())
	}
	line := strings.Join(texts, " ")
	for _, file := range x.mountedFiles(in.w, in.spec) {
		if file.holder.Is("", "ConfigMap") && strings.HasSuffix(file.path, ".sh") && strings.Contains(line, file.path) {
			texts = append(texts, file.content)
		}
	}
	script := strings.Join(texts, "\n")
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "if ") || strings.HasPrefix(line, "mkdir ") {
			break // What follows may not be reached, or may have been made.
		}
		for _, name := range objects.PathsIn(line) {
			absent := slices.ContainsFunc(lacked, func(folder string) bool { return path.IsAbs(folder) && isWithin(name, folder) })
			if absent && !strings.HasPrefix(line, "#") && !in.hasMountNear(name) {
				return name
			}
		}
	}
	return ""
}

// offPath finds a script that calls the image's program by its bare name, although the program is in no folder of the usual PATH.
func (c imageContainer) offPath() (finding findings.Finding, found bool) {
	config := c.image.Config
	if config == nil || !isProgramEntry(config) || isOnPath(config.Entrypoint[0]) || c.Get("command").Len() == 0 || c.Get("env").Find("name", "PATH") != nil {
		return finding, false
	}
	own := resolveProgram(config.WorkingDir, config.Entrypoint[0])
	command := containerCommand{"command", argvOf(c.Node)}
	if strings.Contains(command.script(), "PATH=") || !slices.Contains(command.programs()[1:], path.Base(own)) {
		return finding, false
	}
	return c.w.Errorf(ImageCommand, command.argv[0], "Container %q has a shell run %s, but its image starts %s directly. Unless the image has a shell, and that folder on its PATH, "+
		`the container would fail with "not found".`, c.name(), path.Base(own), own).
		WithFix("leave the command out and give the program's arguments in args, where Kubernetes expands $(VARIABLE)").AsWarning(), true
}
