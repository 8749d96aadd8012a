package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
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

// isUsage reports whether err is a usageError, or names an environment that does not exist.
func isUsage(err error) bool {
	_, usage := errors.AsType[usageError](err)
	_, unknown := errors.AsType[fleet.UnknownError](err)
	return usage || unknown
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if closest := text.Closest(unknown.GetSpecifiedName(), names); closest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, closest)
		}
	}
	return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
}

// printf writes a result as text, in whole lines. The caller makes users' text printable.
// Where findings have taken standard output, it goes beside the notes.
func (a *app) printf(format string, args ...any) {
	switch a.output {
	case formatText:
		_, _ = io.WriteString(a.stdout, report.Inert(fmt.Sprintf(format, args...)))
	case formatSARIF, formatGitHub:
		a.printStderr(report.Inert(fmt.Sprintf(format, args...)))
	default:
	}
}

// printStderr writes text as it is, under any format.
func (a *app) printStderr(text string) {
	_, _ = io.WriteString(a.stderr, text) // There is nowhere to report a broken standard error.
}

// notef tells the person at the terminal one line.
func (a *app) notef(format string, args ...any) {
	a.note(report.Printable(fmt.Sprintf(format, args...)))
}

// note joins printable sentences, of which any may be empty, into one line.
func (a *app) note(sentences ...string) {
	if a.output != formatJSON {
		sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
		a.printStderr(report.Inert(strings.Join(sentences, " ")) + "\n")
	}
}

// report shows findings, and returns errFailed if one is an error. Then consequence says what was not done.
func (a *app) report(found findings.List, consequence string) error {
	found = redact.Findings(found, nil) // Some come from no render.
	a.document.Findings = append(a.document.Findings, found...)
	if a.output != formatJSON {
		_ = a.stderrPalette.Text(a.stderr, found, a.sources) // There is nowhere to report a broken standard error.
	}
	if found.Err() == nil {
		return nil
	}
	a.note(a.stderrPalette.Tally(found)+".", report.Printable(a.unchecked()), report.Printable(consequence))
	return errFailed
}

// reportOutcome is report for a fleet's render, which err may have cut short.
func (a *app) reportOutcome(outcome fleet.Outcome, err error, consequence string) error {
	a.document.Unchecked = outcome.Unchecked
	a.document.Withheld = outcome.Withheld
	a.document.Environments = outcome.Trees
	return cmp.Or(err, a.report(outcome.Findings, consequence))
}

// summarize ends a run that had no error with one line: what was done, and what is not sure.
func (a *app) summarize(done string) {
	tally := a.stderrPalette.Tally(a.document.Findings)
	if tally != "" {
		tally += "."
	}
	a.note(a.stderrPalette.Bold(report.Printable(done+".")), tally, report.Printable(a.unchecked()), a.withheld())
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
	return fmt.Sprintf("%s had no schema to check against (%s).", text.Count(total, "object"), text.Names(kinds))
}

// finish prints what is left to print, and returns the exit code.
func (a *app) finish(err error) int {
	code := exitFine
	found, isMistake := findings.From(err)
	switch {
	case isMistake:
		code = exitFindings
		_ = a.report(found.Sorted(), "") // The code says that it failed.
	case errors.Is(err, errFailed):
		code = exitFindings
	case err != nil:
		code = exitCannotRun
		a.document.Error = redact.Message(err.Error())
		a.printStderr(report.Inert(a.stderrPalette.Error("sluice:")+" "+report.PrintableLines(a.document.Error)) + "\n")
	}
	if isUsage(err) {
		code = exitCannotRun
	}
	if a.printDocument() != nil {
		return exitCannotRun
	}
	return code
}

// printDocument writes standard output for the formats that hold the whole run.
func (a *app) printDocument() error {
	if a.document.Findings == nil {
		a.document.Findings = findings.List{}
	}
	run := report.Run{Version: a.fullVersion(), Findings: a.document.Findings, Failure: a.document.Error, Place: a.placer.place}
	switch a.output {
	case formatSARIF:
		return report.SARIF(a.stdout, run)
	case formatGitHub:
		return report.GitHub(a.stdout, run)
	case formatJSON:
		return a.document.Write(a.stdout)
	default:
		return nil
	}
}

// printTable aligns rows, of which the first is the heading.
func (a *app) printTable(rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = report.Printable(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // A Builder cannot fail.
	}
	_ = table.Flush()
	heading, body, _ := strings.Cut(aligned.String(), "\n")
	a.printf("%s\n%s", a.stdoutPalette.Bold(heading), body)
}
