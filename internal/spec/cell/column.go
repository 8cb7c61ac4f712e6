package cell

// Type says which values a column may hold, beside null.
type Type uint8

// The types of column.
const (
	// Any takes text, and as numbers what can be nothing else: 007 stays text.
	Any Type = iota
	// Number takes Int and Float cells.
	Number
	// Integer takes Int cells.
	Integer
	// Written takes every value as a Text cell, as the input has it.
	Written
	// Span takes a positive duration, or a number of seconds, as an Int cell of nanoseconds.
	Span
)

// IsNumeric reports whether a column of t takes only numbers.
func (t Type) IsNumeric() bool { return t == Number || t == Integer }

// TakesText reports whether a column of t takes any text.
func (t Type) TakesText() bool { return t == Any || t == Written }

// Column is a column whose values are wanted.
type Column struct {
	Name string
	Type Type
	// Compared says that values are told apart, so the spacing of JSON must not count.
	Compared bool
	// Computed says that a column of type Any is compared with numbers, so all that can be read as a number is one.
	Computed bool
}
