package aggregate

import "github.com/tidemark/tidemark/internal/base/column"

// Over applies fn to one part of each event, such as a struct field, which get extracts. Only that
// part is kept in memory and in snapshots.
func Over[E, V, R any](get func(E) V, fn Function[V, R]) Function[E, R] {
	return unless(needs(get != nil), wrap(column.Over(func(e E) (V, bool) { return get(e), true }, recipeOf(fn))))
}

// Where applies fn only to the values for which keep returns true.
func Where[V, R any](keep func(V) bool, fn Function[V, R]) Function[V, R] {
	return unless(needs(keep != nil), wrap(column.Over(func(v V) (V, bool) { return v, keep(v) }, recipeOf(fn))))
}

// Map returns a function whose result is that of fn, passed through convert.
func Map[V, R, S any](fn Function[V, R], convert func(R) S) Function[V, S] {
	return unless(needs(convert != nil), wrap(column.Then(recipeOf(fn), convert)))
}

// Field is an argument of [All]: a function, and where to store its result in an S. Create one with
// [Into].
type Field[V, S any] column.Field[V, S]

// Into returns a [Field] that computes fn, and calls set to store the result in an S.
func Into[V, R, S any](fn Function[V, R], set func(*S, R)) Field[V, S] {
	return Field[V, S](column.Into(recipeOf(unless(needs(set != nil), fn)), set))
}

// All computes several functions in one pass, and collects their results in an S, which is usually
// a struct.
//
// Each function costs what it costs alone, with one exception. If one of them, like [Collect], has
// to read every slice of a window for each result, then all of them do.
func All[V, S any](fields ...Field[V, S]) Function[V, S] {
	parts := make([]column.Field[V, S], len(fields))
	for i, field := range fields {
		parts[i] = column.Field[V, S](field)
	}
	return wrap(column.All(parts))
}
