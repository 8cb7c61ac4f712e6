package run

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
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
		for end := min(next+cached, len(in.events)); next < end; {
			if next += r.addUsual(b, next, end); next < end {
				if r.addOdd(b, next); in.events[next].Err != nil && !r.SkipBad {
					end = next
				}
				next++
			}
		}
		if r.flow.NeedsArrivals() {
			b.Now = eventtime.FromTime(r.Clock.Now())
		}
		r.flow.Step(b)
		r.deliver()
	}
}

type flowBatch = flow.Batch[string, job.Cells, origin]

// addUsual adds the leading events that have a time, and returns their number. One that is filtered out still tells that.
func (r *runner) addUsual(b *flowBatch, from, end int) int {
	events, filtered := r.batch.events[from:end], 0
	for i := range events {
		if e := &events[i]; e.Err != nil || e.Time == eventtime.MinTime {
			events = events[:i]
			break
		}
		filtered += count(events[i].Filtered)
	}
	first := b.Len()
	keys, times, values := b.Extend(len(events))
	b.Tags = drive.Extend(b.Tags, len(events))
	tags, width := b.Tags[first:], len(r.Job.Columns)
	for i := range events {
		e, at := &events[i], (from+i)*width
		keys[i], times[i], values[i], tags[i] = e.Key, e.Time, r.batch.cells[at:at+width], origin{line: e.Line, row: from + i}
	}
	if r.filtered += int64(filtered); filtered > 0 {
		b.SetRole(b.Len()-1, flow.Data)
		for i := range events {
			b.Roles[first+i] = flow.Filtered * flow.Role(count(events[i].Filtered))
		}
	}
	r.addOptional(b, events)
	return len(events)
}

// count lets a loop go on without a branch that the processor could not predict.
func count(is bool) (n int) {
	if is {
		n = 1
	}
	return n
}

func (r *runner) addOdd(b *flowBatch, row int) {
	e := &r.batch.events[row]
	if e.Err == nil {
		r.filtered++
		return
	}
	b.Tell(flow.Refused, 0)
	b.Refuse(b.Len()-1, flow.Fault{Outcome: flow.NoEvent, Err: e.Err})
	b.Tags = append(b.Tags, origin{line: e.Line, row: row})
	r.addOptional(b, []record.Event{{Arrival: eventtime.MinTime}})
}

func (r *runner) addOptional(b *flowBatch, events []record.Event) {
	for i := 0; i < len(events) && r.BySource; i++ {
		b.Sources = append(b.Sources, events[i].Source)
	}
	for i := 0; i < len(events) && r.ByArrival; i++ {
		b.Arrivals = append(b.Arrivals, events[i].Arrival)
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
