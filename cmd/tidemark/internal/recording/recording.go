// Package recording loads a file for the simulator, and converts the simulator's results to the
// JSON and CSV that the command prints.
package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
)

// File is an input loaded as a recording. Close removes its temporary file.
type File struct {
	*simulator.Recording[Key, job.Cells]
	// Function is the job's aggregate function, over the recording's values.
	Function aggregate.Function[job.Cells, Values]
	// Unreadable counts the rows that were skipped, and FirstFault is the error of the first.
	Unreadable int64
	FirstFault error
	Causes     record.Causes
	// Filtered counts the rows that --where left out, and Blanked the unreadable cells that were
	// turned into nulls.
	Filtered, Blanked int64
}

// Options say how to load a file.
type Options struct {
	Job *job.Job
	// Keys is the number of key columns.
	Keys    int
	SkipBad bool
	// Note receives the reader's warnings.
	Note func(string)
}

// Load reads all of input.
func Load(ctx context.Context, input *record.Reader, o Options) (*File, error) {
	l := loader{Options: o, file: &File{Function: withNames(o.Job)}}
	nulls := make(job.Cells, len(o.Job.Columns))
	var err error
	l.file.Recording, err = simulator.Spool(l.events(ctx, input), func(e *event) (Key, job.Cells, simulator.Stamp) {
		stamp := simulator.Stamp{Time: e.Time, Arrival: e.Arrival, Line: e.Line, Source: e.Source, Filtered: e.Filtered}
		if e.Filtered {
			return Key{"", o.Keys}, nulls, stamp
		}
		return Key{e.Key, o.Keys}, e.cells, stamp
	}, packing(len(nulls)))
	if err != nil {
		return nil, cmp.Or(l.err, err)
	}
	if f := l.file; l.err == nil && f.Unreadable > 0 && f.Len() == 0 && f.Filtered == 0 {
		l.err = record.NoneReadable(f.Unreadable, f.FirstFault)
	}
	if l.err != nil {
		return nil, errors.Join(l.err, l.file.Close())
	}
	return l.file, nil
}

// Counting returns generated events, with the function that counts them.
func Counting(events []generate.Event) (*File, error) {
	j, err := job.Parse(job.Spec{Windows: []string{"1m"}}) // only its function is used
	if err != nil {
		return nil, err
	}
	rec, err := simulator.Record(slices.Values(events), func(e generate.Event) (Key, job.Cells, simulator.Stamp) {
		return Key{e.Key, 1}, nil, simulator.Stamp{Time: e.Time, Arrival: e.Arrival, Line: e.ID}
	})
	return &File{Recording: rec, Function: withNames(j)}, err
}

func withNames(j *job.Job) aggregate.Function[job.Cells, Values] {
	return aggregate.Map(j.Function, func(values job.Values) Values { return Values{j, values} })
}

type event struct {
	record.Event
	cells job.Cells
}

type loader struct {
	Options
	file *File
	err  error
	row  event // the one that is yielded
}

// events yields the readable rows. If it stops early, it stores the cause in l.err.
func (l *loader) events(ctx context.Context, input *record.Reader) iter.Seq[*event] {
	return func(yield func(*event) bool) {
		for batches := input.Batches(); ; {
			select {
			case <-ctx.Done():
				l.err = ctx.Err()
				return
			case batch, open := <-batches:
				if !open {
					l.err = input.Err()
					return
				}
				if !l.yieldBatch(batch, yield) {
					return
				}
			}
		}
	}
}

func (l *loader) yieldBatch(batch *record.Batch, yield func(*event) bool) (more bool) {
	for _, warning := range slices.Concat(batch.Warnings, batch.Remarks) {
		l.Note(warning)
	}
	l.file.Blanked = batch.Blanked
	for i := range batch.Len() {
		e := &l.row
		switch e.Event = batch.At(i); {
		case e.Err == nil:
			if e.Filtered {
				l.file.Filtered++
			}
			if e.cells = batch.Cells(i); e.Time != eventtime.MinTime && !yield(e) {
				return false
			}
		case !l.SkipBad:
			l.err = fmt.Errorf("%w\n--skip-bad counts such rows and goes on", e.Err)
			return false
		default:
			l.file.Causes.Count(e.Err)
			if l.file.Unreadable++; l.file.FirstFault == nil {
				l.file.FirstFault = e.Err
			}
		}
	}
	return true
}

// Key is the key of a record.Event, which may join several columns.
type Key struct {
	joined  string
	columns int
}

// String returns the key's parts with commas between them.
func (k Key) String() string {
	if k.columns <= 1 {
		return k.joined
	}
	return strings.Join(job.SplitKey(k.joined, k.columns), ", ")
}

// MarshalJSON encodes the key as in a result row.
func (k Key) MarshalJSON() ([]byte, error) {
	if k.columns <= 1 {
		return job.AppendString(nil, k.joined), nil
	}
	parts := each(job.SplitKey(k.joined, k.columns), cell.OfText)
	return job.AppendValue(nil, job.Value{List: parts}), nil
}

// Values are a window's aggregates, with their names.
type Values struct {
	job    *job.Job
	values job.Values
}

// Figures lets the simulator compare and draw the values.
func (v Values) Figures() []simulator.Figure {
	figures := make([]simulator.Figure, len(v.values))
	for i, value := range v.values {
		number, isNumber := value.Number()
		if figures[i] = (simulator.Figure{Name: v.job.Aggregates[i], Number: number}); !isNumber {
			figures[i].Text = string(job.AppendValue(nil, value))
		}
	}
	return figures
}

// MarshalJSON returns an object with each aggregate, or null for a missing window.
func (v Values) MarshalJSON() ([]byte, error) {
	if v.values == nil {
		return []byte("null"), nil
	}
	fields := make([]string, len(v.values))
	for i, value := range v.values {
		fields[i] = string(job.AppendValue(append(job.AppendString(nil, v.job.Aggregates[i]), ':'), value))
	}
	return []byte("{" + strings.Join(fields, ",") + "}"), nil
}

// Result is a row of a replay.
type Result = slicer.Result[Key, Values]

// RankBy returns the comparison function for --top.
func RankBy(top *job.Top) func(a, b Result) int {
	return func(a, b Result) int { return top.Compare(JobResult(a), JobResult(b)) }
}

// JobResult returns r as the job's own operator would have emitted it.
func JobResult(r Result) job.Result {
	return job.Result{
		Key: r.Key.joined, Window: r.Window, Index: r.Index, Start: r.Start, End: r.End,
		Seq: r.Seq, Kind: r.Kind, Value: r.Value.values, Err: r.Err,
	}
}
