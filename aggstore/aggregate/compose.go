package aggregate

import "github.com/tidemark/tidemark/internal/base/column"

// Over returns fn applied to a part of each event, such as a struct's field.
// Only that part is kept or saved.
func Over[E, V, R any](get func(E) V, fn Function[V, R]) Function[E, R] {
	return wrap(column.Over(func(e E) (V, bool) { return get(e), true }, fn.recipe())).unless(needs(get != nil))
}

// Where returns fn applied to the values that keep accepts.
func Where[V, R any](keep func(V) bool, fn Function[V, R]) Function[V, R] {
	return wrap(column.Over(func(v V) (V, bool) { return v, keep(v) }, fn.recipe())).unless(needs(keep != nil))
}

// Map returns fn with convert applied to its result.
func Map[V, R, S any](fn Function[V, R], convert func(R) S) Function[V, S] {
	return wrap(column.Then(fn.recipe(), convert)).unless(needs(convert != nil))
}

// Field is one of the functions of [All], and the place of its result in an S.
type Field[V, S any] column.Field[V, S]

// Into returns the field that stores fn's result through set.
func Into[V, R, S any](fn Function[V, R], set func(*S, R)) Field[V, S] {
	return Field[V, S](column.Into(fn.unless(needs(set != nil)).recipe(), set))
}

// All computes several functions in one pass, and gathers their results in an
// S. Each costs what it costs alone, unless one is like [Collect] and must see
// every slice for each result: then all of them do.
func All[V, S any](fields ...Field[V, S]) Function[V, S] {
	parts := make([]column.Field[V, S], len(fields))
	for i, field := range fields {
		parts[i] = column.Field[V, S](field)
	}
	return wrap(column.All(parts))
}
