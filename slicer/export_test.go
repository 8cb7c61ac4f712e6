package slicer

// ByKey puts all definitions of an operator that has had no event in the layout by key, also after a restore.
func (op *Operator[K, V, R]) ByKey() {
	op.tuning.allByKey = true
	op.machine = op.blank()
}

// AlwaysTidy makes every advance that has work to do renumber the keys and give memory back.
func (op *Operator[K, V, R]) AlwaysTidy() { op.tuning.spareKeys, op.tuning.spareSlots = -1<<30, -1<<30 }

// AlwaysRenumber makes it renumber the keys in place.
func (op *Operator[K, V, R]) AlwaysRenumber() { op.tuning.spareKeys = -1 << 30 }

// SlotsInUse counts the storage of slices, partials and views that is not free.
func (op *Operator[K, V, R]) SlotsInUse() int {
	_, used := op.state.Pool.Usage()
	return used
}
