package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/cluster"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/gate"
	"sluice.dev/sluice/internal/lockfile"
	"sluice.dev/sluice/internal/preflight"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/suggest"
)

// The exit codes.
const (
	exitFine      = 0
	exitFindings  = 1
	exitCannotRun = 2
)

// errFailed ends a command that has already reported its error findings or differences.
var errFailed = errors.New("failed")

// A usageError is a mistake on the command line that reads best as a finding.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if closest := suggest.Closest(unknown.GetSpecifiedName(), names); closest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, closest)
		}
	}
	return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
}

// A document is all of standard output under -o json. Its form is public.
type document struct {
	Findings findings.List `json:"findings"`
	// Error says why the command could not run.
	Error        string            `json:"error,omitempty"`
	Unchecked    check.Unchecked   `json:"unchecked,omitempty"`
	Facts        *cluster.Facts    `json:"facts,omitempty"`
	Evidence     map[string]string `json:"evidence,omitempty"`
	DryRun       *preflight.Tally  `json:"dryRun,omitempty"`
	Environments []treeSummary     `json:"environments,omitzero"`
	Objects      []*doc.Node       `json:"objects,omitzero"`
	Differences  []difference      `json:"differences,omitzero"`
	Targets      []publish.Result  `json:"targets,omitzero"`
	Notes        []gate.Note       `json:"notes,omitempty"`
	Pins         []lockfile.Change `json:"pins,omitzero"`
	Files        []string          `json:"files,omitzero"`
	Version      string            `json:"version,omitempty"`
}

// printf writes a result as text. The caller makes users' text printable.
func (a *app) printf(format string, args ...any) {
	if a.output == formatText {
		_, _ = fmt.Fprintf(a.stdout, format, args...)
	}
}

// notef tells the person at the terminal one line.
func (a *app) notef(format string, args ...any) {
	if a.output != formatJSON {
		_, _ = fmt.Fprintln(a.stderr, report.Printable(fmt.Sprintf(format, args...)))
	}
}

// report shows findings, and returns errFailed if one is an error. Then consequence says what was not done.
func (a *app) report(found findings.List, consequence string) error {
	a.document.Findings = append(a.document.Findings, found...)
	if a.output != formatJSON {
		_ = report.Text(a.stderr, found, a.sources) // There is nowhere to report a broken standard error.
	}
	if found.Err() == nil {
		return nil
	}
	a.notef("%s", strings.Join(strings.Fields(report.Tally(found)+". "+a.unchecked()+" "+consequence), " "))
	return errFailed
}

// summarize ends a run that had no error with one line: what was done, and what is not sure.
func (a *app) summarize(done string) {
	line := done + "."
	if tally := report.Tally(a.document.Findings); tally != "" {
		line += " " + tally + "."
	}
	a.notef("%s", strings.TrimSpace(line+" "+a.unchecked()))
}

// unchecked says what no schema was known for, or is empty.
func (a *app) unchecked() string {
	total := 0
	var kinds []string
	for _, kind := range a.document.Unchecked {
		total += kind.Count
		kinds = append(kinds, kind.Kind)
	}
	if total == 0 {
		return ""
	}
	return fmt.Sprintf("%s had no schema to check against (%s).", report.Count(total, "object"), report.Names(kinds))
}

// finish prints what is left to print, and returns the exit code.
func (a *app) finish(err error) int {
	code := exitFine
	found, isMistake := findings.From(err)
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case isMistake:
		code, _ = exitFindings, a.report(found.Sorted(), "")
	case errors.Is(err, errFailed):
		code = exitFindings
	case err != nil:
		code, a.document.Error = exitCannotRun, err.Error()
		for line := range strings.Lines("sluice: " + strings.TrimSpace(err.Error())) {
			_, _ = fmt.Fprintln(a.stderr, report.Printable(strings.TrimSuffix(line, "\n")))
		}
	}
	if isUsage {
		code = exitCannotRun
	}
	if a.output == formatJSON && a.printDocument() != nil {
		return exitCannotRun
	}
	return code
}

func (a *app) printDocument() error {
	if a.document.Findings == nil {
		a.document.Findings = findings.List{}
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(a.document)
}

// shown shortens a path below the current folder.
func shown(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
