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
)

// Column is a column whose values are wanted.
type Column struct {
	Name string
	Type Type
}
