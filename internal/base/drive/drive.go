// Package drive is the internal interface of the operator and of the watermark's guard. It offers what the
// pipeline needs and the public API leaves out: batches with a watermark for each event, advances that can pause,
// delta checkpoints, and an order of results across shards.
//
// Packages slicer and watermark implement it, and package flow calls it.
package drive

import (
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// Events is a batch of events, as columns of equal length.
type Events[K comparable, V any] struct {
	Keys   []K
	Times  []eventtime.Time
	Values []V

	// The other columns may be nil.

	// Watermarks has the watermark at each event's arrival. It never decreases.
	Watermarks []eventtime.Time
	// Ahead says which events are far ahead of the stream.
	Ahead []bool
	// Births has the birth that each event gives its key, if the key is new (see keys.Roster). Results that tie
	// are ordered by birth, so the results of shards can be merged if all births come from one sequence.
	Births []uint64
	// Punctuation has the watermark that each event carries for its key, or MinTime.
	Punctuation []eventtime.Time
	// Zones has the time zone of each event, if any definition uses it.
	Zones []*time.Location
}

// Signal is an input row that has a key but is not an event: a marker, or else a heartbeat of that key.
type Signal[K comparable] struct {
	Key               K
	Time, Punctuation eventtime.Time
	IsMarker          bool
	// Birth, unless it is 0, is the birth for the key if the key is new.
	Birth uint64
}

// Silences says how long a key may send nothing, in processing time, before each action is taken. 0 means never.
type Silences struct {
	// Show emits the key's open windows as early results, Alert emits a result of the kind silence, and Evict
	// flushes and forgets the key.
	Show, Alert, Evict time.Duration
}

// Options are the settings that the operator's Config does not have.
type Options[K comparable] struct {
	// CloneKey, if set, copies each new key that an event brings.
	CloneKey func(K) K
	// Gather holds corrections back until they are asked for, or until their windows expire.
	Gather bool
	// Early says that early results will be asked for. ChangedOnly leaves out the windows that have had no event
	// since the previous early results.
	Early, ChangedOnly bool
	// Births makes the operator fill in Results.Births.
	Births bool
	// AnswersOnly leaves out the results of trailing windows.
	AnswersOnly bool
	// PerKey, if set, gives each key its own watermark. The watermark that Advance moves is then a lower bound for
	// all keys.
	PerKey *marks.Rule
	Silences
}

// Extra says what an advance emits in addition to the results that are due.
type Extra uint8

// The extras.
const (
	NoExtra Extra = iota
	// Corrections emits the corrections that were gathered.
	Corrections
	// Early emits the open windows as early results.
	Early
)

// The default limits. MostSlices is also the maximum, which leaves room for spare slots and partials in a 31-bit
// slot number.
const (
	DefaultKeys = 50_000_000
	MostSlices  = 200_000_000
)

// Core turns events into results. O is the type of its outcomes, and S that of its counters. The operator for
// joins of events implements only this; the one for windows is also an [Operator].
type Core[K comparable, V, R, O, S any] interface {
	// Valid returns the times that are not rejected as out of range.
	Valid() eventtime.Interval

	// Fill adds the events in [from, end), and moves the watermark along with them. It takes at least one. It
	// stops before an event that needs an Advance first, and after one that is missed, rejected or a duplicate. It
	// returns the position of the next event, and the outcome and error of the last one taken. If it stops before
	// end, the next Fill must continue from there, with the same events.
	//
	// With a watermark for each key, it also stops after an event that makes something due, and Advance must be
	// called next. If that event confirms its key's first timestamps, Fill appends the results that were waiting
	// for that to out.
	Fill(events *Events[K, V], from, end int, out *Results[K, R]) (next int, last O, err error)
	// Met returns the watermark that applied to the last row.
	Met() eventtime.Time

	// NextDue returns a watermark before which no advance has a result.
	NextDue() eventtime.Time
	// Advance moves the watermark, and appends results to out until there are [Enough]. If Paused is then true,
	// call only Proceed, which continues the advance, or Save.
	Advance(to eventtime.Time, extra Extra, out *Results[K, R])
	Paused() bool
	Proceed(out *Results[K, R])
	// Watermarks returns the current watermark, and the one from before the last advance that had results.
	Watermarks() (present, before eventtime.Time)

	Stats() S
	// Peek appends the current values of the unexpired windows of a key, or of all keys if key is nil. It changes
	// nothing. Results that differ only in their keys come in order of birth.
	Peek(key *K, out *Results[K, R]) error

	// Save writes a snapshot. A delta reflects the input given through this interface, and markers, but not the
	// events given to the operator's public methods.
	Save(io.Writer, codec.Layer) error
	// Load restores what Save wrote.
	Load(codec.Layers) error
	// Adopt distributes the stored shards of a compatible job among heirs, which must be unused operators of this
	// job. heirOf picks the heir for a key. Events up to believed no longer count as far ahead. Adopt may leave
	// the heirs paused. After an error they must be discarded.
	Adopt(shards []codec.Stack, believed eventtime.Time, heirs []Core[K, V, R, O, S], heirOf func(K) int) (Adoption, error)
}

// Operator is the Core that computes windows.
type Operator[K comparable, V, R, O, S any] interface {
	Core[K, V, R, O, S]
	// Configure must be called before any event.
	Configure(Options[K]) error
	// FirstDue returns a watermark before which an event at t causes no result. It depends only on the
	// configuration.
	FirstDue(t eventtime.Time) eventtime.Time

	// Take is Fill for one event, in a job whose keys share their watermark.
	Take(key K, t eventtime.Time, v V) error
	// Signal is Fill for a marker or a heartbeat.
	Signal(row Signal[K], out *Results[K, R]) (O, error)
	// Listen says how much more time has passed on the clock. Ring makes the next Advance handle the keys that are
	// silent by then.
	Listen(time.Duration)
	Ring(now eventtime.Time)
	// Believe says that the events up to a time are no longer far ahead.
	Believe(eventtime.Time)
	// Newest returns the timestamp of the newest event that is not far ahead. Before a flush, call EndAt with the
	// greatest Newest of all shards: the flush adds no empty window after that.
	Newest() eventtime.Time
	EndAt(eventtime.Time)

	// Keys yields the live keys.
	Keys(yield func(K) bool)
	Query(key K, span eventtime.Interval) (R, eventtime.Interval, error)
	// Recent returns the aggregate of a key's events in (t-length, t]. Call it after the Fill of an event at t,
	// and before the next Advance. ExpectRecent should be called before that Fill. Some trailing definition must
	// be at least as long as length.
	Recent(key K, t eventtime.Time, length time.Duration) (R, error)
	ExpectRecent()
	// Since returns the earliest start of a definition's windows, if it was added later, or MinTime.
	Since(index int) eventtime.Time
}

// Foresee flushes fork, a disposable copy of an operator. It appends to out the results that keep accepts, with
// their kind replaced.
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
	// NextBirth is greater than the birth of every key.
	NextBirth uint64
}

// Port lets packages of this module reach the driver of a public operator, which embeds it: see [Of]. Its only
// method is unexported, so it adds nothing to the public API.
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
