package stamp

import (
	"math"
	"time"
)

const day = 24 * 3600

// wellKnown holds the offsets, in hours, of zone names that have one common
// meaning. CST, IST and BST have several.
var wellKnown = map[string]int{
	"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
}

// zone finds the UTC offsets of wall-clock times, which are given as epoch seconds as if they were
// UTC.
type zone struct {
	location *time.Location
	// Wall times in [from, to) are at least a day from any change of offset, and have the offset
	// steady.
	from, to int64
	steady   int
}

// offset returns the UTC offset of wall, whether that time exists, and any fold that is near. For a
// time that is skipped or occurs twice, it returns the offset from before the change.
func (z *zone) offset(wall int64) (offset int, exists bool, near NearFold) {
	if offset, ok := z.steadyAt(wall); ok {
		return offset, true, near
	}
	_, before := z.at(wall - day).Zone()
	_, after := z.at(wall + day).Zone()
	if before == after {
		z.remember(wall, before)
		return before, true, near
	}
	_, change := z.at(wall - day).ZoneBounds()
	if start := change.Unix() + int64(after); before > after && start-foldMargin <= wall && wall < change.Unix()+int64(before)+foldMargin {
		near = NearFold{wall, start, int64(before - after)}
	}
	_, early := z.at(wall - int64(before)).Zone()
	if _, late := z.at(wall - int64(after)).Zone(); early != before && late == after {
		return after, true, near
	}
	return before, early == before, near
}

func (z *zone) steadyAt(wall int64) (offset int, ok bool) {
	return z.steady, z.from <= wall && wall < z.to
}

func (z *zone) at(unix int64) time.Time { return time.Unix(unix, 0).In(z.location) }

func (z *zone) remember(wall int64, offset int) {
	z.from, z.to, z.steady = math.MinInt64, math.MaxInt64, offset
	start, end := z.at(wall - day).ZoneBounds()
	if !start.IsZero() {
		z.from = start.Unix() + day
	}
	if !end.IsZero() {
		z.to = end.Unix() - day
	}
}

// named returns the offset that a name such as CET stands for at wall.
func (z *zone) named(name []byte, wall int64) (offset int, ok bool) {
	for _, near := range []int64{wall - day, wall + day} {
		if own, offset := z.at(near).Zone(); own == string(name) {
			return offset, true
		}
	}
	hours, ok := wellKnown[string(name)]
	return hours * 3600, ok
}
