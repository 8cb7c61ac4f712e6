package aggstore

import (
	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
)

// index finds pages by time. It is an interface, and not generic, only for the sake of build times:
// every package that can reach a generic type compiles all its methods again, and the B-tree has many.
type index interface {
	insert(indexed)
	delete(start eventtime.Time)
	// floor returns the last page that starts at or before a time.
	floor(eventtime.Time) indexed
}

// indexed is a *page of any type.
type indexed interface{ start() eventtime.Time }

type treeIndex struct{ tree *btree.BTreeG[entry] }

type entry struct {
	start eventtime.Time
	page  indexed
}

// newIndex is not inlined, since that would show the B-tree's type to its callers.
//
//go:noinline
func newIndex() index {
	const degree = 16
	return treeIndex{btree.NewG(degree, func(a, b entry) bool { return a.start < b.start })}
}

func (x treeIndex) insert(p indexed) { x.tree.ReplaceOrInsert(entry{p.start(), p}) }

func (x treeIndex) delete(start eventtime.Time) { x.tree.Delete(entry{start: start}) }

func (x treeIndex) floor(t eventtime.Time) (found indexed) {
	x.tree.DescendLessOrEqual(entry{start: t}, func(e entry) bool {
		found = e.page
		return false
	})
	return found
}
