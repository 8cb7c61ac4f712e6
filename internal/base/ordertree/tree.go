// Package ordertree is an order-statistics tree: a sorted multiset that finds
// a value by its rank, and a rank by its value, in O(log n).
//
// It is a B+ tree with wide nodes, so that a million values are four levels
// deep and a step down touches a few cache lines.
package ordertree

import (
	"cmp"
	"slices"
)

const (
	maxWidth = 64
	minWidth = maxWidth / 4
)

// Tree is a sorted multiset. NaNs are counted apart from the other values and
// have no rank, and -0 is kept as 0. The zero Tree is empty.
type Tree[T cmp.Ordered] struct {
	root       node[T]
	size, nans int
	marks      marks
}

type node[T cmp.Ordered] struct {
	keys     []T       // a leaf's values, or the greatest value under each child
	sizes    []int     // of each child
	children []node[T] // by value, which saves a cache miss on each level
	mark     mark
}

// Len returns the number of values, NaNs aside.
func (t *Tree[T]) Len() int { return t.size }

// NaNs returns the number of NaNs.
func (t *Tree[T]) NaNs() int { return t.nans }

// Insert adds v.
func (t *Tree[T]) Insert(v T) {
	var zero T
	switch {
	case isNaN(v):
		t.nans++
		return
	case v == zero:
		v = zero
	}
	t.size++
	if t.root.insert(v); len(t.root.keys) == maxWidth {
		t.root = node[T]{keys: make([]T, 1), sizes: make([]int, 1), children: []node[T]{t.root}}
		t.root.split(0)
	}
}

// Delete removes one v, which must be in the tree.
func (t *Tree[T]) Delete(v T) {
	if isNaN(v) {
		t.nans--
		return
	}
	t.size--
	if t.root.delete(v, &t.marks); len(t.root.children) == 1 {
		t.marks.release(t.root.mark)
		t.root = t.root.children[0]
	}
}

// At returns the value of a rank in [0, Len).
func (t *Tree[T]) At(rank int) T {
	n := &t.root
	for n.children != nil {
		i := 0
		for ; rank >= n.sizes[i]; i++ {
			rank -= n.sizes[i]
		}
		n = &n.children[i]
	}
	return n.keys[rank]
}

// Rank returns the number of values less than v.
func (t *Tree[T]) Rank(v T) int {
	rank := 0
	for n := &t.root; ; {
		i := search(n.keys, v)
		if n.children == nil {
			return rank + i
		}
		if rank += total(n.sizes[:i]); i == len(n.keys) {
			return rank
		}
		n = &n.children[i]
	}
}

// Merge adds the values of other.
func (t *Tree[T]) Merge(other *Tree[T]) {
	other.root.each(t.Insert)
	t.nans += other.nans
}

func (n *node[T]) each(visit func(T)) {
	for i, v := range n.keys {
		if n.children == nil {
			visit(v)
		} else {
			n.children[i].each(visit)
		}
	}
}

func (n *node[T]) insert(v T) {
	n.mark.fresh = false
	i := search(n.keys, v)
	if n.children == nil {
		n.keys = insertAt(n.keys, i, v)
		return
	}
	if i == len(n.keys) {
		i--
		n.keys[i] = v
	}
	n.sizes[i]++
	child := &n.children[i]
	if child.insert(v); len(child.keys) == maxWidth {
		n.split(i)
	}
}

func (n *node[T]) delete(v T, marks *marks) {
	n.mark.fresh = false
	i := search(n.keys, v)
	if n.children == nil {
		n.keys = append(n.keys[:i], n.keys[i+1:]...)
		return
	}
	child := &n.children[i]
	child.delete(v, marks)
	n.sizes[i]--
	// Bounds stay exact: with duplicates, a stale one would lead to a child without v.
	n.keys[i] = child.keys[len(child.keys)-1]
	if len(child.keys) < minWidth {
		n.join(min(i, len(n.children)-2), marks)
	}
}

// split moves the upper half of child i to a new sibling.
func (n *node[T]) split(i int) {
	left, right := &n.children[i], node[T]{}
	half := len(left.keys) / 2
	left.keys, right.keys = cut(left.keys, half)
	if left.children != nil {
		left.sizes, right.sizes = cut(left.sizes, half)
		left.children, right.children = cut(left.children, half)
	}
	n.keys, n.sizes = insertAt(n.keys, i, n.keys[i]), insertAt(n.sizes, i, 0)
	n.children = insertAt(n.children, i+1, right)
	n.describe(i)
	n.describe(i + 1)
}

// join merges children i and i+1, and halves them again if they are too many.
func (n *node[T]) join(i int, marks *marks) {
	left, right := &n.children[i], &n.children[i+1]
	left.keys, left.sizes = append(left.keys, right.keys...), append(left.sizes, right.sizes...)
	left.children, left.mark.fresh = append(left.children, right.children...), false
	marks.release(right.mark)
	n.keys, n.sizes = slices.Delete(n.keys, i, i+1), slices.Delete(n.sizes, i, i+1)
	n.children = slices.Delete(n.children, i+1, i+2)
	if n.describe(i); len(left.keys) > maxWidth-minWidth {
		n.split(i)
	}
}

// describe brings what n knows of child i up to date.
func (n *node[T]) describe(i int) {
	child := &n.children[i]
	n.keys[i], n.sizes[i] = child.keys[len(child.keys)-1], len(child.keys)
	if child.children != nil {
		n.sizes[i] = total(child.sizes)
	}
}

// search returns the number of keys less than v. It finds a cache line, and then
// the place in it. Unlike in a binary search no load waits for another, and no
// branch depends on the data.
func search[T cmp.Ordered](keys []T, v T) (less int) {
	const line = 8
	for i := line - 1; i < len(keys); i += line {
		less += line * oneIf(keys[i] < v)
	}
	for _, key := range keys[less:min(less+line-1, len(keys))] {
		less += oneIf(key < v)
	}
	return less
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func insertAt[T any](s []T, i int, v T) []T {
	s = append(s, v)
	copy(s[i+1:], s[i:])
	s[i] = v
	return s
}

func cut[T any](s []T, at int) (low, high []T) {
	high = append(make([]T, 0, maxWidth), s[at:]...)
	clear(s[at:])
	return s[:at], high
}

func total(sizes []int) (sum int) {
	for _, size := range sizes {
		sum += size
	}
	return sum
}

func isNaN[T cmp.Ordered](v T) bool { return v != v } //nolint:gocritic // only NaN differs from itself
