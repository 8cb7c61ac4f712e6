package main

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
)

// progressEvery is also the wait for the first bar, so a short job shows none.
const progressEvery = 500 * time.Millisecond

// progress draws a bar for the reading of a file. A pipe has no known size, and gets none.
func (c *console) progress(input *record.Reader) (stop func()) {
	return c.progressOf("reading", input.Progress)
}

// progressOf draws a bar, if stderr is a terminal and the total is known, until
// stop is called. It calls measure from a goroutine of its own. Whatever else
// the console prints meanwhile wipes the bar first.
func (c *console) progressOf(label string, measure func() (done, total int64)) (stop func()) {
	if !c.errTerminal {
		return func() {}
	}
	shown := &shownBar{screen: c.stderr, label: label}
	stdout := c.stdout
	c.stderr = barWiper{shown, c.stderr}
	if c.outTerminal {
		c.stdout = barWiper{shown, c.stdout}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		ticks := time.Tick(progressEvery)
		for {
			select {
			case <-ticks:
				shown.draw(measure())
			case <-done:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
		shown.wipe()
		c.stdout, c.stderr = stdout, shown.screen
	})
}

type shownBar struct {
	sync.Mutex
	screen  io.Writer
	label   string
	bar     *progressbar.ProgressBar
	visible bool
}

func (s *shownBar) draw(done, total int64) {
	if total == 0 {
		return
	}
	s.Lock()
	defer s.Unlock()
	if s.bar == nil {
		s.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(s.screen),
			progressbar.OptionSetDescription(s.label), progressbar.OptionSetWidth(30))
	}
	s.visible = true
	_ = s.bar.Set64(min(done, total-1)) // a full bar would end its line; one that fails to draw harms no result
}

func (s *shownBar) wipe() {
	if s.visible {
		s.visible = false
		_ = s.bar.Clear() // as in draw
	}
}

type barWiper struct {
	shown *shownBar
	out   io.Writer
}

func (w barWiper) Write(p []byte) (int, error) {
	w.shown.Lock()
	defer w.shown.Unlock()
	w.shown.wipe()
	return w.out.Write(p)
}
