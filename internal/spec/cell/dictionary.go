package cell

// Dictionary stands for the distinct values of a stretch of a column, as Parquet stores them.
// Its address tells it from any other.
type Dictionary struct{ Len int }

// Entries says which entry of a dictionary each row of a block has, or -1 for null. Without a Dictionary it says nothing.
type Entries struct {
	Dictionary *Dictionary
	OfRow      *[256]int32
}
