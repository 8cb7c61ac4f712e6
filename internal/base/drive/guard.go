package drive

import (
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// Guard is what only this module may ask of a watermark's guard.
type Guard interface {
	// Configure must come before any event. firstDue is as in Operator, and peer is
	// the guard of the other stream of a join. Either may be nil. Punctuated says that rows may carry a watermark.
	Configure(firstDue func(eventtime.Time) eventtime.Time, punctuated bool, peer Guard)

	// KeyRule returns the configuration as the rule of a watermark for each key, still without its FirstDue.
	KeyRule() *marks.Rule
	// CheckClock is the part of See that rejects a time ahead of the clock.
	CheckClock(at, now eventtime.Time) error

	// See takes the time of any row.
	See(*Sighting) (Verdict, error)
	// Follow is See for the leading rows that are usual, and says how many those were. Their times must be
	// valid and not ahead of the clock, and their keys known unless that is Counted. It sets after[i] to
	// the watermark that row i leaves its stream with.
	Follow(rows Rows, after []eventtime.Time) int
	// Tick is Poll, for an owner that has listened for so long since the last one.
	Tick(now time.Time, listened time.Duration)
	// Reach says that the watermark was moved by hand, or that the input has ended if w is MaxTime.
	Reach(w eventtime.Time)
	// Proof returns, once, the newest event that was far ahead and is now believed, or MinTime.
	Proof() eventtime.Time

	// Doubts reports whether a time would not be believed at once.
	Doubts(eventtime.Time) bool
	// Counted reports whether it has seen all the different keys that it needs to know of.
	Counted() bool
	// Count takes a key that it would have seen, had it been there from the start.
	Count(key uint64)
	// Absent reports whether the stream has had no time at all, and has been quiet for its Idle.
	Absent() bool
	// Reached returns the time from which Idle counts, or MinTime while none is believed.
	Reached() eventtime.Time
	Status() GuardStatus

	// Load reads the frames of the tracker and the guard. It returns the events that one of version 1 or 2 holds.
	Load(r io.Reader, adoption *Sources) (held Held, err error)
}

// Sighting is what a guard needs of a row.
type Sighting struct {
	Source string
	Time   eventtime.Time
	// Punctuation is the watermark that it carries, or MinTime. Now is when it arrived.
	Punctuation, Now eventtime.Time
	Witness          Witness
	// Key is a hash that is the same in every process.
	Key uint64
	// Label is the caller's, and names the first event that was far ahead.
	Label int64
}

// Witness says for whom a row speaks. Snapshots store these values.
type Witness uint8

// The witnesses.
const (
	// Event and Marker speak for their keys.
	Event Witness = iota
	Marker
	// Heartbeat speaks for its whole source.
	Heartbeat
	// Nobody is a row whose key is unknown. It only adds to a run of others.
	Nobody
)

// Verdict is what a guard makes of a row.
type Verdict struct {
	Ahead bool
	// Met is the watermark before the row. It may be new, since a stream's first events count only now.
	Met eventtime.Time
}

// Rows are columns of equal length. All but Times may be nil. Sides are 1 for the rows of the peer.
type Rows struct {
	Times, Punctuation []eventtime.Time
	Sources            []string
	Sides              []Side
}

// Side is one of the two streams of a join. Snapshots store these values.
type Side uint8

// GuardStatus is where a guard stands.
type GuardStatus struct {
	// Front is the greatest time that is not far ahead.
	Front eventtime.Time
	// Shown is the watermark, or what it will be if the stream's first events, which agree, are right.
	Shown eventtime.Time
	// Agreed is the newest of those events if there are several, or MinTime.
	Agreed eventtime.Time
	// FirstAhead is the label of the first event that counts as far ahead.
	FirstAhead int64
}

// Sources says that a snapshot is adopted from a job of any configuration, and whether this job
// names its sources. If that has changed, the old sources are forgotten. The watermark stays.
// Same says that it has not changed, whatever Named is.
type Sources struct{ Named, Same bool }

// Held is the events in the frame of a guard of version 1 or 2, which held them back.
type Held struct {
	// Layout is that of an event.
	Layout string
	State  *codec.Decoder
}

// Each calls decode for each event. The zero Held has none.
func (h Held) Each(decode func(*codec.Decoder)) error {
	d := h.State
	if d == nil {
		return nil
	}
	for sources := d.Len(); sources > 0 && d.OK(); sources-- {
		d.Bytes() // its name
		for n := d.Len(); n > 0 && d.OK(); n-- {
			d.Time()
			d.Bool()
			decode(d)
		}
	}
	return d.Finish()
}

// GuardPort is to a guard what [Port] is to an operator.
type GuardPort struct{ driver Guard }

// NewGuardPort returns the port of a driver.
func NewGuardPort(d Guard) GuardPort { return GuardPort{d} }

func (p *GuardPort) openGuard() Guard { return p.driver }

// OfGuard returns the driver of a guard.
func OfGuard(guard interface{ openGuard() Guard }) Guard { return guard.openGuard() }
