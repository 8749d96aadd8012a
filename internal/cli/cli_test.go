package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for commands := []*cobra.Command{new(app).rootCommand()}; len(commands) > 0; commands = commands[1:] {
		cmd := commands[0]
		commands = append(commands, cmd.Commands()...)
		assert.Contains(t, cmd.Example, cmd.CommandPath(), "%s has no example of itself", cmd.CommandPath())
		for _, args := range invocations(cmd.Example) {
			a := &app{output: formatText}
			target, rest, err := a.rootCommand().Find(args)
			require.NoError(t, err, args)
			require.NoError(t, target.ParseFlags(rest), args)
			assert.NoError(t, target.ValidateArgs(target.Flags().Args()), args)
			assert.NoError(t, a.checkFormat(target), args)
		}
	}
}

// invocations returns the arguments of each use of sluice in lines of shell.
func invocations(script string) [][]string {
	ends := strings.NewReplacer(" | ", "\n", " && ", "\n", " > ", "\n", " < ", "\n", " # ", "\n", "(", "\n", ")", "\n")
	var all [][]string
	for command := range strings.Lines(ends.Replace(script)) {
		if words := strings.Fields(command); len(words) > 0 && words[0] == "sluice" {
			all = append(all, words[1:])
		}
	}
	return all
}
