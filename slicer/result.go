package slicer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/windowtypes"
)

// Result is one row of a changelog keyed by (Index, Key, Start, End, Seq).
// Upsert each row, delete on [Retract], and the table holds the right answer.
type Result[K comparable, R any] struct {
	Key K
	// Window is the definition. Index is its position in Config.Windows, or
	// what [Operator.AddWindow] returned.
	Window windowtypes.Definition
	Index  int
	// Start and End bound the window, [Start, End). For a count window they
	// are the times of its first and last event. A trailing window, and one that
	// is closed on the right, is (Start, End].
	Start, End eventtime.Time
	// Seq numbers a key's count windows from 0, and its rows with the same End in a join of events. It is 0 for other windows.
	Seq  int64
	Kind Kind
	// Empty says that the window holds no event. See Config.EmptyWindows.
	Empty bool
	// Value is the caller's to keep. It is zero in a retraction.
	Value R
	// Err is set if the function has no right value, as on aggregate.ErrOverflow.
	Err error
}

// Kind says why a result was emitted.
type Kind uint8

const (
	// Complete means that this advance completed the window. Its text is "on_time".
	Complete Kind = iota
	// Correction means that the window was complete before this advance, and has
	// taken an event since. Its text is "late".
	Correction
	// Retract withdraws a session whose bounds have changed.
	Retract
	// Partial is a count or marker window that a flush or an eviction cut short.
	Partial
	// Early shows a window that is not complete yet.
	Early
	// Silence says that a key has sent nothing from Start to End, which are times on the clock. It is no
	// window, and belongs in no table: it has no Window or Value. See tidemark.Config.AlertAfter.
	Silence
)

// NoWindow is the Index of a [Silence].
const NoWindow = -1

// String returns on_time, late, retract, partial, early or silence.
func (k Kind) String() string { return nameOf(k, kindNames) }

// MarshalText returns the text of [Kind.String], which is also k's form in JSON.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads the text of [Kind.String].
func (k *Kind) UnmarshalText(text []byte) error { return setByName(k, kindNames, text) }

// Outcome says what became of an event.
type Outcome uint8

const (
	// OnTime means that the event was not behind the watermark.
	OnTime Outcome = iota
	// Late means that it was behind the watermark, but no window missed it.
	Late
	// PartlyDropped means that some of its windows took it, and others had expired, or were open before their definition was added.
	PartlyDropped
	// Dropped means that all of its windows missed it in one of these ways.
	Dropped
	// Rejected comes with an error, which names the cause.
	Rejected
	// Duplicate means that it repeated an id, and changed nothing. See [Dedupe].
	Duplicate
)

// reported is true of an event that some window has missed, and of a duplicate.
func (o Outcome) reported() bool { return o > Late }

// String returns on_time, late, partly_dropped, dropped, rejected or duplicate.
func (o Outcome) String() string { return nameOf(o, outcomeNames) }

// MarshalText returns the text of [Outcome.String], which is also o's form in JSON.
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
