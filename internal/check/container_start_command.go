package check

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/shell"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// commands judges the container's own command, and those of its probes and hooks.
func (c startingContainer) commands() {
	argv := argvOf(c.spec)
	ownProgram := c.spec.Get("command").Len() > 0
	if ownProgram {
		c.command(argv, true)
	}
	if !slices.ContainsFunc(argv, mayInterpret) {
		c.plainArguments(argv, ownProgram)
	}
	for _, command := range probeAndHookCommands(c.spec) {
		c.command(command.argv, false)
		if !slices.ContainsFunc(command.argv, mayInterpret) {
			c.shellOperator(command.argv)
		}
	}
}

// command judges a program and its arguments. fatal says that the container cannot run without it.
func (c startingContainer) command(argv []*doc.Node, fatal bool) {
	program := argv[0].Str()
	switch {
	case len(strings.Fields(program)) > 1:
		// The container's own command is image-command's to report, and a Windows path may well have spaces.
		if !fatal && program[1] != ':' {
			c.warn(argv[0], `The first item of a command is the program's name, spaces and all, so this would fail with "executable file not found".`,
				"give each word an item of its own, or run the line with `sh -c`")
		}
	case shell.IsBuiltin(program):
		c.warn(argv[0], fmt.Sprintf(`Only a shell knows the word %q, and none runs this command, so it would fail with "executable file not found".`, program), "run the whole line with `sh -c`")
	case shell.Is(program):
		c.shellCommand(argv, fatal)
	default:
		c.script(argv[0], program, fatal)
	}
}

// mayInterpret reports whether a word starts something that splits and expands the words after it, as a shell or a script does.
func mayInterpret(word *doc.Node) bool {
	name := path.Base(word.Str())
	return shell.Is(name) || path.Ext(name) == ".sh" || slices.Contains([]string{"-c", "-ec", "cmd", "cmd.exe", "powershell", "powershell.exe", "pwsh"}, name)
}

// shellCommand judges what a shell is given to run.
func (c startingContainer) shellCommand(argv []*doc.Node, fatal bool) {
	switch rest, inline := shellOperands(argv); {
	case len(rest) == 0 && inline:
		c.fail(argv[len(argv)-1], fatal, `The shell is given -c and no script, so it would exit with "-c requires an argument". A command also drops the image's own arguments.`,
			"put the script in the next item, or in args")
	case len(rest) == 0:
	case !inline && strings.ContainsAny(rest[0].Str(), " \n"):
		c.warn(rest[0], "Without -c the shell takes this script for the name of a file, and would not find it.", "put -c in an item of its own before the script")
	case !inline:
		c.lineEnds(rest[0], rest[0].Str(), false)
	case shell.HasStrayFlag(rest[0].Str()):
		c.warn(rest[0], `A line of this script starts with a flag, but does not continue the line before it. The shell would take the flag for a program, which is "not found".`,
			"end the line before it with a backslash, and nothing after that")
	case isSplitScript(rest):
		c.warn(rest[1], "The shell runs only the first item after -c. This one would become its $0, and never be run or passed on.", "join the items into one script")
	case !strings.ContainsAny(strings.TrimSpace(rest[0].Str()), " \n"):
		// A shell runs a file that has no #! line itself, so only the mode matters.
		c.executeBit(rest[0], strings.TrimSpace(rest[0].Str()), fatal)
	}
}

// isSplitScript reports whether the items after -c go on beyond a script that never reads them.
func isSplitScript(items []*doc.Node) bool {
	script := items[0].Str()
	if len(items) < 2 || containsAny(script, "$0", "$1", "$2", "$@", "$*", "${0", "${1", "${@", "${*", "getopts") {
		return false
	}
	// One more word is the usual way to name the shell in its messages.
	return len(items) > 2 || !strings.ContainsAny(script, " \n") || strings.ContainsAny(items[1].Str(), " \n")
}

// plainArguments finds a shell's syntax in arguments that no shell will read. The image's entry point may be a script, so these are warnings.
func (c startingContainer) plainArguments(argv []*doc.Node, ownProgram bool) {
	if ownProgram && c.shellOperator(argv) {
		return
	}
	for _, item := range argv {
		word := item.Str()
		if name := c.shellVariableIn(word); name != "" {
			c.warn(item, fmt.Sprintf("No shell runs this command, so the program would get the text $%s, and not the variable's value.", name),
				fmt.Sprintf("write $(%s), which Kubernetes expands", name))
			return
		}
		// Redis joins its arguments into lines of configuration, and so takes both forms.
		flag, _, spaced := strings.Cut(word, " ")
		if spaced && len(flag) > 2 && strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && !launches(c.spec, "redis", "valkey", "keydb") {
			c.warn(item, fmt.Sprintf("The flag %s, with its value, is one argument, which most programs refuse as an unknown flag.", flag),
				"join the two with =, or give the value an item of its own")
			return
		}
	}
}

func (c startingContainer) shellOperator(argv []*doc.Node) (reported bool) {
	i := slices.IndexFunc(argv, func(item *doc.Node) bool {
		return slices.Contains([]string{"&&", "||", "|", ">", ">>", "2>&1"}, item.Str())
	})
	// A command that starts with one of the shell's words is reported already.
	if i < 0 || shell.IsBuiltin(argv[0].Str()) {
		return false
	}
	c.warn(argv[i], fmt.Sprintf("No shell runs this command, so the program would get %s as an argument.", argv[i].Str()), "run the whole line with `sh -c`")
	return true
}

// shellVariableIn returns one of the container's variables that a word names as $NAME or ${NAME}, or "".
func (c startingContainer) shellVariableIn(word string) string {
	// Text with spaces is a program for some interpreter.
	if !strings.Contains(word, "$") || strings.ContainsAny(word, " \n") {
		return ""
	}
	// Spring and Fluent Bit expand ${NAME} in their own settings.
	if strings.Contains(word, "${") && (containsAny(word, "--spring.", "-Dspring.") || launches(c.spec, "fluent-bit")) {
		return ""
	}
	found := ""
	os.Expand(word, func(name string) string {
		if c.spec.Get("env").Find("name", name) != nil {
			found = cmp.Or(found, name)
		}
		return ""
	})
	return found
}

// mountedFile returns the file of a ConfigMap or Secret that a path leads to.
func (c startingContainer) mountedFile(name string) (file configFile, mount *configMount) {
	if strings.HasPrefix(name, "./") {
		name = path.Join(c.spec.Get("workingDir").Str(), name)
	}
	mount, inVolume := coveringMount(c.mounts, name)
	// Windows knows no modes or #! lines, and takes CRLF.
	if mount == nil || c.w.needsWindows() {
		return file, nil
	}
	for _, f := range c.volumeContent(c.w, mount.volume).files {
		if f.name == inVolume && f.from != nil {
			return f, mount
		}
	}
	return file, nil
}

// script judges a mounted file that the runtime is told to execute.
func (c startingContainer) script(at *doc.Node, name string, fatal bool) {
	if c.executeBit(at, name, fatal) || c.lineEnds(at, name, fatal) {
		return
	}
	file, _ := c.mountedFile(name)
	if text, holder, content := file.text(); text != "" && holder.Is("", "ConfigMap") && !objects.IsCiphertext(content) && !strings.HasPrefix(text, "#!") {
		c.fail(at, fatal, fmt.Sprintf(`%s does not start with a #! line, so running it would fail with "exec format error".`, name),
			fmt.Sprintf("make #!/bin/sh the very first line of %s in the %s", file.key, holder.Blame()))
	}
}

func (c startingContainer) executeBit(at *doc.Node, name string, fatal bool) (reported bool) {
	file, mount := c.mountedFile(name)
	if mount == nil {
		return false
	}
	const anyMayExecute, othersMayExecute = 0o111, 0o011
	mode := statedMode(mount.volume, file).IntOr(defaultFileMode)
	// The file belongs to root, and an fsGroup adds no execute bit.
	isRoot := objects.EffectiveSecurity(c.w.pod, c.spec, "runAsUser").IntOr(0) == 0 && !objects.EffectiveSecurity(c.w.pod, c.spec, "runAsNonRoot").IsTrue()
	if mode&othersMayExecute != 0 || mode&anyMayExecute != 0 && isRoot {
		return false
	}
	c.fail(at, fatal && mode&anyMayExecute == 0, fmt.Sprintf(`%s is mounted with mode %#o and belongs to root, so running it would fail with "permission denied".`, name, mode),
		fmt.Sprintf("set defaultMode: 0555 on the volume %s, or run the file with `sh`", mount.at.Get("name").Str()))
	return true
}

func (c startingContainer) lineEnds(at *doc.Node, name string, fatal bool) (reported bool) {
	file, _ := c.mountedFile(name)
	text, holder, _ := file.text()
	first, _, _ := strings.Cut(text, "\n")
	if !strings.HasSuffix(first, "\r") {
		return false
	}
	c.fail(at, fatal, fmt.Sprintf(`%s has Windows line ends. The carriage return would count as part of each line's last word, so it would fail with "not found".`, name),
		fmt.Sprintf("save %s in the %s with LF line ends", file.key, holder.Blame()))
	return true
}
