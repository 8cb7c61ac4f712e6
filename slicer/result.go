package slicer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/windowtypes"
)

// Result is the value of one window for one key, or the retraction of one.
//
// A window can be emitted more than once, so results form a changelog. Keep a table whose primary key is (Index,
// Key, Start, End, Seq). Upsert each result, and delete the row on a [Retract]: the table then holds the right
// answer.
type Result[K comparable, R any] struct {
	Key K
	// Window is the definition that the window belongs to. Index is its position in Config.Windows, or the index
	// that [Operator.AddWindow] returned.
	Window windowtypes.Definition
	Index  int
	// Start and End are the window's bounds, normally [Start, End). A trailing window is (Start, End], and so is a
	// fixed window under Config.ClosedRight. For a count window, they are the timestamps of its first and last
	// event.
	Start, End eventtime.Time
	// Seq numbers a key's count windows from 0. In a join of events, it numbers the rows of a key that have the
	// same End. Otherwise it is 0.
	Seq  int64
	Kind Kind
	// Empty says that the window holds no event. See Config.EmptyWindows.
	Empty bool
	// Value is the window's aggregate. You may keep it: later events never change it. It is the zero value in a
	// retraction.
	Value R
	// Err is set if the function could not compute a correct value for this window, for example
	// aggregate.ErrOverflow.
	Err error
}

// Kind says why a result was emitted.
type Kind uint8

const (
	// Complete means that this advance completed the window. Its text is "on_time".
	Complete Kind = iota
	// Correction means that the window was already complete, and has since taken a late event. The value replaces
	// any earlier one. Its text is "late".
	Correction
	// Retract means that an earlier result no longer exists, for example because a late event changed the bounds
	// of a session. Delete its row.
	Retract
	// Partial means that a flush or an eviction cut a count or marker window short.
	Partial
	// Early means that the window is still open, and this is its value so far.
	Early
	// Silence means that a key has sent nothing from Start to End, in processing time. The result is an alert: it
	// has no Window or Value, and does not belong in the table. See tidemark.Config.AlertAfter.
	Silence
)

// NoWindow is the Index of a [Silence].
const NoWindow = -1

// String returns on_time, late, retract, partial, early or silence.
func (k Kind) String() string { return nameOf(k, kindNames) }

// MarshalText returns the same text as [Kind.String], so JSON shows a Kind by its name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads the text of [Kind.String].
func (k *Kind) UnmarshalText(text []byte) error { return setByName(k, kindNames, text) }

// Outcome says what became of an event. Each event has exactly one.
type Outcome uint8

const (
	// OnTime means that the event was not behind the watermark.
	OnTime Outcome = iota
	// Late means that the event was behind the watermark, but all its windows still took it.
	Late
	// PartlyDropped means that some of the event's windows took it, and others missed it. A window misses an event
	// if it has expired, or if it was already open when its definition was added.
	PartlyDropped
	// Dropped means that all of the event's windows missed it.
	Dropped
	// Rejected means that the event was invalid or exceeded a limit. An error names the cause.
	Rejected
	// Duplicate means that the event repeated an id, and changed no result. See [Dedupe].
	Duplicate
)

// reported is true of the outcomes that end a call of Fill, so that its caller can report the event.
func (o Outcome) reported() bool { return o > Late }

// String returns on_time, late, partly_dropped, dropped, rejected or duplicate.
func (o Outcome) String() string { return nameOf(o, outcomeNames) }

// MarshalText returns the same text as [Outcome.String], so JSON shows an Outcome by its name.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// UnmarshalText reads the text of [Outcome.String].
func (o *Outcome) UnmarshalText(text []byte) error { return setByName(o, outcomeNames, text) }

var (
	kindNames    = []string{"on_time", "late", "retract", "partial", "early", "silence"}
	outcomeNames = []string{"on_time", "late", "partly_dropped", "dropped", "rejected", "duplicate"}
)

func nameOf[T ~uint8](value T, names []string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%T(%d)", value, uint8(value))
}

func setByName[T ~uint8](value *T, names []string, text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
	}
	*value = T(i)
	return nil
}
