package live

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/snapshot"
)

// A record in the log is a list of entries, one for each input to the flow. A flow never reads the
// clock, so replaying the entries gives the same results. These are the kinds of entry. Logs store
// their values.
const (
	batchEntry = iota + 1
	tickEntry
	doEntry
)

func (f *feeder[E, K, V, R]) layout() (string, error) {
	rows, err := flow.NewRowCodec[K, V, E]()
	return rows.Layout(), err
}

func (f *feeder[E, K, V, R]) logTo(j *journal) { f.journal = j }

func (f *feeder[E, K, V, R]) logBatch(now eventtime.Time, rows []byte, receipt chan struct{}) {
	e := f.journal.entry(batchEntry)
	e.Time(now)
	e.Bytes(rows)
	f.journal.receipts = append(f.journal.receipts, receipt)
}

func (f *feeder[E, K, V, R]) Tick(t flow.Tick) {
	turns := f.Turns(t)
	if f.journal != nil {
		e := f.journal.entry(tickEntry)
		e.Time(eventtime.FromTime(t.Now))
		e.Int(int64(t.Listened))
		e.Bool(turns[0])
		e.Bool(turns[1])
	}
	f.TickWith(t, turns)
}

func (f *feeder[E, K, V, R]) Do(role flow.Role, t eventtime.Time) {
	if f.journal != nil {
		e := f.journal.entry(doEntry)
		e.Uint(uint64(role))
		e.Time(t)
	}
	f.Flow.Do(role, t)
}

func (f *feeder[E, K, V, R]) replay(d *codec.Decoder, layout string) (events int, ends bool) {
	switch d.Uint() {
	case batchEntry:
		return f.replayBatch(d, layout), false
	case tickEntry:
		tick := flow.Tick{Now: d.Time().Time(), Listened: time.Duration(d.Int())}
		if turns := (flow.Turns{d.Bool(), d.Bool()}); d.OK() {
			f.TickWith(tick, turns)
		}
	case doEntry:
		if role, t := flow.Role(d.Uint()), d.Time(); d.OK() {
			f.Flow.Do(role, t)
			return 0, role == flow.Advance && t == eventtime.MaxTime
		}
	default:
		d.Check(false, "an entry of the log is of no known kind")
	}
	return 0, false
}

func (f *feeder[E, K, V, R]) replayBatch(d *codec.Decoder, layout string) (events int) {
	// Only a batch depends on the layout, so a log of ticks alone can be replayed with other types.
	if f.replayed == nil {
		rows, _ := flow.NewRowCodec[K, V, E]() // recovery has already checked the error
		if ours := rows.Layout(); layout != ours {
			d.Fail(fmt.Errorf("%w: its log has keys and values of the form %q, but this job's are %q; %s", snapshot.ErrOtherJob, layout, ours, emptyTheLog))
			return 0
		}
		f.replayed = rows
	}
	b := f.NewBatch()
	b.Now = d.Time()
	rows := codec.NewDecoder(d.Bytes())
	for rows.More() {
		f.replayed.Decode(rows, b)
	}
	if d.Fail(rows.Err()); d.OK() {
		events = b.Len()
		f.Step(b)
	}
	return events
}
