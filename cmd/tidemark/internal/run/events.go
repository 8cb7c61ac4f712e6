package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// add passes a batch to the flow, and writes the results. It stops at a record that ends the run.
func (r *runner) add(in batch) {
	const cached = 1024 // events a step, few enough to stay in the CPU's cache
	r.batch, r.blanked = in, max(r.blanked, in.blanked)
	for next := 0; next < in.Len() && r.failure == nil; {
		b := r.flow.NewBatch()
		for end := min(next+cached, in.Len()); next < end; {
			if next += r.addUsual(b, next, end); next < end {
				if r.addOdd(b, next); in.At(next).Err != nil && !r.SkipBad {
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

// addUsual adds the leading events that have a timestamp, and returns their number. Filtered events are included,
// since they still move the watermark.
func (r *runner) addUsual(b *flowBatch, from, end int) int {
	in := &r.batch.Events
	if odd := slices.Index(in.Times[from:end], eventtime.MinTime); odd >= 0 {
		end = from + odd
	}
	first, n := b.Len(), end-from
	keys, times, values := b.Extend(n)
	copy(keys, in.Keys[from:end])
	copy(times, in.Times[from:end])
	b.Tags = drive.Extend(b.Tags, n)
	tags := b.Tags[first:][:n]
	for i, line := range in.Lines[from:end] {
		values[i], tags[i] = in.Cells(from+i), origin{line: line, row: from + i}
	}
	if filtered := in.Filtered[from:end]; slices.Contains(filtered, true) {
		b.SetRole(b.Len()-1, flow.Data)
		r.filtered += int64(setRoles(b.Roles[first:], filtered))
	}
	r.addOptional(b, from, end)
	return n
}

// setRoles returns how many rows are filtered out.
func setRoles(roles []flow.Role, filtered []bool) (n int) {
	roles = roles[:len(filtered)]
	for i, is := range filtered {
		roles[i], n = flow.Filtered*flow.Role(count(is)), n+count(is)
	}
	return n
}

// count returns 1 for true. It compiles without a branch, which the CPU would often mispredict.
func count(is bool) (n int) {
	if is {
		n = 1
	}
	return n
}

// addOdd handles a record without a timestamp, which is either unreadable or filtered out.
func (r *runner) addOdd(b *flowBatch, row int) {
	e := r.batch.At(row)
	if e.Err == nil {
		r.filtered++
		return
	}
	b.Tell(flow.Refused, 0)
	b.Refuse(b.Len()-1, flow.Fault{Outcome: flow.NoEvent, Err: e.Err})
	b.Tags = append(b.Tags, origin{line: e.Line, row: row})
	r.addOptional(b, row, row+1)
}

func (r *runner) addOptional(b *flowBatch, from, end int) {
	if r.BySource {
		b.Sources = append(b.Sources, r.batch.Sources[from:end]...)
	}
	if r.Zoned {
		b.Zones = append(b.Zones, r.batch.Zones[from:end]...)
	}
	if r.ByArrival {
		b.Arrivals = append(b.Arrivals, r.batch.Arrivals[from:end]...)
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
