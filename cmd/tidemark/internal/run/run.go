// Package run streams the events of one input through a job, and writes the
// rows: all that the command "tidemark run" does.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/internal/stream"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// ErrInterrupted means that the context ended before a file did.
var ErrInterrupted = errors.New("interrupted before the end of the input")

// Config describes a run.
type Config struct {
	Job *job.Job
	// Input reads Job's columns, and keeps raw records if there is a Dropped file.
	Input *record.Reader
	// Name and TimeColumn are for messages about the input.
	Name, TimeColumn string
	// ByArrival reads the whole input first, and sorts it by arrival.
	ByArrival bool
	// SkipBad counts a row that cannot be read or taken as rejected, and goes on.
	SkipBad bool

	Watermark watermark.Config
	Early     time.Duration

	// The rows go to the file Out, or else to Stdout.
	Out    string
	Stdout io.Writer
	Format rows.Format
	Rows   rows.Options
	// Dropped, if set, is the file of the events that some window did not get.
	Dropped string

	Checkpoint Checkpoint
	Clock      clock.Clock
	// Note gets warnings and hints.
	Note func(message string)
}

// origin says where an event came from. Checkpoints store it.
type origin struct {
	line   int64  `tidemark:"1"`
	record string `tidemark:"2"` // only of an event that the guard holds
}

type event = stream.Event[string, job.Cells, origin]

type runner struct {
	Config
	stream  *stream.Stream[string, job.Cells, job.Values, origin]
	source  source
	rows    *rows.Writer
	dropped *droppedLog // nil if not wanted
	saver   *saver      // nil without checkpoints
	progress

	// The event being added is number index of batch.
	batch   batch
	index   int
	failure error
}

// progress is what a checkpoint holds of the runner itself.
type progress struct {
	finished   bool
	position   []byte // of the source, or empty at its start
	unreadable int64
	written    int64
}

// Run runs until the input ends. If ctx ends first, a live input counts as
// ended, and a file gives ErrInterrupted. After any error the rows that were
// due are written, and the summary counts what came before it.
func Run(ctx context.Context, cfg Config) (Summary, error) {
	r := &runner{Config: cfg}
	op, err := cfg.Job.NewOperator()
	if err != nil {
		return Summary{}, err
	}
	r.stream, err = stream.New(op, stream.Config[string, job.Cells, job.Values, origin]{
		Watermark: cfg.Watermark, Early: cfg.Early, Clock: cfg.Clock,
		Emit: r.emit, Missed: r.missed, Keep: r.keep,
	})
	if err != nil {
		return Summary{}, err
	}
	files, err := r.open()
	if err == nil && !r.finished {
		err = r.complete(ctx)
	}
	for _, file := range slices.Backward(files) {
		if closeErr := file.Close(); err == nil {
			err = closeErr
		}
	}
	return r.summary(), err
}

func (r *runner) complete(ctx context.Context) error {
	err := r.consume(ctx)
	switch interrupted := errors.Is(err, ErrInterrupted); {
	case interrupted && r.saver != nil && r.position != nil:
		if err := r.save(); err != nil {
			return err
		}
		return fmt.Errorf("%w; the same command resumes", err)
	case interrupted && r.Input.Live(): // that is how a live input ends
	case err != nil:
		_ = r.flush() // err came first
		return err
	}
	r.stream.Flush()
	if err := cmp.Or(r.failure, r.rows.Close(), r.flush()); err != nil || r.saver == nil {
		return err
	}
	r.finished = true
	return r.save()
}

func (r *runner) consume(ctx context.Context) (err error) {
	if r.source, err = r.newSource(); err != nil {
		return err
	}
	var ticks <-chan time.Time
	if period := r.stream.PollEvery(); period > 0 {
		ticker := r.Clock.Ticker(period)
		defer ticker.Stop()
		ticks = ticker.C
	}
	for err == nil {
		var b batch
		if b, err = r.source.next(ctx, ticks); err == nil {
			err = r.step(b)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// step takes a batch, which is empty on a tick, and does what is then due.
func (r *runner) step(b batch) error {
	if r.add(b); r.failure == nil {
		r.stream.Poll()
	}
	if err := cmp.Or(r.failure, r.rows.Err(), r.dropped.err()); err != nil {
		return err
	}
	switch {
	case r.saver != nil && len(b.events) > 0:
		// The batch before a fatal error has no position to resume from.
		if r.position = b.Position(); r.position != nil && r.saver.due() {
			return r.save()
		}
	case r.Input.Live() || r.Early > 0:
		r.stream.Pause() // a slow reader is not a quiet input
		defer r.stream.Resume()
		return r.flush()
	}
	return nil
}

func (r *runner) add(b batch) {
	r.batch = b
	for i := 0; i < len(b.events) && r.failure == nil; i++ {
		r.index = i
		if e := &b.events[i]; e.Err == nil {
			r.stream.Add(&event{Key: e.Key, Time: e.Time, Value: b.Cells(i), Tag: origin{line: e.Line}})
		} else if r.refuse(e.Err); r.failure == nil {
			r.unreadable++
			r.dropped.write(r.locate(origin{line: e.Line}), slicer.Rejected, e.Err.Error())
		}
	}
}

// refuse stops the run at a row, unless bad rows are skipped.
func (r *runner) refuse(err *record.Error) {
	if !r.SkipBad && r.failure == nil {
		r.failure = fmt.Errorf("%w\n--skip-bad counts such rows and goes on", err)
	}
}

func (r *runner) emit(result job.Result) {
	if r.failure == nil {
		r.failure = result.Err
	}
	if r.failure == nil {
		r.written++
		r.rows.Write(result)
	}
}

func (r *runner) missed(e event, outcome slicer.Outcome, err error) {
	switch {
	case errors.Is(err, slicer.ErrTimeRange):
		r.refuse(&record.Error{File: r.Name, Line: e.Tag.line, Column: r.TimeColumn, Content: e.Time.String(), Err: err})
	case err != nil && !errors.Is(err, watermark.ErrAhead):
		r.refuse(&record.Error{File: r.Name, Line: e.Tag.line, Err: err})
	}
	if r.dropped != nil {
		r.dropped.write(r.locate(e.Tag), outcome, reason(e.Time, r.stream.Watermark(), outcome, err))
	}
}

func (r *runner) keep(e event) event {
	e.Value, e.Tag = slices.Clone(e.Value), r.locate(e.Tag)
	return e
}

// locate fills in the record of the event being added. One held earlier has its own.
func (r *runner) locate(o origin) origin {
	if r.dropped != nil && o.record == "" {
		o.record = string(r.batch.Raw(r.index))
	}
	return o
}

func (r *runner) flush() error { return cmp.Or(r.rows.Flush(), r.dropped.flush()) }
