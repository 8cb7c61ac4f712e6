package column

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

// listing collects values in a slice that it changes in place, so that any
// sharing between slots shows. It is every kind of column, by its properties.
func listing(p Properties) Recipe[int, []int] {
	return Cheapest(Ops[int, []int, []int]{
		Properties: p,
		Add:        func(list []int, _ eventtime.Time, v int) []int { return append(list, v) },
		Merge:      func(into, from []int) []int { return append(into, from...) },
		Remove: func(list []int, v int) []int {
			i := slices.Index(list, v)
			return slices.Delete(list, i, i+1)
		},
		Result: func(list []int) ([]int, error) {
			if list = slices.Clone(list); p.Commutative {
				slices.Sort(list)
			}
			return list, nil
		},
	})
}

type kind struct {
	recipe Recipe[int, string]
	naive  func([]int) string
}

func kindOfRecipe[R any](r Recipe[int, R], naive func([]int) R) kind {
	return kind{Then(r, func(r R) string { return fmt.Sprint(r) }), func(values []int) string { return fmt.Sprint(naive(values)) }}
}

func kinds() map[string]kind {
	same := func(values []int) []int { return values }
	sorted := func(values []int) []int { return slices.Sorted(slices.Values(values)) }
	total := func(values []int) (sum int) {
		for _, v := range values {
			sum += v
		}
		return sum
	}
	kinds := map[string]kind{
		"merging":           kindOfRecipe(listing(Properties{Associative: true, Commutative: true, SizePreserving: true}), sorted),
		"merging of leaves": kindOfRecipe(listing(Properties{Associative: true, Commutative: true}), sorted),
		"sliding":           kindOfRecipe(listing(Properties{Commutative: true, Invertible: true}), sorted),
		"ordered":           kindOfRecipe(listing(Properties{Associative: true, SizePreserving: true}), same),
		"replayed":          kindOfRecipe(listing(Properties{}), same),
		"count":             kindOfRecipe(Count[int](), func(values []int) int64 { return int64(len(values)) }),
		"sum":               kindOfRecipe(Sum[int](), total),
		"min":               kindOfRecipe(Min[int](), func(values []int) int { return slices.Min(append(values, math.MaxInt)) }),
		"max":               kindOfRecipe(Max[int](), func(values []int) int { return slices.Max(append(values, math.MinInt)) }),
		"float sum of positives": kindOfRecipe(Over(func(v int) (float32, bool) { return float32(v), v > 0 }, Sum[float32]()), func(values []int) float32 {
			return float32(total(slices.DeleteFunc(slices.Clone(values), func(v int) bool { return v <= 0 })))
		}),
	}
	var fields []Field[int, string]
	var parts []kind
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		fields, parts = append(fields, Into(kinds[name].recipe, func(all *string, part string) { *all += part })), append(parts, kinds[name])
	}
	kinds["all"] = kind{All(fields), func(values []int) (all string) {
		for _, part := range parts {
			all += part.naive(values)
		}
		return all
	}}
	return kinds
}

// The slots of a harness. The leaves come last, and slide about by Move.
const (
	view Slot = iota
	partial
	firstLeaf
	leaves = 4
)

// harness uses a column as the store does, beside a list of each leaf's events.
// The view follows all the leaves but the first.
type harness struct {
	kind
	col    Column[int, string]
	base   Slot
	events [leaves][]event[int]
}

func (h *harness) add(t *rapid.T) {
	n, way := rapid.SampledFrom([]int{1, 2, 5, batchSize + 3}).Draw(t, "n"), rapid.IntRange(0, 2).Draw(t, "way")
	seed := rapid.IntRange(0, 999).Draw(t, "seed")
	slots, times, values := make([]Slot, n), make([]eventtime.Time, n), make([]int, n)
	for i := range n {
		leaf := (seed + i*min(way, 1)) % leaves // way 0 keeps to one leaf
		slots[i], times[i], values[i] = h.base+Slot(leaf), eventtime.Time(10*leaf+(seed/7+i*i)%3), (seed*31+i*17)%99-30
		if h.events[leaf] = append(h.events[leaf], event[int]{times[i], values[i]}); leaf > 0 && h.recipe.Needs.Views {
			h.col.Add(view, times[i], values[i])
		}
	}
	switch way {
	case 0:
		h.col.AddAll(slots[0], times, values)
	case 1:
		h.col.AddEach(slots, times, values)
	default:
		addEach(h.col, slots, times, values)
	}
}

func (h *harness) absorb(t *rapid.T) {
	dst := rapid.IntRange(1, leaves-2).Draw(t, "dst")
	h.col.Absorb(h.base+Slot(dst), h.base+Slot(dst)+1)
	h.events[dst], h.events[dst+1] = append(h.events[dst], h.events[dst+1]...), nil
}

func (h *harness) drop(t *rapid.T) {
	leaf := Slot(rapid.IntRange(1, leaves-1).Draw(t, "leaf"))
	h.col.Leave(view, h.base+leaf)
	h.col.Clear(h.base+leaf, h.base+leaf+1)
	h.events[leaf] = nil
}

func (h *harness) move(t *rapid.T) {
	base := firstLeaf + Slot(rapid.IntRange(0, 2*leaves).Draw(t, "base"))
	h.col.Grow(int(base) + leaves)
	h.col.Move(base, h.base, leaves)
	for slot := firstLeaf; slot < base; slot++ {
		require.Equal(t, h.naive(nil), h.resultOf(t, slot), "slot %d was vacated", slot)
	}
	h.col.Truncate(int(base) + leaves)
	h.base = base
}

func (h *harness) resultOf(t *rapid.T, leaf Slot) string {
	h.col.Clear(partial, partial+1)
	h.col.Fold(partial, []Slot{leaf})
	h.col.Enter(partial, leaf)
	result, err := h.col.Result(partial)
	require.NoError(t, err)
	h.col.Clear(partial, partial+1)
	return result
}

// restore puts the leaves through a snapshot into a new column.
func (h *harness) restore(t *rapid.T) {
	var e codec.Encoder
	for leaf := range Slot(leaves) {
		if h.col != nil {
			h.col.Encode(&e, h.base+leaf)
		}
	}
	data, err := e.Finish()
	require.NoError(t, err)
	d, saved := codec.NewDecoder(data), h.col != nil
	h.col = h.recipe.New()
	h.col.Grow(int(h.base) + leaves)
	for leaf := range Slot(leaves) {
		if saved {
			h.col.Decode(d, h.base+leaf)
		}
		if leaf > 0 {
			h.col.Enter(view, h.base+leaf)
		}
	}
	require.NoError(t, d.Finish())
}

func (h *harness) check(t *rapid.T) {
	want := func(lists ...[]event[int]) string {
		var values []int
		for _, events := range lists {
			for _, e := range slices.SortedStableFunc(slices.Values(events), func(a, b event[int]) int { return cmp.Compare(a.t, b.t) }) {
				values = append(values, e.v)
			}
		}
		return h.naive(values)
	}
	require.Equal(t, want(h.events[0]), h.resultOf(t, h.base))
	if h.recipe.Needs.Leaves {
		h.col.Fold(view, []Slot{h.base + 1, h.base + 2, h.base + 3})
	} else {
		h.col.Clear(partial, partial+1)
		h.col.Merge(partial, h.base+1, h.base+2, 1)
		h.col.Merge(partial, partial, h.base+3, 1)
		h.col.Fold(view, []Slot{partial})
	}
	got, err := h.col.Result(view)
	require.NoError(t, err)
	require.Equal(t, want(h.events[1:]...), got)
	twice := []string{"stale", "stale"}
	require.True(t, h.col.Results([]Slot{view, view}, twice))
	require.Equal(t, []string{got, got}, twice)
}

func TestEveryKindOfColumnAgreesWithItsEvents(t *testing.T) {
	for name, k := range kinds() {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			h := &harness{kind: k, base: firstLeaf}
			h.restore(t)
			actions := []func(*rapid.T){h.add, h.add, h.add, h.absorb, h.drop, h.move, h.restore, h.check}
			for range 12 {
				actions[rapid.IntRange(0, len(actions)-1).Draw(t, "action")](t)
			}
			h.check(t)
		}))
	}
}

func TestWhatEachKindAsksOfTheStore(t *testing.T) {
	special := map[string]Needs{"merging of leaves": {Leaves: true}, "replayed": {Leaves: true}, "sliding": {Views: true, OnlyViews: true}, "all": {Leaves: true, Views: true}}
	for name, k := range kinds() {
		assert.Equal(t, special[name], k.recipe.Needs, name)
	}
}
