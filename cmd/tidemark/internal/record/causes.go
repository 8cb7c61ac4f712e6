package record

import (
	"fmt"
	"slices"
)

// Causes counts bad rows by their cause, most common first. The zero value is empty.
type Causes []cause

type cause struct {
	column  string `tidemark:"1"`
	reason  string `tidemark:"2"`
	rows    int64  `tidemark:"3"`
	example string `tidemark:"4"`
}

// Count adds a bad row. When the list is full, a new cause replaces the rarest.
func (c *Causes) Count(err *Error) {
	const most = 32
	reason := err.Err.Error()
	i := slices.IndexFunc(*c, func(known cause) bool { return known.column == err.Column && known.reason == reason })
	if i < 0 {
		i = min(len(*c), most-1)
		*c = append((*c)[:i], cause{column: err.Column, reason: reason, example: err.Error()})
	}
	all := *c
	for all[i].rows++; i > 0 && all[i].rows > all[i-1].rows; i-- {
		all[i], all[i-1] = all[i-1], all[i]
	}
}

// Commonest returns a sentence about the most common cause, or "" if there were no bad rows.
func (c Causes) Commonest() string {
	if len(c) == 0 {
		return ""
	}
	return fmt.Sprintf("the commonest cause of bad rows, with %d of them, is as in %s", c[0].rows, c[0].example)
}
