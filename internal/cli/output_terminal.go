package cli

import (
	"os"

	"golang.org/x/term"

	"sluice.dev/sluice/internal/report"
)

// isTerminal reports whether file is a terminal that understands escape sequences.
func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

func paletteFor(file *os.File) report.Palette {
	return report.Palette{Colour: os.Getenv("NO_COLOR") == "" && isTerminal(file)}
}

// eraseInterrupt removes the ^C that a terminal has echoed.
func (a *app) eraseInterrupt() {
	if a.terminal != nil {
		a.printStderr(eraseLine)
	}
}
