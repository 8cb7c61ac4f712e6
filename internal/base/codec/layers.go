package codec

import (
	"bytes"
	"io"
)

// Layer says how a snapshot relates to others of the same job.
type Layer uint8

const (
	// Alone is the whole state. Writing it does not affect what the next delta holds.
	Alone Layer = iota
	// Base is the whole state, which deltas may follow.
	Base
	// Delta may leave out what has not changed since the last base or delta.
	Delta
)

// Layers is a snapshot to restore: the newest layer, and the older ones back to its base. Its Reader reads the
// newest. That is enough for the small frames, which every layer stores whole.
type Layers struct {
	io.Reader
	Older []io.Reader // newest first
}

// Twice returns two readers of the same layers. Read first, and then second, which starts again from the
// beginning.
func (l Layers) Twice() (first, second Layers) {
	twice := func(r io.Reader) (io.Reader, io.Reader) {
		read := new(bytes.Buffer)
		return io.TeeReader(r, read), io.MultiReader(read, r)
	}
	first.Reader, second.Reader = twice(l.Reader)
	for _, older := range l.Older {
		a, b := twice(older)
		first.Older, second.Older = append(first.Older, a), append(second.Older, b)
	}
	return first, second
}

// Stack is one frame in each layer, newest first.
type Stack []Frame

// Open reads the next frame of the newest layer. From each older layer it reads the next frame with the same
// subject.
func (l Layers) Open() (Stack, error) {
	newest, err := Open(l.Reader)
	stack := Stack{newest}
	for i := 0; i < len(l.Older) && err == nil; {
		var frame Frame
		if frame, err = Open(l.Older[i]); frame.Subject == newest.Subject {
			stack, i = append(stack, frame), i+1
		}
	}
	return stack, err
}

// Sizes decides whether the next layer of a chain is a base or a delta. The zero value asks for a base.
type Sizes struct {
	// Total is the bytes of the base and its deltas, and Last those of the newest layer.
	Total, Last int64
	// Deltas counts those since the base.
	Deltas int
	base   int64 // 0 unless a delta may follow
}

// mostDeltas bounds the layers that a restore must open.
const mostDeltas = 200

// Next returns the kind of the next layer. It asks for a base once the deltas are larger than the last base, so
// the cost of a base is amortised over them.
func (s Sizes) Next() Layer {
	if s.base == 0 || s.Deltas == mostDeltas || s.Total > 2*s.base {
		return Base
	}
	return Delta
}

// Add notes a layer that was written.
func (s *Sizes) Add(layer Layer, size int64) {
	if s.Deltas++; layer == Base {
		*s = Sizes{base: size}
	}
	s.Total, s.Last = s.Total+size, size
}

// Rebase makes the next layer a base.
func (s *Sizes) Rebase() { s.base = 0 }
