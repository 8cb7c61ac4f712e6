package ordertree

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lists summarises a node as the list of its values.
type lists struct {
	byID  map[int32][]int
	calls int
}

func (l *lists) OfValues(id int32, values []int) {
	l.byID[id], l.calls = slices.Clone(values), l.calls+1
}

func (l *lists) OfSummaries(id int32, parts []int32) { l.byID[id], l.calls = l.join(parts), l.calls+1 }

func (l *lists) join(ids []int32) []int {
	values := []int{}
	for _, id := range ids {
		values = append(values, l.byID[id]...)
	}
	return values
}

// height checks the shape of the tree under n.
func height(t *testing.T, n *node[int], least int) int {
	require.True(t, len(n.keys) >= least && len(n.keys) < maxWidth, "a node of %d", len(n.keys))
	below := 0
	for i := range n.children {
		h := height(t, &n.children[i], minWidth)
		require.True(t, i == 0 || h == below, "leaves at different depths")
		below = h
	}
	return below + 1
}

func TestAgreesWithASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, draw := range map[string]func(step int) int{
		"random":     func(int) int { return random.IntN(1 << 30) },
		"duplicates": func(int) int { return random.IntN(5) },
		"ascending":  func(step int) int { return step },
		"descending": func(step int) int { return -step },
	} {
		t.Run(name, func(t *testing.T) {
			var tree Tree[int]
			sorted, summaries, tallest := []int{}, &lists{byID: map[int32][]int{}}, 0
			for step := range 40_000 {
				if inserts := []int{90, 50, 5, 40}[step/10_000]; len(sorted) == 0 || random.IntN(100) < inserts {
					v := draw(step)
					i, _ := slices.BinarySearch(sorted, v)
					require.Equal(t, i, tree.Rank(v))
					tree.Insert(v)
					sorted = slices.Insert(sorted, i, v)
				} else {
					i := random.IntN(len(sorted))
					require.Equal(t, sorted[i], tree.At(i))
					tree.Delete(sorted[i])
					sorted = slices.Delete(sorted, i, i+1)
				}
				if step%97 == 0 {
					require.Equal(t, len(sorted), tree.Len())
					tallest = max(tallest, height(t, &tree.root, 0))
					count := random.IntN(len(sorted) + 1)
					ids, rest := tree.Lowest(count, summaries, nil)
					require.True(t, slices.Equal(sorted[:count], append(summaries.join(ids), rest...)), "step %d", step)
				}
			}
			assert.Equal(t, 3, tallest)
			assert.Less(t, len(summaries.byID), 600, "the numbers of summaries are reused")
		})
	}
}

func TestAChangeRepairsOnlyItsPath(t *testing.T) {
	var tree Tree[int]
	for v := range 100_000 {
		tree.Insert(v)
	}
	summaries := &lists{byID: map[int32][]int{}}
	tree.Lowest(tree.Len(), summaries, nil)
	summaries.calls = 0
	tree.Insert(500)
	tree.Lowest(tree.Len(), summaries, nil)
	assert.Equal(t, height(t, &tree.root, 0)-1, summaries.calls)
}

func TestNaNAndZero(t *testing.T) {
	var tree, sum Tree[float64]
	for _, v := range []float64{math.NaN(), math.Copysign(0, -1), math.Inf(-1), math.NaN(), 0} {
		tree.Insert(v)
	}
	tree.Delete(math.NaN())
	tree.Delete(0)
	sum.Merge(&tree)
	sum.Merge(&tree)
	assert.Equal(t, []int{2, 1, 4, 2}, []int{tree.Len(), tree.NaNs(), sum.Len(), sum.NaNs()})
	assert.Zero(t, math.Float64bits(tree.At(1)))
}
