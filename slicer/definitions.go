package slicer

import (
	"fmt"

	"github.com/tidemark/tidemark/windowtypes"
)

// AddWindow adds a window definition to a running operator, and returns the Index that its results will have.
//
// The new definition has not seen the earlier events, so it skips the windows that might contain them. It reports
// the windows that start after the newest event so far, of any key, and the sessions that start at least a gap
// after that event. An event that falls in a skipped window counts as [Dropped] or [PartlyDropped].
//
// It costs O(keys + definitions).
func (op *Operator[K, V, R]) AddWindow(window windowtypes.Definition) (index int, err error) {
	if op.m.busy {
		return 0, errReentered
	}
	if err := op.m.config.checkWindow(window, op.m.recipe.Rules); err != nil {
		return 0, err
	}
	return op.m.caughtUp().Add(window)
}

// RemoveWindow removes the definition with the given index. It discards the results that the definition has yet to
// emit, and frees the slices that no other needs. The index is never used again. It costs O(keys + definitions +
// slices).
func (op *Operator[K, V, R]) RemoveWindow(index int) error {
	s := &op.m.state
	if op.m.busy {
		return errReentered
	}
	if index < 0 || index >= len(s.All) || s.All[index].Removed {
		return fmt.Errorf("%w: there is no window with index %d", ErrConfig, index)
	}
	op.m.caughtUp().Remove(index)
	return nil
}
