package rolling_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
	"github.com/tidemark/tidemark/eventtime"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadConfigs(t *testing.T) {
	none, sum := rolling.Config{}, aggregate.Sum[float64]()
	for cause, err := range map[string]error{
		"Count of -1":                    errorOf(rolling.New(sum, rolling.Config{Count: -1})),
		"Age of -1ns":                    errorOf(rolling.NewTwoHeaps[int](rolling.Config{Age: -1})),
		"zero Function":                  errorOf(rolling.New(aggregate.Function[int, int]{}, none)),
		"quantile 99":                    errorOf(rolling.New(aggregate.Quantile[int](99), none)),
		"exactly invertible, and sum is": errorOf(rolling.NewSubtract(sum, none)),
		"a selection":                    errorOf(rolling.NewDeque(sum, none)),
		"commutative, and first is not":  errorOf(rolling.NewOrderTree(aggregate.First[int](), none)),
		"a pane of 0":                    errorOf(rolling.NewPanes(sum, 0, none)),
	} {
		assert.ErrorIs(t, err, rolling.ErrConfig, cause)
		assert.ErrorContains(t, err, cause)
	}
}

func TestTimeMustNotGoBackWithAnAge(t *testing.T) {
	for name, w := range everyWindow(rolling.Config{Age: 10, Count: 2}) {
		require.NoError(t, w.Insert(5, 1))
		require.NoError(t, w.Insert(5, 1))
		w.Advance(7)
		w.Advance(0)
		assert.ErrorIs(t, w.Insert(6, 1), rolling.ErrOutOfOrder, name)
		assert.Equal(t, 2, w.Len(), name)
	}
	for name, w := range everyWindow(rolling.Config{Count: 2}) {
		require.NoError(t, w.Insert(5, 1))
		w.Advance(eventtime.MaxTime)
		assert.NoError(t, w.Insert(0, 1), name)
		assert.Equal(t, 2, w.Len(), name)
	}
}

func TestTheEndsOfTime(t *testing.T) {
	for age, left := range map[rolling.Config]int{{Age: eventtime.Forever - 1}: 1, {Age: eventtime.Forever}: 2} {
		w := must(rolling.New(aggregate.Count[int](), age))
		require.NoError(t, w.Insert(eventtime.MinTime, 0))
		require.NoError(t, w.Insert(eventtime.MaxTime, 0))
		assert.Equal(t, left, w.Len())
	}
}

func TestAnOverflowPassesWithItsValue(t *testing.T) {
	for _, a := range algorithms[int8, int8](2) {
		if a.name == "Deque" {
			continue
		}
		w := must(a.open(aggregate.Sum[int8](), rolling.Config{Count: 2}))
		require.NoError(t, w.Insert(0, 100))
		require.NoError(t, w.Insert(0, 100))
		assert.ErrorIs(t, errorOf(w.Query()), aggregate.ErrOverflow, a.name)
		require.NoError(t, w.Insert(0, 1))
		assert.Equal(t, int8(101), must(w.Query()), a.name)
	}
}

func TestOrderTreeRefusesWhatHasNoRank(t *testing.T) {
	w := must(rolling.NewOrderTree(aggregate.Sum[float64](), rolling.Config{Count: 1}))
	require.NoError(t, w.Insert(0, 3))
	assert.ErrorIs(t, w.Insert(0, math.NaN()), rolling.ErrRange)
	assert.ErrorIs(t, errorOf(w.Quantile(50)), rolling.ErrRange)
	assert.ErrorIs(t, errorOf(w.Lowest(math.NaN())), rolling.ErrRange)
	assert.Equal(t, 3.0, must(w.Query()))
}
