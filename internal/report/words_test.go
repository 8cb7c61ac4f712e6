package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShareNeverRoundsUpToATarget(t *testing.T) {
	for want, of := range map[string][2]int64{
		"0%": {0, 0}, "100%": {7, 7}, "66.6%": {2, 3}, "99.9%": {999, 1000}, "99.899%": {998_999, 1_000_000},
		"99.99999%": {9_999_999, 10_000_000}, "0.000000046%": {1, 1 << 31},
	} {
		assert.Equal(t, want, Share(of[0], of[1]))
	}
}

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
