package slicer

// ActCrowded makes the operator work as it does with thousands of keys.
func (op *Operator[K, V, R]) ActCrowded() { op.warming.crowd = 0 }
