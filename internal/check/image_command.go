package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/shell"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// ImageCommand names this rule.
const ImageCommand findings.Rule = "image-command"

var imageCommandRule = Rule{
	ID: ImageCommand, run: imageCommand,
	Summary: "A container's command or arguments do not fit its image's entry point.",
}

const notExecutable = `("executable file not found")`

func imageCommand(x *index) {
	programs := x.programsByImage()
	for _, w := range x.workloads {
		for c := range x.imageContainers(w) {
			var finding findings.Finding
			var found bool
			switch {
			case c.Get("command").Len() > 0:
				finding, found = c.judgeCommand(len(programs[c.Get("image").Str()]) > 1)
			case c.Get("args").Len() > 0 && c.image.Config != nil:
				finding, found = c.judgeArgs()
			}
			if !found {
				finding, found = x.missingTool(c)
			}
			if !found {
				finding, found = c.offPath()
			}
			if found {
				x.reportFromLock(w, c.Get("image"), finding)
			}
		}
	}
}

// programsByImage returns the first words of the commands that each inspected image is run with. Its own entry point is "".
func (x *index) programsByImage() map[string]map[string]bool {
	if x.images == nil {
		return nil
	}
	programs := map[string]map[string]bool{}
	for _, w := range x.workloads {
		for c := range x.imageContainers(w) {
			image := c.Get("image").Str()
			if programs[image] == nil {
				programs[image] = map[string]bool{}
			}
			programs[image][c.firstOf("command").Str()] = true
		}
	}
	return programs
}

func (c imageContainer) firstOf(list string) *doc.Node {
	if items := c.Get(list).Items(); len(items) > 0 {
		return items[0]
	}
	return nil
}

// judgeCommand is told whether the image is run with other programs too, which shows that it holds several.
func (c imageContainer) judgeCommand(severalPrograms bool) (finding findings.Finding, found bool) {
	at := c.firstOf("command")
	config := c.image.Config
	program := at.Str()
	switch {
	case strings.HasPrefix(program, "-"):
		return c.w.Errorf(ImageCommand, at, "The command of container %q starts with a flag. A command replaces the image's entry point, "+
			"so the container would never start %s.", c.name(), notExecutable).WithFix("move the flags to args"), true
	case isCommandLine(program) && !c.w.needsWindows():
		return c.unsplitCommand(at), true
	case config == nil || strings.Contains(program, "$(") || c.mounts(program):
		return finding, false
	case isProgramEntry(config) && len(config.Cmd) > 0 && program == config.Cmd[0] && !strings.Contains(program, "/") && !slices.ContainsFunc(config.Entrypoint, sameProgram(program)):
		return c.w.Errorf(ImageCommand, at, "In the image of container %q, %s is an argument of the entry point %s. A command replaces the entry point, "+
			"so the container would probably never start %s.", c.name(), program, config.Entrypoint[0], notExecutable).
			WithFix("write args instead of command").AsWarning(), true
	}
	own := programInstead(config, program, severalPrograms)
	if own == "" {
		return finding, false
	}
	return c.w.Errorf(ImageCommand, at, "Container %q runs %s, but its image starts %s. Unless the image has both, "+
		`the container would never start ("no such file or directory").`, c.name(), program, own).
		WithFixf("run %s, leave the command out, or use the version of the image that has %s", own, program).AsWarning(), true
}

// isCommandLine reports whether a program's name is really several words.
func isCommandLine(program string) bool {
	return strings.ContainsAny(program, " \n") && !strings.Contains(program, `\`)
}

func (c imageContainer) unsplitCommand(at *doc.Node) findings.Finding {
	return c.w.Errorf(ImageCommand, at, "The program of container %q has white space in its name. No shell splits it into words, "+
		"so the container would never start %s, unless a file has that very name.", c.name(), notExecutable).
		WithFix("make each word an item of the list, or put sh and -c before it").AsWarning()
}

func (c imageContainer) mounts(file string) bool {
	mount, _ := coveringMount(configMountsOf(c.w.pod, c.Node), resolveProgram(c.workingDir(), file))
	return mount != nil
}

func (c imageContainer) workingDir() string {
	if dir := c.Get("workingDir").Str(); dir != "" {
		return dir
	}
	return c.image.Config.WorkingDir
}

// startsAnotherProgram reports whether the command is not what the image is built to run, so that its ports say nothing.
func (c imageContainer) startsAnotherProgram() bool {
	words := slices.Concat(c.image.Config.Entrypoint, c.image.Config.Cmd)
	program := c.firstOf("command").Str()
	return program != "" && len(words) > 0 && !slices.ContainsFunc(words, sameProgram(program))
}

// judgeArgs is for a container that has no command.
func (c imageContainer) judgeArgs() (finding findings.Finding, found bool) {
	at := c.firstOf("args")
	config := c.image.Config
	first := at.Str()
	entry := config.Entrypoint
	switch {
	case len(entry) == 0 && strings.HasPrefix(first, "-"):
		finding = c.w.Errorf(ImageCommand, at, "The image of container %q has no entry point, so args replace its whole command. "+
			"They start with a flag, so the container would never start %s.", c.name(), notExecutable)
		if len(config.Cmd) == 0 { // It is not built to run as it is, so a webhook may supply the command.
			return finding.WithFix("name the program in command").AsWarning(), true
		}
		return finding.WithFixf("name the program in command; the image's own is %s", config.Cmd[0]), true
	case len(entry) == 0 && isCommandLine(first):
		return c.unsplitCommand(at), true
	case len(entry) == 3 && shell.Is(entry[0]) && entry[1] == "-c" && !strings.ContainsAny(entry[2], "@*") && !strings.Contains(entry[2], "$0") && !strings.Contains(entry[2], "$1"):
		return c.w.Errorf(ImageCommand, at, "The entry point of container %q is a line for the shell that passes on no arguments, so args would be ignored.", c.name()).
			WithFix("name the program in command").AsWarning(), true
	case !isProgramEntry(config) || len(config.Cmd) > 0 && config.Cmd[0] == first:
		return finding, false
	case shell.Is(first) || sameProgram(first)(entry[0]):
		return c.w.Errorf(ImageCommand, at, "The args of container %q start with the program %s, but they follow the image's entry point, %s. "+
			"That would take it for an argument, and probably refuse it.", c.name(), first, entry[0]).
			WithFix("write command instead of args").AsWarning(), true
	}
	return finding, false
}
