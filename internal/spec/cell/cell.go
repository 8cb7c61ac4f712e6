// Package cell defines the dynamically typed values in a row of input, and the column types that a
// job can ask for.
package cell

import (
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// Kind says what a [Cell] holds.
type Kind uint8

// The kinds of cell. Checkpoints store these values.
const (
	Null Kind = iota
	Int
	Float
	Text
	// Uint is an integer of 2^63 or more. It occurs only in numeric columns.
	Uint
	// Instant and Duration hold nanoseconds. They occur only in expressions.
	Instant
	Duration
)

// Cell is one value of a record. The zero Cell is null. Cells are comparable with ==. The cells of
// an event share no memory with the input buffer.
type Cell struct {
	text string `tidemark:"1"`
	bits uint64 `tidemark:"2"`
	Kind Kind   `tidemark:"3"`
}

// OfInt returns a cell that holds n.
func OfInt(n int64) Cell { return Cell{Kind: Int, bits: uint64(n)} }

// OfUint returns a cell that holds n. It is an Int cell if n fits an int64.
func OfUint(n uint64) Cell {
	if n <= math.MaxInt64 {
		return OfInt(int64(n))
	}
	return Cell{Kind: Uint, bits: n}
}

// OfFloat returns a cell that holds f.
func OfFloat(f float64) Cell { return Cell{Kind: Float, bits: math.Float64bits(f)} }

// OfBits rebuilds a numeric cell from its Kind and the result of its Uint method.
func OfBits(kind Kind, bits uint64) Cell { return Cell{Kind: kind, bits: bits} }

// OfNumber returns the cell that holds n most exactly.
func OfNumber(n number.Value) Cell {
	switch {
	case n.Whole:
		return OfInt(n.Int)
	case n.Uint != 0:
		return OfUint(n.Uint)
	}
	return OfFloat(n.Float)
}

// OfReal returns a cell that holds f. It is an Int cell if f is a whole number that a float64
// represents exactly.
func OfReal(f float64) Cell {
	if n, ok := number.Whole(f); ok {
		return OfInt(n)
	}
	return OfFloat(f)
}

// OfText returns a cell that holds text.
func OfText(text string) Cell { return Cell{Kind: Text, text: text} }

// OfInstant returns a cell that holds t.
func OfInstant(t eventtime.Time) Cell { return Cell{Kind: Instant, bits: uint64(t)} }

// OfDuration returns a cell that holds d.
func OfDuration(d time.Duration) Cell { return Cell{Kind: Duration, bits: uint64(d)} }

// Int returns the value of an Int cell, or the nanoseconds of an Instant or a Duration.
func (c Cell) Int() int64 { return int64(c.bits) }

// Uint returns the value of a Uint cell.
func (c Cell) Uint() uint64 { return c.bits }

// Float returns the value of any number.
func (c Cell) Float() float64 {
	if c.Kind == Uint {
		return float64(c.bits)
	}
	bits, converted := c.bits, math.Float64bits(float64(int64(c.bits)))
	if c.Kind == Int { // choosing between integers compiles without a branch
		bits = converted
	}
	return math.Float64frombits(bits)
}

// Split returns (value, 0) for an Int cell and (0, value) for a Float cell. c must not be a Uint
// cell.
func (c Cell) Split() (int64, float64) {
	var whole uint64
	if c.Kind == Int {
		whole = c.bits
	}
	return int64(whole), math.Float64frombits(c.bits ^ whole)
}

// Text returns the value of a Text cell.
func (c Cell) Text() string { return c.text }
