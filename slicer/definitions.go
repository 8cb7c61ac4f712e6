package slicer

import (
	"fmt"

	"github.com/tidemark/tidemark/windowtypes"
)

// AddWindow adds a definition, and returns the index that its results carry.
//
// It reports only windows that it has seen whole: those that start after the
// newest event so far, of any key, and sessions that start a gap after it.
// An event in one of the others counts as [Dropped] or [PartlyDropped].
// It costs O(keys + definitions).
func (op *Operator[K, V, R]) AddWindow(window windowtypes.Definition) (index int, err error) {
	if op.busy {
		return 0, errReentered
	}
	if err := op.config.checkWindow(window, op.recipe.Rules); err != nil {
		return 0, err
	}
	return op.caughtUp().Add(window)
}

// RemoveWindow removes a definition, with the results that it still owes and
// the slices that only it needs. Its index is not used again. It costs
// O(keys + definitions + slices).
func (op *Operator[K, V, R]) RemoveWindow(index int) error {
	s := &op.state
	if op.busy {
		return errReentered
	}
	if index < 0 || index >= len(s.All) || s.All[index].Removed {
		return fmt.Errorf("%w: there is no window with index %d", ErrConfig, index)
	}
	op.caughtUp().Remove(index)
	return nil
}
