package cell

// Dictionary identifies the dictionary of a Parquet column chunk, which lists the chunk's distinct
// values. Dictionaries are compared by address.
type Dictionary struct{ Len int }

// Entries gives the dictionary index of each row in a block, or -1 for null. It is meaningless if
// Dictionary is nil.
type Entries struct {
	Dictionary *Dictionary
	OfRow      *[256]int32
}
