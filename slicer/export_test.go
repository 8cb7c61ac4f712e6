package slicer

// ActCrowded makes the operator work as it does with thousands of keys.
func (op *Operator[K, V, R]) ActCrowded() { op.thresholds.crowd = 0 }

// AlwaysShrink makes every advance that has work to do give memory back.
func (op *Operator[K, V, R]) AlwaysShrink() { op.thresholds.worthShrinking = -1 << 30 }
