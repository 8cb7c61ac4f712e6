package slicer

// ActCrowded makes the operator work as it does with thousands of keys.
func (op *Operator[K, V, R]) ActCrowded() { op.thresholds.crowd = 0 }

// AlwaysShrink makes every advance that has work to do give memory back.
func (op *Operator[K, V, R]) AlwaysShrink() { op.thresholds.worthShrinking = -1 << 30 }

// SlotsInUse counts the storage of slices, partials, views and sessions that is not free.
func (op *Operator[K, V, R]) SlotsInUse() int {
	_, slices := op.store.Capacity()
	_, sessions := op.sessions.Capacity()
	return slices + max(sessions, 1) // the first slot is set aside on first use
}
