package check

import (
	"strings"

	"sluice.dev/sluice/internal/check/shell"
	"sluice.dev/sluice/internal/doc"
)

// A containerCommand is a program and its arguments, which the runtime starts in a container.
type containerCommand struct {
	// role is the field that holds it, such as "livenessProbe".
	role string
	argv []*doc.Node
}

// probeAndHookCommands returns the commands that a container may run on without.
func probeAndHookCommands(container *doc.Node) (commands []containerCommand) {
	for _, keys := range [][]string{{"startupProbe"}, {"livenessProbe"}, {"readinessProbe"}, {"lifecycle", "postStart"}, {"lifecycle", "preStop"}} {
		if argv := container.Get(keys...).Get("exec", "command").Items(); len(argv) > 0 {
			commands = append(commands, containerCommand{keys[len(keys)-1], argv})
		}
	}
	return commands
}

// script returns what the command hands to a shell with -c, or "".
func (c containerCommand) script() string {
	rest, inline := shellOperands(c.argv)
	if !shell.Is(c.argv[0].Str()) || !inline || len(rest) == 0 {
		return ""
	}
	return rest[0].Str()
}

// programs returns the command's own program, and those that start the commands of its script.
func (c containerCommand) programs() []string {
	return append([]string{c.argv[0].Str()}, shell.Programs(c.script())...)
}

// shellOperands returns what follows a shell's options. inline says that -c is among those.
func shellOperands(argv []*doc.Node) (rest []*doc.Node, inline bool) {
	rest = argv[1:]
	for len(rest) > 0 && isShellOption(rest[0].Str()) {
		option := rest[0].Str()
		rest = rest[1:]
		inline = inline || option[0] == '-' && !strings.HasPrefix(option, "--") && strings.Contains(option, "c")
		if !strings.HasPrefix(option, "--") && strings.ContainsAny(option, "oO") && len(rest) > 0 {
			rest = rest[1:] // It names an option, as in -o pipefail.
		}
	}
	return rest, inline
}

func isShellOption(word string) bool {
	return word != "" && (word[0] == '-' || word[0] == '+') && !strings.ContainsAny(word, " \n")
}
