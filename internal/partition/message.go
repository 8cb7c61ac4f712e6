package partition

// Message is a message of the input. Positions rise, perhaps with gaps.
type Message struct {
	Key      []byte `tidemark:"1"`
	Value    []byte `tidemark:"2"`
	Position int64  `tidemark:"3"`
}

// Output is a result, or a dead letter if it has headers.
type Output struct {
	Key, Value []byte
	Headers    []Header
}

// Header says something about a dead letter, in one line.
type Header struct{ Name, Value string }

// Dead reports whether o is a dead letter.
func (o Output) Dead() bool { return len(o.Headers) > 0 }

// Size is the number of bytes in o's key and value.
func (o Output) Size() int { return len(o.Key) + len(o.Value) }
