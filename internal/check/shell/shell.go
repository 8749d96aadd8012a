// Package shell reads shell scripts, and runs nothing.
package shell

import (
	"path"
	"slices"
)

// Names returns the programs that are shells.
func Names() []string { return []string{"sh", "bash", "ash", "dash", "zsh"} }

// Is reports whether a program, by its name or its path, is a shell.
func Is(program string) bool { return slices.Contains(Names(), path.Base(program)) }

// builtins are a shell's own commands and keywords that images do not also have as programs.
var builtins = []string{".", ":", "[[", "case", "cd", "eval", "exec", "exit", "export", "for", "if", "set", "source", "trap", "ulimit", "until", "while"}

// IsBuiltin reports whether only a shell can run a command that starts with word.
func IsBuiltin(word string) bool { return slices.Contains(builtins, word) }
