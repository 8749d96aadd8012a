package shell

import (
	"slices"
	"strings"
)

// These read a script line by line, and give up where its flow is in doubt, which the commands of [Split] do not show.

// Programs returns the programs that a script cannot do without.
func Programs(script string) (programs []string) {
	// Such a script looks before it runs a program, or holds text that is not commands.
	if containsAny(script, "command -v", "which ", "type ", "<<", "()") {
		return nil
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(";&|`", r) }
	isKeyword := func(word string) bool {
		return slices.Contains([]string{"if", "then", "else", "until", "while", "do", "!", "exec"}, word)
	}
	for line := range strings.Lines(script) {
		if hasFallback(line) || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for command := range strings.FieldsFuncSeq(strings.ReplaceAll(line, "$(", ";"), isSeparator) {
			if words := slices.DeleteFunc(strings.Fields(command), isKeyword); len(words) > 0 {
				programs = append(programs, words[0])
			}
		}
	}
	return programs
}

// hasFallback reports whether a line goes on after a command of it has failed.
func hasFallback(line string) bool {
	_, fallback, has := strings.Cut(line, "||")
	return has && !strings.HasPrefix(strings.TrimSpace(fallback), "exit")
}

// Writes returns the words that name what a script changes, on the lines that it is sure to reach.
func Writes(script string) (written []string) {
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(script, "&&", "\n"), ";", "\n")) {
		words := strings.Fields(line)
		if len(words) < 2 || strings.HasPrefix(words[0], "#") || slices.Contains(words, "||") {
			continue
		}
		if slices.Contains([]string{"if", "case", "[", "[[", "test"}, words[0]) {
			break
		}
		// What follows may be run in another file system.
		if containsAny(line, "chroot ", "nsenter ", "kubectl exec ") {
			break
		}
		changesLast := slices.Contains([]string{"chmod", "chown", "cp", "touch"}, words[0]) || words[0] == "sed" && strings.HasPrefix(words[1], "-i")
		redirects := slices.Contains([]string{">", ">>"}, words[len(words)-2])
		if changesLast || redirects {
			written = append(written, words[len(words)-1])
		}
		// The lines of a here-document are text.
		if strings.Contains(line, "<<") {
			break
		}
	}
	return written
}

// HasStrayFlag reports whether a command of a script starts with --. In an array, a case, a here-document or a string, a line may.
func HasStrayFlag(script string) bool {
	if !strings.Contains(script, "\n") || containsAny(script, "=(", "case ", "<<") {
		return false
	}
	continued := false
	quotes := 0
	for line := range strings.Lines(script) {
		if !continued && quotes%2 == 0 && strings.HasPrefix(strings.TrimSpace(line), "--") {
			return true
		}
		continued = strings.HasSuffix(line, "\\\n")
		quotes += strings.Count(line, `"`) + strings.Count(line, "'")
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
