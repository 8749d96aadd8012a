package check

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/shell"
	"sluice.dev/sluice/internal/kube/images"
)

// wrapperPrograms run the command that they are given.
var wrapperPrograms = []string{"--", "env", "tini", "tini-static", "dumb-init", "catatonit", "init", "gosu", "su-exec", "busybox", "go-runner", "launcher"}

// resolveProgram makes a relative path absolute. A bare name, which is looked for on PATH, stays as it is.
func resolveProgram(workingDir, program string) string {
	if path.IsAbs(program) || !strings.Contains(program, "/") {
		return program
	}
	return path.Join("/", workingDir, program)
}

// isOnPath reports whether a program is a bare name, or in a folder such as /usr/local/bin. Images fill those with tools and links.
func isOnPath(program string) bool {
	return !strings.Contains(program, "/") || strings.HasSuffix(path.Dir(program), "bin")
}

func sameProgram(program string) func(string) bool {
	return func(word string) bool { return path.Base(word) == path.Base(program) }
}

// programInstead returns what the image starts, if that suggests that it does not have program, or else "".
func programInstead(config *images.Config, program string, severalPrograms bool) string {
	words := slices.Concat(config.Entrypoint, config.Cmd)
	if len(words) == 0 || shell.Is(program) || !path.IsAbs(program) && strings.Contains(program, "/") {
		return ""
	}
	// The same name in another place has most likely moved.
	if i := slices.IndexFunc(words, sameProgram(program)); i >= 0 {
		own := resolveProgram(config.WorkingDir, words[i])
		isArgument := i > 0 && !strings.Contains(own, "/")
		linked := strings.TrimPrefix(own, "/usr") == strings.TrimPrefix(program, "/usr")
		bothFound := isOnPath(own) && isOnPath(program) && (!path.IsAbs(own) || !path.IsAbs(program))
		if isArgument || linked || bothFound {
			return ""
		}
		return own
	}
	mentioned := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, program) })
	if mentioned || severalPrograms || isOnPath(program) || len(config.Entrypoint) == 0 || shell.Is(words[0]) || path.Ext(program) != "" {
		return ""
	}
	return words[0]
}

// isProgramEntry reports whether an entry point is the program itself, and not a wrapper that may run its arguments.
func isProgramEntry(config *images.Config) bool {
	if len(config.Entrypoint) == 0 {
		return false
	}
	last := path.Base(config.Entrypoint[len(config.Entrypoint)-1])
	isScript := strings.HasSuffix(last, ".sh") || containsAny(last, "entry", "start", "run", "wrap", "exec")
	return !isScript && !strings.HasPrefix(last, "-") && !slices.Contains(wrapperPrograms, last) && !shell.Is(config.Entrypoint[0])
}
