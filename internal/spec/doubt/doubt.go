// Package doubt settles the format of a column, such as the order of day and month, by a vote of its cells.
package doubt

import (
	"cmp"
	"errors"
)

// ErrAmbiguous means that the input can be read in more than one way.
var ErrAmbiguous = errors.New("ambiguous")

// Choice is one of the answers to a question, or 0 for none.
type Choice uint8

// Unanswerable is the vote of a cell that speaks against all answers.
const Unanswerable Choice = 255

// Sign is what a cell says about a question.
type Sign struct {
	Choice
	// Weak says that it counts only where no cell casts a vote. So does one that goes ByCustom of the
	// file's format, but a few votes are not believed against many of those.
	Weak, ByCustom bool
}

// Question is the error of a cell that cannot be read until its column's format is settled.
type Question struct {
	// Err says what to do if nothing settles it. It is an ErrAmbiguous.
	Err error
	// Shows reads the cell in doubt and those after it. Settle takes the answer.
	Shows  func(text []byte) Sign
	Settle func(Choice)
	// Hint is a weak sign from before the cell, and Otherwise the answer if the input ends without any sign.
	Hint, Otherwise Choice
	// Waits says that it is worth reading on for a sign, however far. Hasty says that the first vote decides.
	Waits, Hasty bool
}

func (q *Question) Error() string { return q.Err.Error() }
func (q *Question) Unwrap() error { return q.Err }

// Ballot counts signs. The zero Ballot has none.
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

// Result returns the answer, or 0 if there has been no sign. One odd cell, or one in twenty, is
// outvoted. More than that make the column a mix of formats, and the question Unanswerable.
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
