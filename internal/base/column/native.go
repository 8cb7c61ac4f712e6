package column

// These columns are Combiners themselves, because their merges are so cheap that
// the calls of folding would be most of the cost.

// Extreme returns the slots of c, and whether it is a maximum, if c is a minimum
// or a maximum of T. Otherwise the slots are nil.
func Extreme[T Number](c Array) (slots *Slab[T], greatest bool) {
	if e, ok := c.(*extreme[T]); ok {
		return &e.Slab, e.greatest
	}
	return nil, false
}

func (c *extreme[T]) Set(slot Slot, v T) { c.At[slot] = v }

func (c *extreme[T]) Push(slot, total Slot, v T) {
	c.At[slot], c.At[total] = v, pick(c.greatest, c.At[total], v)
}

func (c *extreme[T]) Combine(dst, a, b Slot) { c.At[dst] = pick(c.greatest, c.At[a], c.At[b]) }

func (c *extreme[T]) Suffixes(lo, hi, rest Slot) {
	run, best := c.At[lo:hi], c.At[rest]
	if c.greatest {
		for i := len(run) - 1; i >= 0; i-- {
			best = max(run[i], best)
			run[i] = best
		}
		return
	}
	for i := len(run) - 1; i >= 0; i-- {
		best = min(run[i], best)
		run[i] = best
	}
}

func (c *extreme[T]) ResultOf(a, b Slot) (T, error) { return pick(c.greatest, c.At[a], c.At[b]), nil }

func (c *floatSum[T]) Set(slot Slot, v T) { c.At[slot] = float64(v) }

func (c *floatSum[T]) Push(slot, total Slot, v T) {
	c.At[slot], c.At[total] = float64(v), c.At[total]+float64(v)
}

func (c *floatSum[T]) Combine(dst, a, b Slot)        { c.At[dst] = c.At[a] + c.At[b] }
func (c *floatSum[T]) Suffixes(lo, hi, rest Slot)    { suffixes(c, lo, hi, rest) }
func (c *floatSum[T]) ResultOf(a, b Slot) (T, error) { return T(c.At[a] + c.At[b]), nil }

func (c *merging[V, A, R]) Set(slot Slot, v V) {
	c.At[slot] = lazy[A]{c.ops.Add(c.ops.New(), Untimed, v), true}
}

func (c *merging[V, A, R]) Push(slot, total Slot, v V) {
	c.Set(slot, v)
	c.Add(total, Untimed, v)
}

func (c *merging[V, A, R]) Combine(dst, a, b Slot) {
	if dst != a {
		c.At[dst] = c.Empty
		c.merge(dst, a)
	}
	c.merge(dst, b)
}

func (c *merging[V, A, R]) Suffixes(lo, hi, rest Slot) { suffixes(c, lo, hi, rest) }

func (c *merging[V, A, R]) ResultOf(a, b Slot) (R, error) {
	c.Combine(Scratch, a, b)
	return c.Result(Scratch)
}
