package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// template is the fast path for JSON Lines. Programs write line after line with the same names in
// the same order. So each line is compared with the last one that was fully parsed, and fits if it
// differs only in the holes: its strings, numbers and booleans.
type template struct {
	holes []hole
	end   string // the text after the last hole
	// For each wanted field: its kind, and its place in a block's bounds.
	kinds  []Kind
	places []int
	wanted int // the number of wanted holes

	// idle counts the lines that were fully parsed since one last fitted.
	idle uint
}

type hole struct {
	before string
	kind   Kind // Literal stands for true or false
	place  int  // in a block's bounds, or 0 if it is not wanted
}

// learn makes a fully parsed line the template, given where its n wanted fields are. If lines keep
// failing to fit, it relearns exponentially less often.
func (t *template) learn(line []byte, fields func(i int) hit, n int) {
	if t.idle++; t.idle&(t.idle-1) != 0 {
		return
	}
	*t = template{idle: t.idle, kinds: make([]Kind, n), places: make([]int, n)}
	done := 0
	for i := 0; i < len(line); i++ {
		kind, end := scalarAt(line, i)
		if kind == Absent {
			continue
		}
		if end < 0 {
			t.holes = nil
			return
		}
		if rest := bytes.TrimLeft(line[end:], " \t"); rest[0] != ':' {
			h := hole{before: string(line[done:i]), kind: kind}
			for field := range n {
				if found := fields(field); found.start == i && kind != Literal && !found.again {
					if h.place == 0 {
						h.place, t.wanted = 1+2*t.wanted, t.wanted+1
					}
					t.kinds[field], t.places[field] = kind, h.place
				}
			}
			t.holes, done = append(t.holes, h), end
		}
		i = end - 1
	}
	if t.end = string(line[done:]); slices.Contains(t.places, 0) {
		t.holes = nil
	}
}

// scalarAt returns the kind and the end of a value that could be a hole. The end is -1 if it is not
// plain.
func scalarAt(line []byte, i int) (Kind, int) {
	switch c := line[i]; {
	case c == '"':
		return String, stringEnd(line, i)
	case c == '-' || c-'0' <= 9:
		if end := numberEnd(line, i); end >= 0 && line[end]|0x20 != 'e' {
			return Number, end
		}
		return Number, -1
	case c == 'f' || c == 't' && line[i+1] == 'r':
		return Literal, booleanEnd(line, i)
	}
	return Absent, i
}

// stringEnd, numberEnd and booleanEnd return the end of the value at i, or -1. They fail on an
// escape or an exponent, and if the value reaches the end of text.
func stringEnd(text []byte, i int) int {
	if i >= len(text) || text[i] != '"' {
		return -1
	}
	for i++; i+8 < len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if hits := bytesEqual(word, '"') | bytesEqual(word, '\\') | bytesBelow(word, ' '); hits != 0 {
			i += bits.TrailingZeros64(hits) / 8
			break
		}
	}
	for i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] >= ' ' {
		i++
	}
	if i+1 >= len(text) || text[i] != '"' {
		return -1
	}
	return i + 1
}

func numberEnd(text []byte, i int) int {
	if i < len(text) && text[i] == '-' {
		i++
	}
	end := digitsEnd(text, i)
	if end < 0 || text[i] == '0' && end > i+1 {
		return -1
	}
	if text[end] == '.' {
		return digitsEnd(text, end+1)
	}
	return end
}

func digitsEnd(text []byte, start int) int {
	i := start
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if others := ((word + 0x4646464646464646) | (word - 0x3030303030303030)) & highs; others != 0 {
			i += bits.TrailingZeros64(others) / 8
			break
		}
	}
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	if i == start || i >= len(text) {
		return -1
	}
	return i
}

func booleanEnd(text []byte, i int) int {
	for _, word := range []string{"true", "false"} {
		if end := i + len(word); end < len(text) && string(text[i:end]) == word {
			return end
		}
	}
	return -1
}

// fit fills bounds for the line at i. It returns the line's end, or -1 if it does not fit.
func (t *template) fit(text []byte, i int, bounds []int32) int {
	bounds[0] = int32(i)
	for k := range t.holes {
		h := &t.holes[k]
		start := i + len(h.before)
		if start >= len(text) || string(text[i:start]) != h.before {
			return -1
		}
		quote := 0
		switch h.kind {
		case String:
			i, quote = stringEnd(text, start), 1
		case Number:
			i = numberEnd(text, start)
		default:
			i = booleanEnd(text, start)
		}
		if i < 0 {
			return -1
		}
		if h.place > 0 {
			bounds[h.place], bounds[h.place+1] = int32(start+quote), int32(i-quote+1)
		}
	}
	end := i + len(t.end)
	if end+1 >= len(text) || string(text[i:end]) != t.end || !isLineEnd(text[end]) { // an LF may yet follow a CR
		return -1
	}
	bounds[len(bounds)-1] = int32(end + 1)
	return end
}

func (j *jsonScanner) NextBlock(b *Block) {
	t := &j.template
	if t.holes == nil || j.inArray {
		return
	}
	for text := j.buf.Unread(); len(text) > 0 && isLineEnd(text[0]); text = text[1:] {
		j.skipByte(text[0])
	}
	b.open(&j.lines, t.places, 2*t.wanted+2)
	b.kinds = t.kinds
	for room := b.bounds; len(room) >= b.stride; room = room[b.stride:] {
		end := t.fit(b.text, b.Length, room[:b.stride])
		if end < 0 {
			break
		}
		b.take(end)
	}
	if b.close(&j.lines); b.Rows > 1 {
		t.idle = 0
	}
}
