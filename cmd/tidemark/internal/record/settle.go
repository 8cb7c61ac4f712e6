package record

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/doubt"
)

const (
	// sampleRows is how many rows of a file vote on a format, so that one odd row cannot decide it.
	sampleRows = 1000
	// firmAfter is how many rows of a stream must agree on a format before a row that differs
	// counts as bad.
	firmAfter = 100
)

// question is the reason why a pass over a block stopped early.
type question struct {
	*doubt.Question // nil if no later row could help
	column          *column
	row             int
	// unsettled is the error that stops the run if there is no answer.
	unsettled *Error
}

// settle answers the question that stopped the last pass, by a vote of the rows from there on. It
// takes a full sample from a file, but from a stream only as many rows as it needs. more returns
// the next block, or nil at the end.
func (c *converter) settle(more func() *scan.Block) *Error {
	q, block := c.question, c.block
	if q.Question == nil {
		return q.unsettled
	}
	c.surveying = true
	defer func() { c.surveying = false }()
	least := sampleRows
	if c.live || q.Hasty {
		least = 1
	}
	var ballot doubt.Ballot
	for from, seen := q.row, 0; block != nil; from, block = 0, more() {
		rows := c.begin(block, from)
		vote := c.voter(q, rows)
		for _, row := range rows {
			vote(&ballot, row)
			if seen++; seen >= least && (ballot.Result() != 0 || !q.Waits) {
				return q.conclude(&ballot)
			}
		}
	}
	return q.conclude(&ballot)
}

// voter returns a function that adds the evidence of one of rows to a ballot.
func (c *converter) voter(q *question, rows []uint8) func(*doubt.Ballot, uint8) {
	_, ofMark := errors.AsType[*markDoubt](q.unsettled)
	own := c.fields(q.column, rows)
	var peers []*scan.Fields
	for _, col := range c.read {
		if ofMark && col.numeric && col != q.column {
			peers = append(peers, c.fields(col, rows))
		}
	}
	return func(ballot *doubt.Ballot, row uint8) {
		if f := &own[row]; !ofMark || f.Kind == scan.String || f.Kind == scan.Literal {
			ballot.Add(q.Shows(bytes.TrimSpace(c.textOf(f))))
		}
		ballot.Add(doubt.Sign{Choice: q.Hint, Weak: true})
		for _, fields := range peers {
			if f := &fields[row]; f.Kind == scan.String {
				ballot.Add(doubt.Sign{Choice: c.showsMark(bytes.TrimSpace(f.Text)).Choice, Weak: true})
			}
		}
	}
}

func (q *question) conclude(ballot *doubt.Ballot) *Error {
	answer := ballot.Result()
	if answer == doubt.Unanswerable {
		answer = 0
	}
	if answer = cmp.Or(answer, q.Otherwise); answer == 0 {
		return q.unsettled
	}
	q.Settle(answer)
	return nil
}
