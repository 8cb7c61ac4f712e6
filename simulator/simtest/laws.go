package simtest

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
)

// laws has a method for each law. A method describes how the values break its law, or returns "".
type laws[V, A, R any] struct {
	aggregate.Spec[V, A, R]
	tolerance float64
}

func (c laws[V, A, R]) fold(values []V) (acc A) {
	if c.New != nil {
		acc = c.New()
	}
	return c.addAll(acc, values)
}

func (c laws[V, A, R]) addAll(acc A, values []V) A {
	for _, v := range values {
		acc = c.Add(acc, v)
	}
	return acc
}

func (c laws[V, A, R]) of(values []V) R { return c.Result(c.fold(values)) }

func (c laws[V, A, R]) repeatable(values []V) string {
	acc := c.fold(values)
	first := c.Result(acc)
	if again := c.of(values); !near(first, again, c.tolerance) {
		return fmt.Sprintf("%+v gives %+v, and then %+v; do its accumulators share memory?", values, first, again)
	}
	twice := slices.Concat(values, values)
	if got, want := c.Result(c.addAll(acc, values)), c.of(twice); !near(got, want, c.tolerance) {
		return fmt.Sprintf("%+v gives %+v, but %+v if Result is called halfway", twice, want, got)
	}
	if want := c.of(values); !near(first, want, c.tolerance) {
		return fmt.Sprintf("the result of %+v turns from %+v into %+v when more is added: Result shares memory with the accumulator", values, want, first)
	}
	return ""
}

func (c laws[V, A, R]) commutative(values []V) string {
	want := c.of(values)
	for i := range values {
		for j := range i {
			swapped := slices.Clone(values)
			swapped[i], swapped[j] = swapped[j], swapped[i]
			if got := c.of(swapped); !near(got, want, c.tolerance) {
				return fmt.Sprintf("%+v gives %+v, but %+v gives %+v", values, want, swapped, got)
			}
		}
	}
	return ""
}

func (c laws[V, A, R]) associative(values []V) string {
	want := c.of(values)
	for i := range len(values) + 1 {
		left, right := values[:i], values[i:]
		from := c.fold(right)
		merged := c.Merge(c.fold(left), from)
		if got := c.Result(merged); !near(got, want, c.tolerance) {
			return fmt.Sprintf("%+v gives %+v, but %+v merged with %+v gives %+v", values, want, left, right, got)
		}
		if c.addAll(merged, values); !near(c.Result(from), c.of(right), c.tolerance) {
			return fmt.Sprintf("merging %+v with %+v changes the second accumulator, or shares memory with it", left, right)
		}
		for j := i; j <= len(values); j++ {
			x, y, z := left, values[i:j], values[j:]
			for _, acc := range []A{c.Merge(c.Merge(c.fold(x), c.fold(y)), c.fold(z)), c.Merge(c.fold(x), c.Merge(c.fold(y), c.fold(z)))} {
				if got := c.Result(acc); !near(got, want, c.tolerance) {
					return fmt.Sprintf("%+v gives %+v, but merging %+v, %+v and %+v gives %+v", values, want, x, y, z, got)
				}
			}
		}
	}
	return ""
}

// invertible removes the oldest values first, as a sliding window does.
func (c laws[V, A, R]) invertible(values []V) string {
	acc := c.fold(values)
	for i, v := range values {
		acc = c.Remove(acc, v)
		if got, want := c.Result(acc), c.of(values[i+1:]); !identical(got, want) {
			return fmt.Sprintf("%+v gives %+v, but %+v without %+v gives %+v", values[i+1:], want, values, values[:i+1], got)
		}
	}
	return ""
}

func (c laws[V, A, R]) restorable(values []V) string {
	data, err := c.Marshal(c.fold(values))
	if err != nil {
		return fmt.Sprintf("Marshal fails after %+v: %v", values, err)
	}
	acc, err := c.Unmarshal(data)
	if err != nil {
		return fmt.Sprintf("Unmarshal fails after %+v: %v", values, err)
	}
	if got, want := c.Result(acc), c.of(values); !identical(got, want) {
		return fmt.Sprintf("%+v gives %+v, but %+v after Marshal and Unmarshal", values, want, got)
	}
	twice := slices.Concat(values, values)
	if got, want := c.Result(c.addAll(acc, values)), c.of(twice); !identical(got, want) {
		return fmt.Sprintf("%+v gives %+v, but %+v with Marshal and Unmarshal halfway", twice, want, got)
	}
	return ""
}
