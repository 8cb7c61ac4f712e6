package aggstore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
)

// bracketing merges texts, and shows in which order. Empty ones leave no trace.
type bracketing struct{ live int }

func bracket(parts []*string) string {
	var texts []string
	for _, part := range parts {
		if *part != "" {
			texts = append(texts, *part)
		}
	}
	if len(texts) <= 1 {
		return strings.Join(texts, "")
	}
	return "(" + strings.Join(texts, "") + ")"
}

func (b *bracketing) Merge(parts []*string) *string {
	b.live++
	return new(bracket(parts))
}

func (b *bracketing) Release(p *string) { *p, b.live = "released", b.live-1 }

func ExampleTree() {
	var tree aggstore.Tree[*string]
	for i, letter := range []string{"a", "b", "c", "d", "e", "f"} {
		tree.Insert(eventtime.Time(i), &letter)
	}
	for _, part := range tree.Parts(new(bracketing), eventtime.Interval{Start: 0, End: 6}, nil) {
		fmt.Println(*part)
	}
	// Output:
	// (abcd)
	// e
	// f
}

func TestATreeAgreesWithAMapAndMergesInOneOrder(t *testing.T) {
	for seed := range uint64(40) {
		random, merger, model := rand.New(rand.NewPCG(seed, 0)), new(bracketing), map[eventtime.Time]*string{}
		scale := []eventtime.Time{1, 7, 1e9}[seed%3]
		anyTime := func() eventtime.Time { return eventtime.Time(random.IntN(300)-150) * scale }
		var tree aggstore.Tree[*string]
		var spans [2]eventtime.Interval
		for step := range 700 {
			switch at, roll := anyTime(), random.IntN(10); {
			case roll < 4:
				if model[at] == nil {
					model[at] = tree.Insert(at, new("")).Partial
				}
				if roll > 0 { // the rest stay empty, as for a key that has no event in them
					*model[at] = fmt.Sprint(step, ",")
				}
				if roll%2 == 0 {
					tree.Touch(at)
				} else {
					tree.Mend(at, func(partial *string, parts []*string) { *partial = bracket(parts) })
				}
			case roll == 4:
				tree.Delete(at)
				delete(model, at)
			case roll == 5 && step%10 == 0:
				tree.Forget(at)
			default:
				span := &spans[roll%2]
				if span.Start, span.End = span.Start+scale, span.End+scale; random.IntN(12) == 0 {
					*span = eventtime.Interval{Start: at, End: anyTime()}
				}
				checkRange(t, &tree, merger, model, roll%2, *span)
			}
		}
		require.Equal(t, len(model), tree.Len())
		for at := range model {
			tree.Delete(at)
		}
		require.Nil(t, tree.First())
		require.Zero(t, merger.live, "partials have leaked")
	}
}

// checkRange compares with a new tree that has only the slices that are not empty.
func checkRange(t *testing.T, tree *aggstore.Tree[*string], m *bracketing, model map[eventtime.Time]*string, reader int, span eventtime.Interval) {
	var fresh aggstore.Tree[*string]
	var want string
	var floor, ceil *aggstore.Slice[*string]
	for _, at := range slices.Sorted(maps.Keys(model)) {
		s := &aggstore.Slice[*string]{Start: at, Partial: model[at]}
		if *s.Partial != "" {
			fresh.Insert(at, s.Partial)
		}
		if span.Contains(at) {
			want += *s.Partial
		}
		if at <= span.Start {
			floor = s
		}
		if at >= span.Start && ceil == nil {
			ceil = s
		}
	}
	require.Equal(t, floor, tree.Floor(span.Start))
	require.Equal(t, ceil, tree.Ceil(span.Start))
	parts, slid := bracket(tree.Parts(m, span, nil)), bracket(tree.Slide(m, reader, span, nil))
	for _, got := range []string{parts, slid} {
		require.Equal(t, want, strings.NewReplacer("(", "", ")", "").Replace(got))
	}
	require.Equal(t, bracket(fresh.Parts(new(bracketing), span, nil)), parts)
	require.Equal(t, bracket(fresh.Slide(new(bracketing), 0, span, nil)), slid)
}
