package run

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// add steps through a batch, up to a row that ends the run.
func (r *runner) add(in batch) {
	const cached = 1024
	r.batch, r.blanked = in, max(r.blanked, in.blanked)
	for next := 0; next < len(in.events) && r.failure == nil; {
		b := r.flow.NewBatch()
		for end := min(next+cached, len(in.events)); next < end; next++ {
			if r.addRow(b, next); in.events[next].Err != nil && !r.SkipBad {
				end = next
			}
		}
		if r.flow.NeedsArrivals() {
			b.Now = eventtime.FromTime(r.Clock.Now())
		}
		r.flow.Step(b)
		r.deliver()
	}
}

func (r *runner) addRow(b *flow.Batch[string, job.Cells, origin], row int) {
	e, arrival := &r.batch.events[row], r.batch.events[row].Arrival
	switch {
	case e.Err != nil:
		b.Tell(flow.Refused, 0)
		b.Refuse(b.Len()-1, flow.Fault{Outcome: flow.NoEvent, Err: e.Err})
		arrival = eventtime.MinTime
	case !e.Filtered:
		b.Add(flow.Data, e.Key, e.Time, r.batch.Cells(row))
	default: // it still tells the time, if it can
		if r.filtered++; e.Time == eventtime.MinTime {
			return
		}
		b.Tell(flow.Filtered, e.Time)
	}
	if b.Tags = append(b.Tags, origin{line: e.Line, row: row}); r.BySource {
		b.Sources = append(b.Sources, e.Source)
	}
	if r.ByArrival {
		b.Arrivals = append(b.Arrivals, arrival)
	}
}

// refuse stops the run at a row, unless bad rows are skipped.
func (r *runner) refuse(err *record.Error) {
	if !r.SkipBad && r.failure == nil {
		r.failure = fmt.Errorf("%w\n--skip-bad counts such rows and goes on", err)
		return
	}
	if r.causes.Count(err); r.firstFault == nil {
		r.firstFault = err
	}
}

func (r *runner) missed(event flow.Report[origin]) {
	if r.failure != nil { // so the run ends at an earlier row of the batch
		return
	}
	var bad *record.Error
	switch err := event.Err; {
	case event.Outcome == flow.NoEvent && errors.As(err, &bad):
		if r.refuse(bad); r.failure != nil {
			return
		}
		r.unreadable, event.Outcome = r.unreadable+1, slicer.Rejected
	case err != nil && !errors.Is(err, watermark.ErrAhead):
		bad = &record.Error{Err: err}
		if bad.File, bad.Line = r.Input.Locate(event.Tag.line); errors.Is(err, slicer.ErrTimeRange) {
			bad.Column, bad.Content = r.TimeColumn, event.Time.String()
		}
		r.refuse(bad)
	}
	if from := event.Tag; r.dropped != nil {
		if from.record == "" {
			from.record = string(r.batch.Raw(from.row))
		}
		r.dropped.write(from, event.Outcome, reason(event.Time, event.Watermark, event.Outcome, event.Err))
	}
}
