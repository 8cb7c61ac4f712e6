package scan

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"
)

// leaf is a column of the file.
type leaf struct {
	index   int
	defined byte // the definition level of a row that is not null
	valueType

	pages *pageReader
	page  page
	// places holds, for each row of the current block, the index of its value in the page, or -1
	// for null.
	places [BlockRows]int32
}

func (l *leaf) turnPage() error {
	parquet.Release(l.page.source)
	l.page = l.pages.next()
	return l.page.err
}

// readBits sets the fields of some rows to their native values.
func (l *leaf) readBits(rows []uint8, into []Field) {
	if l.words.factor != 0 {
		l.readWords(rows, into)
		return
	}
	for _, row := range rows {
		if f, place := &into[row], l.places[row]; place < 0 {
			f.Text, f.Kind = nil, Null
		} else {
			f.Text, f.Kind, f.Bits = nil, l.nativeKind, l.native(l.page.at(place))
		}
	}
}

// readWords is readBits for values of 64 bits. A loop without a call keeps its state in registers.
func (l *leaf) readWords(rows []uint8, into []Field) {
	data, kind, words := l.page.data, l.nativeKind, l.words
	for _, row := range rows {
		f, at := &into[row], 8*int(l.places[row])
		if f.Text, f.Kind = nil, Null; at >= 0 {
			f.Kind, f.Bits = kind, words.scale(int64(binary.NativeEndian.Uint64(data[at:at+8:at+8])))
		}
	}
}

// readStrings sets the fields of some rows to text that shares memory with the page.
func (l *leaf) readStrings(rows []uint8, into []Field) {
	values := &l.page.values
	for _, row := range rows {
		if f, place := &into[row], l.places[row]; place < 0 {
			f.Text, f.Kind = nil, Null
		} else {
			f.Text, f.Kind = values.at(place), String
		}
	}
}

// readWritten sets the fields of some rows to their values as text. It appends the text to room,
// and returns the extended slice.
func (l *leaf) readWritten(rows []uint8, into []Field, room []byte) []byte {
	for _, row := range rows {
		if f, place, start := &into[row], l.places[row], len(room); place < 0 {
			f.Text, f.Kind = nil, Null
		} else {
			room = l.write(room, l.page.at(place))
			f.Text, f.Kind = room[start:], l.kind
		}
	}
	return room
}

// scaling converts a 64-bit value to its native form without a function call. It multiplies values
// in [low, high] by factor.
type scaling struct{ factor, low, high int64 }

var unscaled = scaling{1, math.MinInt64, math.MaxInt64}

func (s scaling) scale(n int64) uint64 {
	if n < s.low || n > s.high {
		return math.MaxInt64 // reported as a time out of range
	}
	return uint64(n * s.factor)
}
