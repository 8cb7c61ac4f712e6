package slicer

// ByKey puts all definitions of an operator that has had no event in the layout by key, also after a restore.
func (op *Operator[K, V, R]) ByKey() {
	op.m.tuning.allByKey = true
	op.m = op.m.blank()
}

// AlwaysTidy makes every advance that has work to do renumber the keys and give memory back.
func (op *Operator[K, V, R]) AlwaysTidy() {
	op.m.tuning.spareKeys, op.m.tuning.spareSlots = -1<<30, -1<<30
}

// AlwaysRenumber makes it renumber the keys in place.
func (op *Operator[K, V, R]) AlwaysRenumber() { op.m.tuning.spareKeys = -1 << 30 }

// SlotsInUse counts the storage of slices, partials and views that is not free.
func (op *Operator[K, V, R]) SlotsInUse() int {
	_, used := op.m.state.Pool.Usage()
	return used
}
