package flow

import "github.com/tidemark/tidemark/eventtime"

// Role says what an event is for. Snapshots store these values.
type Role uint8

const (
	// Data is aggregated, and moves its source's watermark.
	Data Role = iota
	// Marker ends its key's marker windows, and moves its source's watermark.
	Marker
	// Heartbeat only moves its source's watermark.
	Heartbeat
	// Leave says that its source has ended. Its time means nothing.
	Leave
	// End says that its whole side has.
	End
)

// Side is one of the two streams of a join. Other jobs have only the first. Snapshots store these values.
type Side uint8

// The sides.
const (
	Left Side = iota
	Right
)

// Event is one input of any kind. Tag is the caller's, and comes back with the outcome.
type Event[K comparable, V, T any] struct {
	Key    K              `tidemark:"1"`
	Time   eventtime.Time `tidemark:"2"`
	Value  V              `tidemark:"3"`
	Tag    T              `tidemark:"4"`
	Source string         `tidemark:"5"`
	Role   Role           `tidemark:"6"`
	Side   Side
}

// Batch is data events of a stream with one source, as columns of equal length.
type Batch[K comparable, V, T any] struct {
	Keys   []K
	Times  []eventtime.Time
	Values []V
	// Tag returns that of event i. It is called only where a tag is needed.
	Tag func(i int) T
}
