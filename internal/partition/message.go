package partition

import "github.com/tidemark/tidemark/eventtime"

// Message is a message of the input. Positions rise, perhaps with gaps.
type Message struct {
	Key, Value []byte
	Position   int64
	// Time is the broker's timestamp.
	Time    eventtime.Time
	Headers []Header
	// Stamp tells this message from another that a log could get at the same position
	// after it has lost its end. Only the broker knows what it means; 0 is none.
	Stamp int64
}

// Header is one of a message.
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
	// Input tells the log from any other that has had its name. It is empty if that is not known.
	Input string
	// Next is the position after the last message, or 0, and Stamp is that message's.
	Next, Stamp int64
	// Settled may lie beyond Next. What the log deletes before it is no loss, or one that was counted.
	Settled int64
}

// Output is a result; or a dead letter, if it has headers; or a pack for the next step.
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

// origin is what a dead letter needs of a message. It goes with an event, also into checkpoints.
type origin struct {
	key      []byte `tidemark:"1"`
	value    []byte `tidemark:"2"`
	position int64  `tidemark:"3"`
}

func (m *Message) origin() origin { return origin{m.Key, m.Value, m.Position} }
