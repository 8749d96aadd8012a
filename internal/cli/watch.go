package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/watch"
)

const (
	// roundVariable tells a process with --watch that it is one round of a watch.
	roundVariable = "SLUICE_WATCH_ROUND"
	// exitRefused is how a round tells its watch that the command line is wrong, which no edit would mend.
	exitRefused = 3
	// pipelineLead is how long before Sluice the other commands of its pipeline may have opened their files.
	pipelineLead = 2 * time.Second
)

// A silentExit is the exit code of a command that has nothing more to print.
type silentExit int

func (code silentExit) Error() string { return fmt.Sprintf("exit code %d", int(code)) }

// addWatchFlags gives --watch to check, render and diff.
func (a *app) addWatchFlags(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if !slices.Contains([]string{"check", "render", "diff"}, cmd.Name()) {
			continue
		}
		watching := cmd.Flags().Bool("watch", false, "run again after each edit, until Ctrl-C")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			switch {
			case !*watching:
				return run(cmd, args)
			case os.Getenv(roundVariable) == "":
				return a.watch(cmd, args)
			}
			cmd.SetContext(watch.RoundContext(cmd.Context(), a.stdin))
			return a.endRound(cmd.Context(), run(cmd, args))
		}
	}
}

// watch runs the command line in rounds. Those print the results, and it prints only what parts them.
func (a *app) watch(cmd *cobra.Command, environments []string) error {
	if slices.Contains([]format{formatHTML, formatSARIF, formatGitHub}, a.output) {
		return fmt.Errorf("-o %s is the report of one run, so it cannot go with --watch; use text or json", a.output)
	}
	roots, err := a.watchedRoots(cmd, environments)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return fmt.Errorf("--watch cannot find Sluice's own program: %w", err)
	}
	watcher := watch.New(a.watchOptions(roots))
	defer watcher.Close()

	isFirst := true
	rounds := watch.Rounds{
		Program: program, Args: a.args, Env: append(os.Environ(), roundVariable+"=1"), Stdout: a.stdout, Stderr: a.stderr,
		Starting: func(changed []string) {
			isFirst = len(changed) == 0
			a.announceRound(cmd.CommandPath(), changed)
		},
		Ended: func(state *os.ProcessState, took time.Duration) error {
			// Later on it is an edit that has made the command line wrong, such as a typo in an environment's name.
			if state.ExitCode() == exitRefused && isFirst {
				return silentExit(exitCannotRun)
			}
			defer debug.FreeOSMemory() // The collector's relaxed pace would let old snapshots pile up.
			return a.concludeRound(state, took)
		},
	}
	err = rounds.Run(cmd.Context(), watcher)
	a.eraseInterrupt()
	return cmp.Or[error](err, silentExit(exitFine))
}

// watchOptions keeps the files that take this process's output from starting a round.
func (a *app) watchOptions(roots func() []watch.Root) watch.Options {
	options := watch.Options{Roots: roots, Polling: func(cause error) {
		a.separate(fmt.Sprintf("Looking for edits at intervals, as %v", cause))
	}}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		info, err := stream.Stat()
		switch {
		case err != nil:
		case info.Mode().IsRegular():
			options.Outputs = append(options.Outputs, info)
		case info.Mode()&fs.ModeNamedPipe != 0:
			options.PipedSince = a.started.Add(-pipelineLead)
		}
	}
	return options
}

func (a *app) announceRound(command string, changed []string) {
	what := command
	if len(changed) > 0 {
		here := realPath(".")
		names := make([]string, len(changed))
		for i, path := range changed {
			names[i] = shownFrom(here, path)
		}
		what = text.Names(names) + " changed"
		a.printStderr("\n")
	}
	a.separate(time.Now().Format(time.TimeOnly) + " " + what)
}

func (a *app) concludeRound(state *os.ProcessState, took time.Duration) error {
	outcome := "Failed"
	switch status, _ := state.Sys().(syscall.WaitStatus); {
	case status.Signaled() && status.Signal() == syscall.SIGPIPE:
		return silentExit(exitCannotRun) // Nobody reads the results.
	case status.Signaled():
		outcome = "Ended by a signal (" + status.Signal().String() + ")"
	case state.ExitCode() == exitFine, state.ExitCode() == exitFindings:
		outcome = "Done"
	}
	a.separate(fmt.Sprintf("%s in %.1f s. Waiting for an edit; Ctrl-C ends the watch", outcome, took.Seconds()))
	return nil
}

// separate prints a line between rounds. It does so under -o json too, which keeps only standard output to itself.
func (a *app) separate(line string) {
	a.printStderr(a.stderrPalette.Dim(report.Inert("--- "+report.Printable(line))) + "\n")
}

// endRound turns the result of a round's command into what its watch needs to know.
func (a *app) endRound(ctx context.Context, err error) error {
	_, isRunaway := findings.From(context.Cause(ctx))
	switch {
	case err == nil || isRunaway:
		return err
	case ctx.Err() != nil:
		return silentExit(exitCannotRun) // Half a result would only be in the way of the next.
	case a.blamesCommandLine(err):
		a.finish(err)
		return silentExit(exitRefused)
	default:
		return err
	}
}

// blamesCommandLine reports whether err is about a flag or an argument, rather than about what is in a file.
func (a *app) blamesCommandLine(err error) bool {
	if found, isMistake := findings.From(err); isMistake {
		return isUsage(err) && !slices.ContainsFunc(found, func(f findings.Finding) bool { return f.File != "" })
	}
	// Once the project is open, only a message that starts with a flag is about one.
	return !errors.Is(err, errFailed) && (a.placer.root == "" || isUsage(err) || strings.HasPrefix(err.Error(), "-"))
}
