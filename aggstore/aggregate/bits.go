package aggregate

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// BitOr returns the bitwise OR of the values, or 0 if there are none. It costs O(1) for each value
// and merge.
func BitOr[T Integer]() Function[T, T] { return bitwise("bit_or", 0, func(a, b T) T { return a | b }) }

// BitAnd returns the bitwise AND of the values. If there are none, every bit is set. It costs O(1)
// for each value and merge.
func BitAnd[T Integer]() Function[T, T] {
	return bitwise("bit_and", ^T(0), func(a, b T) T { return a & b })
}

func bitwise[T Integer](name string, identity T, combine func(a, b T) T) Function[T, T] {
	return mergeable(Spec[T, T, T]{
		Name:       name,
		Properties: algebraic,
		New:        func() T { return identity },
		Add:        combine,
		Merge:      combine,
		Result:     func(bits T) T { return bits },
	})
}
