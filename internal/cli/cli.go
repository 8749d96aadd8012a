// Package cli is the command line. It alone prints, and chooses the exit code.
package cli

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/transform"
	"sluice.dev/sluice/internal/watchdog"
)

// An app is one run of the command line.
type app struct {
	version        string
	stdin          io.Reader
	stdout, stderr io.Writer
	// stdoutPalette and stderrPalette have colour only if their stream is a terminal.
	stdoutPalette, stderrPalette report.Palette
	// terminal is standard error if that can show progress, and otherwise nil.
	terminal *os.File
	started  time.Time
	// args is the command line, which each round of a watch runs again.
	args []string

	dir      string
	output   format
	noCache  bool
	shard    fleet.Shard
	selector fleet.Selector

	// fullDiff is diff's --full.
	fullDiff bool

	allowExec bool
	programs  transform.Programs

	// sources quotes the lines that findings blame, once there is somewhere to read them from.
	sources *report.Sources
	placer  placer
	// document collects what -o json prints.
	document report.Document
}

// Main runs a command line, and returns its exit code.
func Main(version string, args []string) int {
	paceCollector()
	log.SetOutput(io.Discard) // Libraries log what findings say better.

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	a := &app{version: version, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, output: formatText, started: time.Now()}
	a.stdoutPalette = paletteFor(os.Stdout)
	a.stderrPalette = paletteFor(os.Stderr)
	if isTerminal(os.Stderr) {
		a.terminal = os.Stderr
	}
	err := a.execute(ctx, args)
	a.programs.Wait()
	if code, isSilent := errors.AsType[silentExit](err); isSilent {
		return int(code)
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
		a.eraseInterrupt()
	}
	return a.finish(err)
}

func (a *app) execute(ctx context.Context, args []string) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = watchdog.PanicError(fault)
		}
	}()
	root := a.rootCommand()
	root.SetArgs(args)
	a.args = args
	a.output = formatIn(root, args) // So that even a mistyped flag is reported as JSON.
	limits, err := watchdog.LimitsFrom(os.Getenv)
	if err != nil {
		return err
	}
	ctx, stop := watchdog.Start(ctx, limits)
	defer stop()
	cmd, err := root.ExecuteContextC(ctx)
	if isCompletion(cmd) {
		a.output = formatText // The -o was in the line being completed.
	}
	if ctx.Err() != nil {
		a.placer.project = nil // An evaluation may never end.
	}
	if runaway, found := findings.From(context.Cause(ctx)); found && err != nil {
		return runaway // Whatever else failed did so because the watchdog ended it.
	}
	return err
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Compile CUE environments into Kubernetes manifests, and publish them to git and OCI",
		Long: `Sluice compiles CUE environments into plain Kubernetes manifests, locks them with
golden files, and publishes them to git and OCI for Flux or Argo CD to apply.

Exit codes: 0 is fine, 1 is error findings or differences, 2 is wrong usage or a failure to run.`,
		Example: `  sluice init fleet && cd fleet
  sluice render
  sluice publish`,
		Version:       a.fullVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// kustomize before 5.7 cannot pass arguments to a function.
			input, err := watchdog.Await(cmd.Context(), a.pipedInput)
			if err != nil {
				return err
			}
			if len(input) > 0 {
				return a.serveFunction(cmd.Context(), input)
			}
			return cmd.Help()
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("sluice {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)

	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", ".", "look for the project from this `folder` upward; other paths stay relative to the current one")
	flags.BoolVar(&a.noCache, "no-cache", false, "render, compare and read the targets afresh, and keep none of it; remote sources stay cached")
	flags.BoolVar(&a.allowExec, "allow-exec", false, "run the programs that exec functions name")
	cobra.CheckErr(root.MarkPersistentFlagDirname("directory"))
	a.addFormatFlag(root)

	for _, cmd := range []*cobra.Command{a.renderCommand(), a.checkCommand(), a.testCommand(), a.publishCommand()} {
		a.addShardFlag(cmd)
		root.AddCommand(reportsFindings(cmd))
	}
	root.AddCommand(reportsFindings(a.lockCommand()), reportsFindings(a.preflightCommand()))
	root.AddCommand(a.initCommand(), a.diffCommand(), a.listCommand(), a.pullCommand(),
		a.explainCommand(), a.factsCommand(), a.fnCommand(), a.versionCommand())
	root.AddCommand(a.promoteCommand(), a.rollbackCommand(), a.resumeCommand(), a.statusCommand(), a.waitCommand())
	root.AddCommand(a.secretsCommand())
	a.addSelectorFlags(root)
	a.addWatchFlags(root)
	explainCompletion(root)
	return root
}

// allowedPrograms returns what runs exec functions, or nil without --allow-exec.
func (a *app) allowedPrograms() *transform.Programs {
	if !a.allowExec {
		return nil
	}
	return &a.programs
}
