package plain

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
