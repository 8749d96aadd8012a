package watch

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"
)

// stopGrace is how long a round that was told to stop may take to leave its output whole, before it is killed.
const stopGrace = 5 * time.Second

// Rounds is a command to run once, and again after each edit.
type Rounds struct {
	Program        string
	Args, Env      []string
	Stdout, Stderr io.Writer
	// Starting is told of each round, with the files that have changed. The first round has none.
	Starting func(changed []string)
	// Ended is told of each round that was not stopped. Its error ends the watch.
	Ended func(state *os.ProcessState, took time.Duration) error
}

// Run runs one round at a time, until ctx ends or Ended fails. An edit stops the round that it makes stale.
// No process is left when it returns.
func (r Rounds) Run(ctx context.Context, watcher *Watcher) error {
	var changed []string
	for {
		r.Starting(changed)
		current, stop := context.WithCancel(ctx)
		failure := make(chan error)
		go func() {
			err := r.runOnce(current)
			if err != nil {
				stop()
			}
			failure <- err
		}()
		changed, _ = watcher.Next(current) // It fails only if the round has, or ctx has ended.
		stop()
		err := <-failure
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return nil
		}
	}
}

// runOnce stops the round, when ctx ends, by closing its standard input. Unlike a signal, that works on Windows,
// cannot be taken for a second Ctrl-C, and also happens if this process is killed.
func (r Rounds) runOnce(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, r.Program, r.Args...)
	cmd.Env = r.Env
	cmd.Stdout = r.Stdout
	cmd.Stderr = r.Stderr
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	cmd.Cancel = lifeline.Close
	cmd.WaitDelay = stopGrace
	started := time.Now()
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return nil
	case cmd.ProcessState == nil:
		return err
	default:
		return r.Ended(cmd.ProcessState, time.Since(started))
	}
}

// RoundContext is for the process of a round. The context ends when [Rounds.Run] tells it to stop, or is gone.
func RoundContext(ctx context.Context, stdin io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, stdin) // A failure to read means the same as the end.
	}()
	return ctx
}
