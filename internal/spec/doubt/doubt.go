// Package doubt infers an ambiguous column format, such as whether 03/04 is in March or April, by
// letting the column's cells vote.
package doubt

import (
	"cmp"
	"errors"
)

// ErrAmbiguous means that the input can be read in more than one way.
var ErrAmbiguous = errors.New("ambiguous")

// Choice is one of the answers to a Question, or 0 for none.
type Choice uint8

// Unanswerable is the vote of a cell that contradicts every answer.
const Unanswerable Choice = 255

// Sign is the evidence that one cell gives for a Choice.
type Sign struct {
	Choice
	// A Weak sign is not a vote. It decides only if no cell votes. A ByCustom sign, which follows
	// from the conventions of the file's format, is weak too, but enough of them against the winner
	// make the question Unanswerable.
	Weak, ByCustom bool
}

// Question is the error for a cell that cannot be read until its column's format is known. The
// reader answers it by looking ahead at more cells.
type Question struct {
	// Err tells the user what to do if the input does not answer the question. It wraps
	// ErrAmbiguous.
	Err error
	// Shows is called for the ambiguous cell and for those after it. Settle is called with the
	// answer.
	Shows  func(text []byte) Sign
	Settle func(Choice)
	// Hint is a weak sign from earlier cells. Otherwise is the answer if the input ends without any
	// sign.
	Hint, Otherwise Choice
	// Waits is true if the reader should look ahead any distance for a sign. Hasty is true if the
	// first vote decides.
	Waits, Hasty bool
}

func (q *Question) Error() string { return q.Err.Error() }
func (q *Question) Unwrap() error { return q.Err }

// Ballot counts signs. The zero Ballot is empty.
type Ballot struct {
	votes, customs   [256]int32
	total, customary int32
	leader, hint     Choice
}

// Add counts a sign.
func (b *Ballot) Add(s Sign) {
	if s.ByCustom {
		b.customs[s.Choice]++
		b.customary++
	}
	if s.Weak || s.ByCustom || s.Choice == 0 {
		b.hint = cmp.Or(b.hint, s.Choice)
		return
	}
	b.total++
	if b.votes[s.Choice]++; b.votes[s.Choice] > b.votes[b.leader] {
		b.leader = s.Choice
	}
}

// Result returns the answer, or 0 if there has been no sign. The majority can outvote one odd cell,
// or one in twenty. With more than that, the column mixes formats, and the result is Unanswerable.
func (b *Ballot) Result() Choice {
	won := b.votes[b.leader]
	switch lost := b.total - won; {
	case b.total == 0:
		return b.hint
	case lost >= won || lost > max(1, b.total/20) || b.customary-b.customs[b.leader] >= won:
		return Unanswerable
	}
	return b.leader
}
