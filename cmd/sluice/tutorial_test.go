package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")
	fileHeading = regexp.MustCompile(`^(?://|#) (\S+\.\w+)\n`)
)

// TestTutorial follows docs/tutorial.md. A block that starts with a file's name writes that file.
// In a console block each command must print the lines below it, where ... stands for anything.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	t.Setenv("SLUICE_CACHE_DIR", t.TempDir())
	t.Chdir(t.TempDir())

	commands := 0
	for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
		language, text := block[1], block[2]
		if language != "console" {
			heading := fileHeading.FindStringSubmatch(text)
			require.NotNil(t, heading, "this block names no file:\n%s", text)
			require.NoError(t, os.MkdirAll(filepath.Dir(heading[1]), 0o755))
			require.NoError(t, os.WriteFile(heading[1], []byte(text), 0o644))
			continue
		}
		for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			follow(t, strings.Fields(command), strings.TrimSpace(want))
			commands++
		}
	}
	require.Positive(t, commands)
}

func follow(t *testing.T, command []string, want string) {
	t.Helper()
	if command[0] == "cd" {
		t.Chdir(command[1])
		return
	}
	output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	shouldFail := strings.Contains(want, "error[") || strings.Contains(want, "differs")
	require.Equal(t, shouldFail, err != nil, "%s: %v\n%s", command, err, output)
	pattern := `(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, `.*`) + `\z`
	require.Regexp(t, pattern, strings.TrimSpace(string(output)), "%s", command)
}
