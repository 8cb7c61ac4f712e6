// Package tiebreak lets operators that share one stream by key emit in the
// order that a single operator would.
//
// An advance emits in order of (retractions first, End, Index, birth), where a
// key's birth is the number of the event that last made the key live. A key's
// own ties keep the order they came in. Each shard is therefore sorted by the
// same measure, provided that births are numbered over the whole stream.
package tiebreak

// Ledger is an operator's record of births.
type Ledger struct {
	// Next is the birth of the next key to become live. The operator counts it
	// up; the owner of a shard sets it to each event's number before adding it.
	Next uint64
	// Emitting is the birth of the key of the result that is being emitted.
	Emitting uint64
}

// Of returns the ledger of a *slicer.Operator. Package slicer sets it, since
// that package does not export its ledger.
var Of func(operator any) *Ledger
