package tape

// Set is a set of positions, at one bit each. The zero value is empty.
type Set struct {
	bits []uint64
	Len  int
	// First is the smallest position in the set.
	First int
}

// Add inserts a position, which must not be in s already.
func (s *Set) Add(position int) {
	if missing := position/64 + 1 - len(s.bits); missing > 0 {
		s.bits = append(s.bits, make([]uint64, missing)...)
	}
	if s.Len++; s.Len == 1 || position < s.First {
		s.First = position
	}
	s.bits[position/64] |= 1 << (position % 64)
}

// Has reports whether s has a position.
func (s *Set) Has(position int) bool {
	return position/64 < len(s.bits) && s.bits[position/64]>>(position%64)&1 == 1
}

// All yields the positions in order.
func (s *Set) All(yield func(int) bool) {
	for word, bits := range s.bits {
		for position := 64 * word; bits != 0; position, bits = position+1, bits>>1 {
			if bits&1 == 1 && !yield(position) {
				return
			}
		}
	}
}

// Union returns the positions that any of the sets has.
func Union(sets ...*Set) (all Set) {
	for _, s := range sets {
		for position := range s.All {
			if !all.Has(position) {
				all.Add(position)
			}
		}
	}
	return all
}
