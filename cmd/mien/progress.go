package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on standard error, shown only on a terminal. A program that reads the messages
// gets one for each new percentage. It is safe for concurrent use.
type progress struct {
	description string
	mutex       sync.Mutex
	bar         *progressbar.ProgressBar
	percent     int
}

func newProgress(description string) *progress {
	return &progress{description: description, bar: progressbar.NewOptions(-1,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

func (p *progress) set(done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if forProgram() {
		p.tell(100 * done / max(total, done, 1))
		return
	}
	if p.bar.GetMax() != total {
		p.bar.ChangeMax(total)
	}
	_ = p.bar.Set(done) // A bar that cannot be drawn is no reason to stop.
}

func (p *progress) tell(percent int) {
	if percent > p.percent {
		p.percent = percent
		newLog().Info(p.description, "percent", percent)
	}
}

// clear wipes the bar, so that a line can be printed in its place.
func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_ = p.bar.Clear()
}
