package cell

// Type says which values a column may hold, besides null.
type Type uint8

// The types of column.
const (
	// Any accepts text and numbers. A value becomes a number only if it can be nothing else, so 007
	// stays text.
	Any Type = iota
	// Number takes Int and Float cells.
	Number
	// Integer takes Int cells.
	Integer
	// Written reads every value as a Text cell, exactly as it is spelled in the input.
	Written
	// Span takes a positive duration, or a number of seconds, as an Int cell of nanoseconds.
	Span
)

// IsNumeric reports whether a column of t takes only numbers.
func (t Type) IsNumeric() bool { return t == Number || t == Integer }

// TakesText reports whether a column of t takes any text.
func (t Type) TakesText() bool { return t == Any || t == Written }

// Column is a column that a job reads.
type Column struct {
	Name string
	Type Type
	// Compared is true if the job tests values for equality, so that whitespace within JSON values
	// must be normalised.
	Compared bool
	// Computed is true if a column of type Any is compared with numbers. Every value that can be
	// parsed as a number then becomes one.
	Computed bool
}
