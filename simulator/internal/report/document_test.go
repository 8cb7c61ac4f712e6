package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTablesLineUpWideAndEscapedText(t *testing.T) {
	table := &Table{Head: []string{"key", "none", "all\nevents"}, Text: []int{0, 1}, Marked: []int{1}}
	table.Add("東京", "", "1")
	table.Add("a\tb c", "", "22")
	table.DropEmptyColumns()
	assert.Equal(t, []string{
		`             all`,
		`  key     events`,
		`  東京         1`,
		`> a\tb c      22`,
	}, table.lines())
}
