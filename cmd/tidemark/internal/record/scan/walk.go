package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// failed is the index that a step of a walk returns after an error.
const failed = -1

// target is a wanted field, with its path relative to the value being walked.
type target struct {
	hit     int    // where in walker.hits it goes
	path    string // what is left of its name
	loose   bool
	reached bool // the value being walked is the field
}

// hit is where a wanted field was found.
type hit struct {
	start, end   int
	kind         Kind
	again, twice bool // again: the name occurred before; twice: with a different value
	// held is the field's text if it was found in JSON embedded in a string. start and end are then
	// -1.
	held []byte
}

func hitIndex(name int, loose bool) int {
	if loose {
		return 2*name + 1
	}
	return 2 * name
}

// walker validates one JSON object and finds the targets in it, in a single pass that reads more
// input as needed. Its methods take and return indexes into data.
type walker struct {
	buf      *intake.Buffer
	maxDepth int
	// targets is a stack: those of the object, then those of each value being walked.
	targets []target
	hits    []hit

	data      []byte
	multiline bool
	escaped   bool  // the last string has a backslash
	fault     error // in the object
	err       error // of the input
	scratch   []byte
	inner     *nested // made on first use
}

// walk returns the length of the object that is next in the buffer, or failed.
func (w *walker) walk() int {
	w.data, w.multiline, w.fault, w.err = w.buf.Unread(), false, nil, nil
	clear(w.hits)
	length := w.container(0, 0, 1)
	if w.scratch = w.scratch[:0]; w.err == nil {
		w.err = w.buf.TooLong(length)
	}
	return length
}

// at returns the byte at i, or 0 if the input ends before it.
func (w *walker) at(i int) byte {
	if i < len(w.data) {
		return w.data[i]
	}
	return w.readTo(i)
}

func (w *walker) readTo(i int) byte {
	for i >= len(w.data) {
		err := w.buf.More()
		if w.data = w.buf.Unread(); err != nil {
			if !errors.Is(err, io.EOF) {
				w.err = err
			}
			return 0
		}
	}
	return w.data[i]
}

func (w *walker) fail(i int, want string) int {
	if err := w.buf.TooLong(i); w.err == nil {
		w.err = err
	}
	if i >= len(w.data) {
		w.fault = errors.New("bad JSON: the record is cut short")
	} else {
		w.fault = fmt.Errorf("bad JSON: want %s at byte %d of the record, not %q", want, i+1, w.data[i:i+1])
	}
	return failed
}

// token returns the first non-space byte at or after i, and its index.
func (w *walker) token(i int) (int, byte) {
	if i < len(w.data) && w.data[i] > ' ' {
		return i, w.data[i]
	}
	for ; ; i++ {
		switch c := w.at(i); c {
		case '\n', '\r':
			w.multiline = true
		case ' ', '\t':
		default:
			return i, c
		}
	}
}

// container walks the object or array that opens at i, looking for w.targets[from:].
func (w *walker) container(i, from, depth int) int {
	if depth > w.maxDepth {
		w.fault = fmt.Errorf("the nesting is %w of %d levels; raise --max-depth", intake.ErrLimit, w.maxDepth)
		return failed
	}
	isObject, closer := w.data[i] == '{', w.data[i]+2
	i, c := w.token(i + 1)
	if c == closer {
		return i + 1
	}
	top := len(w.targets)
	for index := 0; ; index++ {
		if isObject {
			if i = w.key(i, c, from); i == failed {
				return failed
			}
			i, c = w.token(i)
		} else if from < top {
			var digits [20]byte
			w.follow(strconv.AppendInt(digits[:0], int64(index), 10), from)
		}
		i = w.value(i, c, top, depth)
		if w.targets = w.targets[:top]; i == failed {
			return failed
		}
		if i, c = w.token(i); c == closer {
			return i + 1
		} else if c != ',' {
			return w.fail(i, fmt.Sprintf("a comma or %c", closer))
		}
		i, c = w.token(i + 1)
	}
}

// key walks a name and its colon.
func (w *walker) key(start int, c byte, from int) int {
	if c != '"' {
		return w.fail(start, "a name in double quotes")
	}
	end := w.quoted(start)
	if end == failed {
		return failed
	}
	i, c := w.token(end)
	if c != ':' {
		return w.fail(i, "a colon")
	}
	if from < len(w.targets) {
		name := w.data[start+1 : end-1]
		if w.scratch = w.scratch[:0]; w.escaped {
			w.scratch = appendUnescaped(w.scratch, name)
			name = w.scratch
		}
		w.follow(name, from)
	}
	return i + 1
}

// follow pushes the targets whose paths lead through name. A name may hold dots itself.
func (w *walker) follow(name []byte, from int) {
	var folded []byte
	for i, top := from, len(w.targets); i < top; i++ {
		t, step := &w.targets[i], name
		if t.loose {
			if folded == nil {
				start := len(w.scratch)
				w.scratch = appendFolded(w.scratch, name)
				folded = w.scratch[start:]
			}
			step = folded
		}
		n := len(step)
		switch {
		case n > len(t.path) || t.reached || n > 0 && step[0] != t.path[0]:
		case n == len(t.path) && string(step) == t.path:
			w.targets = append(w.targets, target{hit: t.hit, reached: true})
		case n < len(t.path) && t.path[n] == '.' && string(step) == t.path[:n]:
			w.targets = append(w.targets, target{hit: t.hit, path: t.path[n+1:], loose: t.loose})
		}
	}
}

// value walks the value that starts with c at index start.
func (w *walker) value(start int, c byte, from, depth int) (end int) {
	kind := Literal
	switch c {
	case '"':
		end, kind = w.quoted(start), String
	case '{', '[':
		end = w.container(start, from, depth+1)
	case 't':
		end = w.word(start, "true")
	case 'f':
		end = w.word(start, "false")
	case 'n':
		end, kind = w.word(start, "null"), Null
	default:
		end, kind = w.number(start), Number
	}
	if end == failed {
		return failed
	}
	for _, t := range w.targets[from:] {
		if h := &w.hits[t.hit]; t.reached {
			twice := h.twice || h.kind != Absent && h.start >= 0 && !bytes.Equal(w.data[h.start:h.end], w.data[start:end])
			*h = hit{start: start, end: end, kind: kind, again: h.kind != Absent, twice: twice}
		} else if kind == String && h.kind == Absent {
			w.searchString(w.data[start+1:end-1], t)
		}
	}
	return end
}

// searchString follows a target into a string, if that holds JSON.
func (w *walker) searchString(content []byte, t target) {
	if w.inner == nil {
		w.inner = newNested(w.maxDepth, true)
	}
	w.scratch = appendUnescaped(w.scratch[:0], content)
	if found, _ := w.inner.search(w.scratch, t.path, t.loose); found.Kind != Absent {
		w.hits[t.hit] = hit{start: -1, end: -1, kind: found.Kind, held: found.Text}
	}
}

// field returns the content of a hit of the last walk.
func (w *walker) field(h hit) Field {
	if h.start < 0 {
		return Field{Text: h.held, Kind: h.kind}
	}
	text := w.data[h.start:h.end]
	if h.kind != String {
		return Field{Text: text, Kind: h.kind}
	}
	if text = text[1 : len(text)-1]; bytes.IndexByte(text, '\\') >= 0 {
		start := len(w.scratch)
		w.scratch = appendUnescaped(w.scratch, text)
		text = w.scratch[start:]
	}
	return Field{Text: text, Kind: String}
}
