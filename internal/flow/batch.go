package flow

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// Role says what kind of row of a batch this is. The values are stored: those up to Ring in
// snapshots and in the workers' packs, and all of them in logs.
type Role uint8

// The roles.
const (
	// Data is aggregated, and moves its source's watermark.
	Data Role = iota
	// Marker ends its key's marker windows, and moves its source's watermark.
	Marker
	// Heartbeat only moves its source's watermark.
	Heartbeat
	// Early requests the incomplete windows, and Correct the corrections that were held back.
	Early
	Correct
	// Refused is a row with a Fault. It is reported, and has no other effect.
	Refused
	// Ahead is Data whose time is far ahead of the stream. Believe says that such events, up to its
	// time, are no longer far ahead.
	Ahead
	Believe
	// Pulse is a heartbeat for one key, in a job with a watermark for each key.
	Pulse
	// Listen and Ring carry a Tick to the operator, which tracks silent keys. Listen's time is
	// Tick.Listened, and Ring's is Tick.Now.
	Listen
	Ring

	// Filtered is the time of an event that a filter removed. It acts as a heartbeat whose clock
	// may be wrong, and is never reported.
	Filtered
	// Advance moves the watermark to its time, whatever the strategy says.
	Advance
	// Leave says that its source has ended, and End that its whole side of a join has. Their times
	// are ignored.
	Leave
	End
)

// roleSet is a bit set of roles. It lets a loop test a role without branching on it.
type roleSet uint16

const (
	eventRoles roleSet = 1<<Data | 1<<Ahead
	// The gate needs only the time of a row in timedRoles. A row in actingRoles needs more from the
	// operator than an advance.
	timedRoles  roleSet = 1<<Data | 1<<Marker | 1<<Heartbeat | 1<<Filtered
	actingRoles roleSet = 1<<Marker | 1<<Early | 1<<Correct | 1<<Refused | 1<<Believe | 1<<Pulse | 1<<Listen | 1<<Ring
	// A row in keyedRoles is processed only by the shard of its key.
	keyedRoles roleSet = 1<<Marker | 1<<Pulse
)

// count returns 1 if s has r, and otherwise 0.
func (s roleSet) count(r Role) int { return int(s >> (r & 15) & 1) }

func (r Role) isEvent() bool { return eventRoles.count(r) > 0 }

// Side is one of the two streams of a join. Other jobs have only the first.
type Side = drive.Side

// The sides.
const (
	Left Side = iota
	Right
)

// Fault says why some or all of a row's windows did not take it.
type Fault struct {
	Outcome slicer.Outcome
	Err     error
}

// NoEvent is the outcome of a refused row that is not an event. It appears in no counter.
const NoEvent = slicer.OnTime

func isMiss(o slicer.Outcome) bool { return o > slicer.Late && o != slicer.Duplicate }

// Batch is the input of Step: rows of any role, stored as columns of equal length. T is the type of
// the tags.
type Batch[K comparable, V, T any] struct {
	Keys   []K
	Times  []eventtime.Time
	Values []V

	// Each of the other columns may be empty.

	// Tags are the caller's own data for each row. Reports return them.
	Tags    []T
	Sources []string
	Sides   []Side
	// Punctuation has the watermark that each row carries, or MinTime.
	Punctuation []eventtime.Time
	// Zones has the zone of each event, if the job is Zoned.
	Zones []*time.Location
	// Arrivals has each row's arrival time, in non-decreasing order. If it is empty, every row
	// arrived at Now, which only MaxAheadOfClock needs.
	Arrivals []eventtime.Time
	Now      eventtime.Time
	// Roles may end after the last row that is not Data, and Faults after the last that is Refused.
	Roles  []Role
	Faults []Fault
	// questions may also end early. Each is called once, with its row's outcome. See Flow.Ask.
	questions []func(Fault)

	// Watermarks is filled in by the gate. It has the watermark before each row, and one more for
	// after the last.
	Watermarks []eventtime.Time
}

// Len returns the number of rows.
func (b *Batch[K, V, T]) Len() int { return len(b.Times) }

// Add appends a row.
func (b *Batch[K, V, T]) Add(role Role, key K, t eventtime.Time, value V) {
	b.Keys, b.Times, b.Values = append(b.Keys, key), append(b.Times, t), append(b.Values, value)
	if role != Data {
		b.SetRole(b.Len()-1, role)
	}
}

// Extend appends n rows of data, and returns their columns for the caller to fill.
func (b *Batch[K, V, T]) Extend(n int) ([]K, []eventtime.Time, []V) {
	first := b.Len()
	b.Keys, b.Times, b.Values = drive.Extend(b.Keys, n), drive.Extend(b.Times, n), drive.Extend(b.Values, n)
	return b.Keys[first:][:n], b.Times[first:][:n], b.Values[first:][:n]
}

// Tell appends a row that has no key or value.
func (b *Batch[K, V, T]) Tell(role Role, t eventtime.Time) { b.Add(role, *new(K), t, *new(V)) }

// Role returns a row's role.
func (b *Batch[K, V, T]) Role(row int) Role { return at(b.Roles, row) }

// SetRole sets a row's role.
func (b *Batch[K, V, T]) SetRole(row int, role Role) {
	b.Roles = padded(b.Roles, row+1)
	b.Roles[row] = role
}

// Zone returns a row's time zone, or nil.
func (b *Batch[K, V, T]) Zone(row int) *time.Location { return at(b.Zones, row) }

// Refuse marks a row as Refused. It is reported when the flow reaches it.
func (b *Batch[K, V, T]) Refuse(row int, fault Fault) {
	b.SetRole(row, Refused)
	b.Faults = padded(b.Faults, row+1)
	b.Faults[row] = fault
}

// Reset empties b, and keeps its memory.
func (b *Batch[K, V, T]) Reset() { b.Truncate(0) }

// Truncate leaves the first n rows.
func (b *Batch[K, V, T]) Truncate(n int) {
	b.Keys, b.Times, b.Values, b.Tags = upTo(b.Keys, n), upTo(b.Times, n), upTo(b.Values, n), upTo(b.Tags, n)
	b.Sources, b.Sides, b.Punctuation, b.Arrivals = upTo(b.Sources, n), upTo(b.Sides, n), upTo(b.Punctuation, n), upTo(b.Arrivals, n)
	b.Roles, b.Faults, b.Zones, b.questions = upTo(b.Roles, n), upTo(b.Faults, n), upTo(b.Zones, n), upTo(b.questions, n)
}

// fate is a row's outcome, and the watermark when it arrived.
type fate struct {
	row int
	met eventtime.Time
	Fault
}

func (b *Batch[K, V, T]) report(f fate) Report[T] {
	return Report[T]{at(b.Tags, f.row), f.row < len(b.Tags), b.Times[f.row], f.met, f.Fault}
}

// refusal returns the fate of a row that is Refused.
func (b *Batch[K, V, T]) refusal(row int) fate { return fate{row, b.Watermarks[row], b.Faults[row]} }

// carried returns the watermark that a row carries, or MinTime.
func (b *Batch[K, V, T]) carried(row int) eventtime.Time {
	if row < len(b.Punctuation) {
		return b.Punctuation[row]
	}
	return eventtime.MinTime
}

// belief is a Believe row that must be inserted before another row.
type belief struct {
	before       int
	newest, then eventtime.Time // its time, and the watermark after it
}

// insert adds Believe rows to b. It shifts only the columns that are read after the gate.
func (b *Batch[K, V, T]) insert(beliefs []belief) {
	b.Roles = padded(b.Roles, b.Len())
	b.Faults, b.Tags = spreadOptional(b.Faults, b.Len(), beliefs), spreadOptional(b.Tags, b.Len(), beliefs)
	b.Zones, b.questions = spreadOptional(b.Zones, b.Len(), beliefs), spreadOptional(b.questions, b.Len(), beliefs)
	b.Keys, b.Times, b.Values = spread(b.Keys, beliefs, 0), spread(b.Times, beliefs, 0), spread(b.Values, beliefs, 0)
	b.Roles, b.Watermarks = spread(b.Roles, beliefs, 0), spread(b.Watermarks, beliefs, 1)
	for i, belief := range beliefs {
		row := belief.before + i
		b.Roles[row], b.Times[row], b.Watermarks[row+1] = Believe, belief.newest, belief.then
	}
}

// spread opens a gap in a column for each belief, moving each item only once. The column's first
// row is at offset.
func spread[T any](column []T, beliefs []belief, offset int) []T {
	end := len(column)
	column = padded(column, end+len(beliefs))
	for i := len(beliefs) - 1; i >= 0; i-- {
		from := beliefs[i].before + offset
		copy(column[from+i+1:], column[from:end])
		column[from+i], end = *new(T), from
	}
	return column
}

// spreadOptional is spread for a column of n rows that may be short or empty.
func spreadOptional[T any](column []T, n int, beliefs []belief) []T {
	if len(column) == 0 {
		return column
	}
	return spread(padded(column, n), beliefs, 0)
}

func at[T any](column []T, row int) (item T) {
	if row < len(column) {
		item = column[row]
	}
	return item
}

func upTo[T any](column []T, n int) []T { return column[:min(len(column), n)] }

// span returns a part of a column, or nil if that is empty.
func span[T any](column []T, from, end int) []T {
	if len(column) == 0 {
		return nil
	}
	return column[from:end]
}

func padded[T any](column []T, n int) []T { return append(column, make([]T, max(n-len(column), 0))...) }
