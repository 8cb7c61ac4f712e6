package flow

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
)

// Role says what a row is for. Snapshots and the workers' packs store the values up to Ring, and logs all of them.
type Role uint8

// The roles.
const (
	// Data is aggregated, and moves its source's watermark.
	Data Role = iota
	// Marker ends its key's marker windows, and moves its source's watermark.
	Marker
	// Heartbeat only moves its source's watermark.
	Heartbeat
	// Early and Correct ask for the incomplete windows, and for the gathered corrections.
	Early
	Correct
	// Refused has a Fault, and is only reported.
	Refused
	// Ahead is Data that is far ahead of the stream. Believe says that the stream has followed such events up to its time.
	Ahead
	Believe
	// Pulse is the heartbeat of one key, where each has its own watermark.
	Pulse
	// Listen and Ring are a tick, for the keys that fall silent. Their times are its Listened and its Now.
	Listen
	Ring

	// Filtered is a heartbeat for an event that was left out, and may have a wrong clock. It is never reported.
	Filtered
	// Advance moves the watermark to its time, whatever the strategy says.
	Advance
	// Leave says that its source has ended, and End that its whole side has. Their times mean nothing.
	Leave
	End
)

// roleSet lets a loop test roles with no branch that depends on which of a set each is.
type roleSet uint16

const (
	eventRoles roleSet = 1<<Data | 1<<Ahead
	// Rows of timedRoles only need their times judged, and for actingRoles an operator has more to do than to advance.
	timedRoles  roleSet = 1<<Data | 1<<Marker | 1<<Heartbeat | 1<<Filtered
	actingRoles roleSet = 1<<Marker | 1<<Early | 1<<Correct | 1<<Refused | 1<<Believe | 1<<Pulse | 1<<Listen | 1<<Ring
	// Only the shard of its key plays a row of keyedRoles.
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

// Fault is why a row reaches no window, or not all of its own.
type Fault struct {
	Outcome slicer.Outcome
	Err     error
}

// NoEvent is the outcome of a refused row that is no event. Nothing counts it.
const NoEvent = slicer.OnTime

func isMiss(o slicer.Outcome) bool { return o > slicer.Late && o != slicer.Duplicate }

// Batch is the input of a step: rows of any role, as columns of equal length.
type Batch[K comparable, V, T any] struct {
	Keys   []K
	Times  []eventtime.Time
	Values []V

	// Each of the other columns may be empty.

	// Tags are the caller's, and come back in reports.
	Tags    []T
	Sources []string
	Sides   []Side
	// Punctuation has the watermark that each row carries, or MinTime.
	Punctuation []eventtime.Time
	// Zones has the zone of each event, if the job is Zoned.
	Zones []*time.Location
	// Arrivals, which never fall, say when the rows came. Without them all came Now, which only MaxAheadOfClock needs.
	Arrivals []eventtime.Time
	Now      eventtime.Time
	// These may also be short, and end with the last row that is not Data, or that is Refused.
	Roles  []Role
	Faults []Fault
	// questions may be short too. Each is called once, with what has become of its row. See Flow.Ask.
	questions []func(Fault)

	// Watermarks is the gate's work. It has the one that each row meets, and one more for after the last.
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

// Role returns that of a row.
func (b *Batch[K, V, T]) Role(row int) Role { return at(b.Roles, row) }

// SetRole sets it.
func (b *Batch[K, V, T]) SetRole(row int, role Role) {
	b.Roles = padded(b.Roles, row+1)
	b.Roles[row] = role
}

// Zone returns that of a row, or nil.
func (b *Batch[K, V, T]) Zone(row int) *time.Location { return at(b.Zones, row) }

// Refuse makes a row one that is only reported, in its turn.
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

// fate is what has become of a row, and the watermark that it met.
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

// belief is a Believe row that is to go before another.
type belief struct {
	before       int
	newest, then eventtime.Time // its time, and the watermark after it
}

// insert adds such rows. It moves only the columns that are read after the gate.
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

// spread makes room in a column whose rows start at an offset, with one move for each item.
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
