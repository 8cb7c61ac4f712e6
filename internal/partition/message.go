package partition

import "github.com/tidemark/tidemark/eventtime"

// Message is a message of the input. Positions rise, perhaps with gaps.
type Message struct {
	Key, Value []byte
	Position   int64
	// Time is the broker's timestamp.
	Time    eventtime.Time
	Headers []Header
	// Stamp distinguishes this message from another that gets the same position after the log is truncated. Only
	// the connector knows what it means. 0 means none.
	Stamp int64
}

// Header is a message header.
type Header struct{ Name, Value string }

// Find returns the value of the last header of that name.
func Find(headers []Header, name string) (value string, ok bool) {
	for _, h := range headers {
		if h.Name == name {
			value, ok = h.Value, true
		}
	}
	return value, ok
}

// Bookmark says how far a partition has read, and in which log.
type Bookmark struct {
	// Input distinguishes the log from an earlier or later one with the same name. It is empty if unknown.
	Input string
	// Next is the position after the last message, or 0, and Stamp is that message's.
	Next, Stamp int64
	// Settled is the position before which deleted messages are no new loss: they were read, belong to other
	// partitions, or are already counted. It may lie beyond Next.
	Settled int64
}

// Output is a message to publish: a result, a dead letter (which has headers), or a pack for the next step.
type Output struct {
	Key, Value []byte
	Headers    []Header
	// Time is the last instant of a result's window.
	Time eventtime.Time
	// Onward marks a pack, and To is then its partition in the group's own log.
	Onward bool
	To     int
}

// Dead reports whether o is a dead letter.
func (o Output) Dead() bool { return len(o.Headers) > 0 }

// Size is the number of bytes in o's key and value.
func (o Output) Size() int { return len(o.Key) + len(o.Value) }

// origin holds what a dead letter needs from the original message. It travels with the event, and is stored in
// checkpoints.
type origin struct {
	key      []byte `tidemark:"1"`
	value    []byte `tidemark:"2"`
	position int64  `tidemark:"3"`
}

func (m *Message) origin() origin { return origin{m.Key, m.Value, m.Position} }
