package slicer

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
)

// AddBatch adds events of one key, with the same effect as [Operator.Add] on
// each in turn, and several times faster. It keeps neither slice.
//
// A rejected event does not stop it: the error is that of the first one.
func (op *Operator[K, V, R]) AddBatch(key K, times []eventtime.Time, values []V) (Outcomes, error) {
	if len(times) != len(values) {
		n := int64(max(len(times), len(values)))
		op.outcomes[Rejected] += n
		return Outcomes{Rejected: n}, fmt.Errorf("the batch has %d times but %d values", len(times), len(values))
	}
	var counts outcomeCounts
	var firstErr error
	for i := 0; i < len(times); {
		if key == op.hotKey {
			if n := op.addRouted(times[i:], values[i:]); n > 0 {
				op.outcomes[OnTime] += int64(n)
				counts[OnTime] += int64(n)
				i += n
				continue
			}
		}
		outcome, err := op.addUnrouted(key, times[i], values[i])
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("event %d of the batch: %w", i, err)
		}
		counts[outcome]++
		i++
	}
	return counts.public(), firstErr
}

// addRouted adds some of the leading events that have routes, and says how many.
func (op *Operator[K, V, R]) addRouted(times []eventtime.Time, values []V) int {
	if slot, n := op.hot.run(times, op.watermark); n > 0 {
		op.column.AddRun(slot, times[:n], values[:n])
		return n
	}
	slots := op.hot.scatter(times, op.watermark)
	if n := len(slots); n > 0 {
		op.column.AddEach(slots, times[:n], values[:n])
	}
	return len(slots)
}
