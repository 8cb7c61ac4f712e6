// Package shrink minimises a failing example.
package shrink

import "slices"

// While removes items as long as shows stays true for the rest. It tries long runs first, and stops
// when no single item can be removed.
func While[I any](items []I, shows func([]I) bool) []I {
	for size := max(len(items)/2, 1); size > 0; {
		before := len(items)
		for start := 0; start < len(items); {
			if rest := slices.Concat(items[:start], items[min(start+size, len(items)):]); shows(rest) {
				items = rest
			} else {
				start += size
			}
		}
		if size > 1 || len(items) == before {
			size /= 2
		}
	}
	return items
}
