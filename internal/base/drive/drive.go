// Package drive is the interface of the operator and the watermark that only this module uses:
// batches whose events each meet their own watermark, advances that pause, deltas, and the order
// of results across shards. Packages slicer and watermark implement it, and package flow calls it.
package drive

import (
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// Events are some events, as columns of equal length.
type Events[K comparable, V any] struct {
	Keys   []K
	Times  []eventtime.Time
	Values []V

	// The other columns may be nil.

	// Watermarks, which never fall, has the one that each event meets.
	Watermarks []eventtime.Time
	// Ahead says which events are far ahead of the stream.
	Ahead []bool
	// Births has the birth that each event would give its key. Results that tie come in order
	// of birth, so shards that are given births from one series can be merged.
	Births []uint64
	// Punctuation has the watermark that each event carries for its key, or MinTime.
	Punctuation []eventtime.Time
	// Zones has the zone of each event, if any definition follows that.
	Zones []*time.Location
}

// Signal is a row that has a key and is no event: a marker, or else a heartbeat of that key.
type Signal[K comparable] struct {
	Key               K
	Time, Punctuation eventtime.Time
	IsMarker          bool
	// Birth, unless it is 0, is that of the key, should that be new.
	Birth uint64
}

// Silences are the times on the clock after which something is done about a key that has sent nothing. 0 is never.
type Silences struct {
	// Show gives its open windows as early results, Alert gives a result that reports it, and Evict ends it.
	Show, Alert, Evict time.Duration
}

// Options are the settings that the operator's Config does not have.
type Options[K comparable] struct {
	// CloneKey, if set, copies each new key that an event brings.
	CloneKey func(K) K
	// Gather holds corrections back until they are asked for, or until their windows expire.
	Gather bool
	// Early says that early results will be asked for. ChangedOnly leaves out those that have had no event since the last.
	Early, ChangedOnly bool
	// Births has the results say when their keys were born.
	Births bool
	// AnswersOnly leaves out the results of trailing windows.
	AnswersOnly bool
	// PerKey, if set, gives each key a watermark of its own. The one that Advance moves is then the least that any key has.
	PerKey *marks.Rule
	Silences
}

// Extra says what an advance gives beside the results that are due.
type Extra uint8

// The extras.
const (
	NoExtra Extra = iota
	// Corrections are those that were gathered.
	Corrections
	// Early results are those of the incomplete windows.
	Early
)

// The defaults of the limits. MostSlices is also the most, and leaves room for spare slots and partials within 31 bits.
const (
	DefaultKeys = 50_000_000
	MostSlices  = 200_000_000
)

// Core turns events into results. Outcomes are of type O, and counters of type S. It is all that a join of events has.
type Core[K comparable, V, R, O, S any] interface {
	// Valid returns the times that are not rejected as out of range.
	Valid() eventtime.Interval

	// Fill adds the events from a position on, and moves the watermark along. After the first, it stops before
	// an event that an advance must precede, and after one that is missed or a duplicate. It returns the outcome and the error of the last.
	// If it stops before end, the next Fill must go on from there, with the same events.
	// With a watermark for each key it also stops after an event that makes something due, and an Advance must
	// follow. It appends the results, if any, that were waiting for that event to confirm its key's first times.
	Fill(events *Events[K, V], from, end int, out *Results[K, R]) (next int, last O, err error)
	// Met returns the watermark that the last row met.
	Met() eventtime.Time

	// NextDue returns a watermark before which no advance has a result.
	NextDue() eventtime.Time
	// Advance moves the watermark, and appends results until there are Enough. If it is then
	// Paused, the operator takes only Proceed and Save.
	Advance(to eventtime.Time, extra Extra, out *Results[K, R])
	Paused() bool
	Proceed(out *Results[K, R])
	// Watermarks returns the present one, and that before the last advance that had results.
	Watermarks() (present, before eventtime.Time)

	Stats() S
	// Peek appends the present value of the unexpired windows of a key, or of all if that is nil. It changes nothing.
	// Results that differ only in their keys come in order of birth.
	Peek(key *K, out *Results[K, R]) error

	// Save writes a snapshot. Deltas see the events of Fill, and markers, but no other.
	Save(io.Writer, codec.Layer) error
	// Load is Restore for what Save wrote.
	Load(codec.Layers) error
	// Adopt shares out the state of some shards of a like job among heirs, which are unused operators of this
	// one's job, once it has believed a time. It may leave them paused. After an error they are of no use.
	Adopt(shards []codec.Stack, believed eventtime.Time, heirs []Core[K, V, R, O, S], heirOf func(K) int) (Adoption, error)
}

// Operator is the Core that computes windows.
type Operator[K comparable, V, R, O, S any] interface {
	Core[K, V, R, O, S]
	// Configure must come before any event.
	Configure(Options[K]) error
	// FirstDue returns a watermark before which an event at t brings no result. It reads no state.
	FirstDue(t eventtime.Time) eventtime.Time

	// Take is Fill for one event, in a job whose keys share their watermark.
	Take(key K, t eventtime.Time, v V) error
	// Signal is Fill for a row that is no event.
	Signal(row Signal[K], out *Results[K, R]) (O, error)
	// Listen says that so much more time has passed on the clock. Ring has the next Advance deal with the keys that are then silent.
	Listen(time.Duration)
	Ring(now eventtime.Time)
	// Believe says that the events up to a time are no longer far ahead.
	Believe(eventtime.Time)
	// Newest returns the time of the newest event that is not far ahead. EndAt takes
	// that of all shards, before a flush, which adds no empty window after it.
	Newest() eventtime.Time
	EndAt(eventtime.Time)

	// Keys yields the live keys.
	Keys(yield func(K) bool)
	Query(key K, span eventtime.Interval) (R, eventtime.Interval, error)
	// Recent returns the aggregate of a key's events in (t-length, t], between the Fill of one at t and the
	// next Advance. ExpectRecent should precede that Fill. Some trailing definition must be at least that long.
	Recent(key K, t eventtime.Time, length time.Duration) (R, error)
	ExpectRecent()
	// Since returns the earliest start of a definition's windows, if it was added later, or MinTime.
	Since(index int) eventtime.Time
}

// Foresee flushes a copy of an operator, and appends the results that it is to keep, under another kind.
func Foresee[K comparable, V, R, O, S any](fork Core[K, V, R, O, S], out *Results[K, R], kind uint8, keep func(*Run) bool) {
	var made Results[K, R]
	for fork.Advance(eventtime.MaxTime, NoExtra, &made); ; fork.Proceed(&made) {
		from := 0
		for i := range made.Runs {
			run := &made.Runs[i]
			if end := from + run.Count; keep(run) {
				out.Keys, out.Values = append(out.Keys, made.Keys[from:end]...), append(out.Values, made.Values[from:end]...)
				if run.Kind = kind; len(made.Births) > 0 {
					out.Births = append(out.Births, made.Births[from:end]...)
				}
				out.Head(run.Heading, run.Err, run.Count)
			}
			from += run.Count
		}
		if made.Reset(); !fork.Paused() {
			return
		}
	}
}

// Adoption says how state was carried over.
type Adoption struct {
	// Indexes has the new index of each old definition, or -1.
	Indexes []int
	// NextBirth is above that of every key.
	NextBirth uint64
}

// Port is embedded by an operator. Its only method is unexported, so it adds nothing to the public API.
type Port[K comparable, V, R, O, S any] struct{ driver Operator[K, V, R, O, S] }

// NewPort returns the port of a driver.
func NewPort[K comparable, V, R, O, S any](d Operator[K, V, R, O, S]) Port[K, V, R, O, S] {
	return Port[K, V, R, O, S]{d}
}

func (p *Port[K, V, R, O, S]) open() Operator[K, V, R, O, S] { return p.driver }

// Of returns the driver of an operator.
func Of[K comparable, V, R, O, S any](operator interface {
	open() Operator[K, V, R, O, S]
}) Operator[K, V, R, O, S] {
	return operator.open()
}
