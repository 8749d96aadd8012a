package cli

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"sluice.dev/sluice/internal/text"
)

const (
	// progressDelay is how long a command runs before it is worth saying what it is doing.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// A progress is one line on the terminal that says what a long run is doing.
type progress struct {
	doing string
	total int
	done  atomic.Int64
}

// showProgress starts a progress line. With a total above one, it counts the calls of step.
// End erases the line, and nothing else may be printed before it is called.
func (a *app) showProgress(doing string, total int) (step, end func()) {
	p := &progress{doing: doing, total: total}
	if a.terminal == nil || a.output != formatText {
		return p.step, func() {}
	}
	stop := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		p.draw(a.terminal, a.started, stop)
	}()
	return p.step, func() {
		close(stop)
		<-stopped
	}
}

func (p *progress) step() { p.done.Add(1) }

func (p *progress) draw(terminal *os.File, started time.Time, stop <-chan struct{}) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	shown := ""
	for {
		select {
		case <-stop:
			if shown != "" {
				_, _ = terminal.WriteString(eraseLine)
			}
			return
		case <-ticker.C:
		}
		elapsed := time.Since(started)
		line := p.line(elapsed)
		// A line that wraps could not be erased.
		if width, _, err := term.GetSize(int(terminal.Fd())); err == nil && width > 1 {
			line = line[:min(len(line), width-1)]
		}
		if elapsed >= progressDelay && line != shown {
			shown = line
			_, _ = terminal.WriteString(eraseLine + line)
		}
	}
}

func (p *progress) line(elapsed time.Duration) string {
	line := p.doing
	if p.total > 1 {
		line += fmt.Sprintf(": %s of %s", text.Number(int(p.done.Load())), text.Count(p.total, "environment"))
	}
	return fmt.Sprintf("%s (%s)", line, elapsed.Round(time.Second))
}
