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
	"strings"
	"sync"
	"time"

	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/checkpoint"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/watermark"
)

// ErrInterrupted means that the context ended before a file was read to its end, or before all rows were written.
var ErrInterrupted = errors.New("interrupted before the end of the input")

var errResumable = fmt.Errorf("%w; the same command resumes", ErrInterrupted)

// Config describes a run.
type Config struct {
	Job *job.Job
	// These two may be nil.
	Having job.Having
	Top    *job.Top
	// Input reads Job's columns, and keeps raw records if there is a Dropped file.
	Input *record.Reader
	// TimeColumn names the timestamp's column in error messages.
	TimeColumn string
	// ByArrival reads the whole input first, and sorts it by arrival.
	ByArrival bool
	// BySource says that each event names its source, and Zoned that each names its time zone.
	BySource, Zoned bool
	// SkipBad counts an unreadable or invalid record as rejected, instead of stopping the run.
	SkipBad bool

	Watermark watermark.Config
	flow.Pacing

	// The rows go to the file Out, or else to Stdout.
	Out    string
	Stdout io.Writer
	Format rows.Format
	Rows   rows.Options
	// Dropped, if set, names the file that lists the dropped, partly dropped and rejected events.
	Dropped string

	Checkpoint Checkpoint
	Clock      clock.Clock
	// Finishing, if set, is held during the work that follows a signal: saving a last checkpoint, or writing the
	// open windows of a pipe.
	Finishing sync.Locker
	// Note gets warnings and hints.
	Note func(message string)
}

// origin says where an event came from. Checkpoints of earlier releases contain it, for the events that those
// releases buffered.
type origin struct {
	line   int64  `tidemark:"1"`
	record string `tidemark:"2"` // set only for an event from such a checkpoint
	row    int    // otherwise, the event's index in the current batch
}

type runner struct {
	Config
	flow      *flow.Flow[string, job.Cells, job.Values, origin]
	results   changelog.Source[string, job.Values] // the flow, or the last stage after it
	source    source
	files     []*checkpoint.File
	rows      *rows.Writer
	dropped   *droppedLog // nil if not wanted
	saver     *saver      // nil without checkpoints
	stopwatch flow.Stopwatch
	progress

	batch   batch // whose events are being added
	failure error
	// firstFault is the error of the first record that was skipped.
	firstFault error

	// Once interruption has ended, the run writes at most grace more rows.
	interruption context.Context
	grace        int
}

// graceRows is how many rows may be written after a signal. It is enough to finish a typical batch, and a
// checkpoint can be saved only between batches.
const graceRows = 1 << 16

// progress is what a checkpoint holds of the runner itself.
type progress struct {
	finished          bool
	position          []byte // of the source, or empty at its start
	unreadable        int64
	written           int64
	filtered, blanked int64
	remarks           []string
	causes            record.Causes
}

// Run runs until the input ends. If ctx ends first, a live input counts as
// ended, and a file gives ErrInterrupted. After any error the rows that were
// due are written, and the summary counts what came before it.
func Run(ctx context.Context, cfg Config) (Summary, error) {
	r := &runner{Config: cfg, interruption: ctx, grace: graceRows}
	if cfg.Input.Live() {
		r.interruption = context.WithoutCancel(ctx)
	}
	if err := r.start(); err != nil {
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

func (r *runner) start() (err error) {
	r.flow, err = flow.New(flow.Config[string, job.Cells, job.Values, origin]{
		Function: r.Job.Function, Operator: r.Job.Config, Pacing: r.Pacing, Zoned: r.Zoned, Missed: r.missed,
		Timing: flow.Timing[string, origin]{
			Streams: []flow.Stream[origin]{{Config: r.Watermark}}, CloneKey: strings.Clone, Label: func(o origin) int64 { return o.line },
			// For recorded input, the clock shows only how fast it is read, and not how long a source or a key was
			// silent.
			Recorded: (r.Watermark.SourceIdle > 0 || r.Watermark.PerKey) && (r.ByArrival || !r.Input.Live()),
		},
	})
	r.results = r.flow
	if err == nil && r.Having != nil {
		err = r.then(stage.Having[string]("having", r.Having))
	}
	if err == nil && r.Top != nil {
		err = r.then(stage.Top(r.Top.N, r.Top.Compare))
	}
	return err
}

func (r *runner) then(next stage.New[string, string, job.Values, job.Values]) error {
	chain, err := stage.Then(r.results, stage.RowsOf(r.Job.Config, column.Ref[job.Cells, job.Values](r.Job.Function)).Timed(r.Watermark.PerKey, r.Pacing), next)
	if err == nil {
		r.results, chain.SavedLast = chain, true
	}
	return err
}

func (r *runner) complete(ctx context.Context) error {
	finishing := cmp.Or[sync.Locker](r.Finishing, new(sync.Mutex))
	// With --arrival, nothing is processed until the pipe ends. So all the work comes after the signal, and must
	// be allowed to finish.
	sortsPipe := r.ByArrival && r.Input.Live()
	if sortsPipe {
		finishing.Lock()
		defer finishing.Unlock()
	}
	err := r.consume(ctx)
	if errors.Is(err, ErrInterrupted) && !sortsPipe {
		finishing.Lock()
		defer finishing.Unlock()
	}
	switch interrupted := errors.Is(err, ErrInterrupted); {
	case r.failure != nil:
		return r.giveUp(r.failure)
	case interrupted && r.saver != nil && r.position != nil:
		return cmp.Or(r.save(), errResumable)
	case interrupted && r.saver != nil && r.saver.begun:
		return r.giveUp(errResumable)
	case interrupted && r.Input.Live(): // that is how a live input ends
	case err != nil:
		return r.giveUp(err)
	default:
		r.interruption = ctx
	}
	r.flow.Do(flow.Advance, eventtime.MaxTime)
	r.deliver()
	if r.firstFault != nil && r.unreadable == r.summary().events() {
		return r.giveUp(record.NoneReadable(r.unreadable, r.firstFault))
	}
	if r.failure != nil {
		return r.giveUp(r.failure)
	}
	if err := cmp.Or(r.rows.Close(), r.flush(), r.claimFiles()); err != nil || r.saver == nil {
		return err
	}
	r.finished = true
	return r.save()
}

// giveUp flushes the rows written so far, and returns cause.
func (r *runner) giveUp(cause error) error {
	_ = r.flush() // cause is the more useful error
	return cause
}

func (r *runner) consume(ctx context.Context) (err error) {
	if r.source, err = r.newSource(); err != nil {
		return err
	}
	var ticks <-chan time.Time
	if period := r.flow.PollEvery(); period > 0 {
		ticker := r.Clock.Ticker(period)
		defer ticker.Stop()
		ticks, r.stopwatch.Clock = ticker.C, r.Clock
	}
	r.deliver() // the rows that were still due at the checkpoint
	r.tick()    // so that a watermark that follows the clock applies to the first batch too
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

// tick shows the clock to a job that depends on it.
func (r *runner) tick() {
	if r.failure == nil && r.stopwatch.Clock != nil {
		r.flow.Tick(r.stopwatch.Tick())
		r.deliver()
	}
}

// step takes a batch, which is empty on a tick, and does what is then due.
func (r *runner) step(b batch) error {
	// Save a first checkpoint only once a record is readable. Otherwise a run with a mistyped flag would leave a
	// checkpoint that the corrected command refuses.
	if r.saver != nil && !r.saver.begun && b.Len() > 0 && b.At(0).Err == nil {
		if err := r.save(); err != nil {
			return err
		}
	}
	for _, remark := range b.remarks {
		r.remark(remark)
	}
	r.add(b)
	r.tick()
	if err := cmp.Or(r.failure, r.rows.Err(), r.dropped.err()); err != nil {
		return err
	}
	switch {
	case r.saver != nil && b.Len() > 0:
		// The batch before a fatal error has no position to resume from.
		if r.position = b.Position(); r.position != nil && r.saver.due() {
			return r.save()
		}
	case r.Input.Live() || r.Pacing != flow.Pacing{}:
		r.stopwatch.Pause() // a slow reader is not a quiet input
		defer r.stopwatch.Resume()
		return r.flush()
	}
	return nil
}

// remark adds a note about the input to the summary. It skips repeats, which a resumed run can produce.
func (r *runner) remark(text string) {
	const most = 100
	if len(r.remarks) == most {
		text = "further remarks on the input are left out"
	}
	if len(r.remarks) <= most && !slices.Contains(r.remarks, text) {
		r.remarks = append(r.remarks, text)
	}
}

// deliver writes the rows that are due, until the run fails.
func (r *runner) deliver() {
	r.stopwatch.Pause()
	defer r.stopwatch.Resume()
	for sink := (changelog.Sink[string, job.Values]{Result: r.write}); r.failure == nil; {
		ready := r.results.Next(true)
		if ready == nil || r.failure != nil {
			return
		}
		if r.Top != nil {
			failRanking(ready.Runs)
		}
		r.failure = ready.Deliver(context.Background(), &sink)
	}
}

// failRanking copies the first error to the rows of the ranking that precedes it. The top stage emits a failed row
// after the ranking that lacks it, and that incomplete ranking must not be written.
func failRanking(runs []drive.Run) {
	bad := slices.IndexFunc(runs, func(run drive.Run) bool { return run.Err != nil })
	for i := bad - 1; i >= 0 && runs[i].Count > 0 && runs[i].End == runs[bad].End; i-- {
		runs[i].Err = runs[bad].Err
	}
}

func (r *runner) write(result job.Result) error {
	err := cmp.Or(r.rows.Err(), result.Err, r.interrupted())
	if err == nil {
		r.written++
		r.rows.Write(result)
	}
	return err
}

// interrupted returns an error once graceRows rows have been written after a signal.
func (r *runner) interrupted() error {
	if r.interruption.Err() == nil {
		return nil
	}
	switch r.grace--; {
	case r.grace >= 0:
		return nil
	case r.saver != nil:
		return errResumable
	}
	return ErrInterrupted
}

func (r *runner) flush() error { return cmp.Or(r.rows.Flush(), r.dropped.flush()) }
