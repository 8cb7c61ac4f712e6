// Package vector holds the loops over runs of events.
package vector

import "github.com/tidemark/tidemark/eventtime"

// Within returns how many leading times lie in [start, end), and the greatest of those.
func Within(times []eventtime.Time, start, end eventtime.Time) (n int, greatest eventtime.Time) {
	greatest = eventtime.MinTime
	for i, t := range times {
		if t < start || t >= end {
			return i, greatest
		}
		greatest = max(greatest, t)
	}
	return len(times), greatest
}
