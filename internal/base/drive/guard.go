package drive

import (
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// Guard is the internal interface of a watermark.Guard, which keeps timestamps that are far ahead from moving the
// watermark.
type Guard interface {
	// Configure must be called before any event. firstDue is Operator.FirstDue, and peer is the guard of the other
	// stream of a join. Either may be nil. punctuated says that rows may carry a watermark.
	Configure(firstDue func(eventtime.Time) eventtime.Time, punctuated bool, peer Guard)

	// KeyRule returns the configuration as a rule for per-key watermarks. The caller sets its FirstDue.
	KeyRule() *marks.Rule
	// CheckClock is the part of See that rejects a time ahead of the clock.
	CheckClock(at, now eventtime.Time) error

	// See takes the timestamp of one row.
	See(*Sighting) (Verdict, error)
	// Follow is the fast path of See. It takes the leading rows that need no special handling, and returns how
	// many. It sets after[i] to the watermark of row i's stream after that row.
	//
	// The timestamps must be valid and not ahead of the clock. It does not see the keys, so they must be known to
	// the guard already, unless Counted is true.
	Follow(rows Rows, after []eventtime.Time) int
	// Tick is the guard's Poll. listened is how long the caller has been able to take input since the last Tick.
	Tick(now time.Time, listened time.Duration)
	// Reach says that the watermark was moved by hand, or that the input has ended if w is MaxTime.
	Reach(w eventtime.Time)
	// Proof returns the newest timestamp that was far ahead and has since been confirmed, or MinTime. It returns
	// each only once.
	Proof() eventtime.Time

	// Doubts reports whether a timestamp would need confirmation.
	Doubts(eventtime.Time) bool
	// Counted reports whether the guard has seen as many distinct keys as it needs, so that further keys do not
	// matter.
	Counted() bool
	// Count tells the guard of a key from before the guard's own state began.
	Count(key uint64)
	// Absent reports whether the stream has had no timestamp at all, and has been quiet for its Idle.
	Absent() bool
	// Reached returns the event time from which Idle counts, or MinTime while no timestamp is trusted.
	Reached() eventtime.Time
	Status() GuardStatus

	// Load reads the frames of the tracker and the guard. A guard of format version 1 or 2 buffered events, and
	// Load returns those.
	Load(r io.Reader, adoption *Sources) (held Held, err error)
}

// Sighting is what a guard needs of a row.
type Sighting struct {
	Source string
	Time   eventtime.Time
	// Punctuation is the watermark that the row carries, or MinTime. Now is when the row arrived.
	Punctuation, Now eventtime.Time
	Witness          Witness
	// Key is a hash of the row's key, which is the same in every process.
	Key uint64
	// Label is any number that identifies the row to the caller: see GuardStatus.FirstAhead.
	Label int64
}

// Witness says whom a row counts for when the guard confirms a jump in time. Snapshots store these values.
type Witness uint8

// The witnesses.
const (
	// Event and Marker count for their keys.
	Event Witness = iota
	Marker
	// Heartbeat counts for its whole source.
	Heartbeat
	// Nobody is a row whose key is unknown. It only lengthens a run of far-ahead rows.
	Nobody
)

// Verdict is a guard's judgement of a row.
type Verdict struct {
	Ahead bool
	// Met is the watermark that applies to the row. It may have just risen, if the row confirms the stream's first
	// events.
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

// GuardStatus describes the current state of a guard.
type GuardStatus struct {
	// Front is the greatest time that is not far ahead.
	Front eventtime.Time
	// Shown is the watermark. While the stream's first events agree but are not trusted yet, it is the watermark
	// that they would give.
	Shown eventtime.Time
	// Agreed is the newest of those first events if there are several, or MinTime.
	Agreed eventtime.Time
	// FirstAhead is the label of the first event that counts as far ahead.
	FirstAhead int64
}

// Sources tells Guard.Load that the snapshot is being adopted, so its configuration may differ. Named says whether
// this job names its sources. If the old job differed in that, its sources are forgotten, but the watermark stays.
// Same says that they do not differ, and overrides Named.
type Sources struct{ Named, Same bool }

// Held is the events that a guard of format version 1 or 2 had buffered, still encoded.
type Held struct {
	// Layout describes the encoding of one event: see codec.Of.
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
		d.Bytes() // the source's name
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
