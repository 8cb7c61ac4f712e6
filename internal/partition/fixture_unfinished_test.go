package partition

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// The release that brought version 2 wrote these groups from the jobs and messages of this file, so those must stay as they are.

// requireStoredDigest compares some outputs with those that the fixture's release gave.
func requireStoredDigest(t *testing.T, name string, unbroken, resumed any) {
	digest := func(outputs any) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256(fmt.Append(nil, outputs))) }
	require.Equal(t, string(fixture.Bytes(t, name+".sha256", func() []byte { return digest(unbroken) })), string(digest(resumed)))
}

// The guard of partition 0 holds two events after a gap of an hour, and that of partition 1 its first
// two. Later events show all four to be right. Only the final table is fixed, and not when its rows come.
func TestGuardedGroupsOfVersion2GoOn(t *testing.T) {
	stretch := func(letter rune, from, n int) (events []total) {
		for i := range n {
			events = append(events, total{key: fmt.Sprintf("%c%d", letter, i%4), start: from + 2*i - i%3, value: from + 7*i})
		}
		return events
	}
	inputs, cuts := [][]total{slices.Concat(stretch('a', 100, 20), stretch('a', 3700, 20)), stretch('b', 3690, 20)}, []int{22, 2}
	want := map[string]string{}
	for _, r := range naiveTumbling(slices.Concat(inputs...), 10) {
		want[fmt.Sprintf("%s %d..%d", r.key, r.start, r.end)] = fmt.Sprint(r.value)
	}
	// finish publishes what the input lacks, and a heartbeat that closes all windows without being far ahead.
	finish := func(c *cluster) {
		for p, events := range inputs {
			for _, e := range events[len(c.tasks[p].log):] {
				c.publish(p, e.String())
			}
			c.publish(p, "- 3770 0")
		}
		c.settle()
	}

	for name, repartition := range map[string]int{"v2-guarded-direct": 0, "v2-guarded-repartitioned": 3} {
		t.Run(name, func(t *testing.T) {
			spec := sums(repartition, tenSeconds)
			spec.Watermark = watermark.Config{Strategy: watermark.Bounded(2 * time.Second), MaxAhead: time.Minute}
			unbroken, c := newCluster(t, planOf(t, spec), 2), newCluster(t, planOf(t, spec), 2)
			finish(unbroken)
			c.install(fixture.Bytes(t, name+".json", func() []byte {
				first := newCluster(t, planOf(t, spec), 2)
				for _, left := range []int{1, 0} { // a base, and a delta
					for p, events := range inputs {
						for _, e := range events[len(first.tasks[p].log) : cuts[p]-left] {
							first.publish(p, e.String())
						}
					}
					first.settle()
				}
				return first.stored()
			}))
			finish(c)
			require.Empty(t, c.dead)
			require.Equal(t, want, c.table())
			require.Equal(t, unbroken.table(), c.table())
			requireStoredDigest(t, name, unbroken.table(), c.table())
		})
	}
}

// The outputs of these groups filled a commit in the middle of an advance. So their checkpoints have the rest of that advance,
// and the steps that wait for it: events, some of them too late, and then an unreadable message. After a repartition
// the router has dealt with that one, and advances wait between the events.
func TestHaltedGroupsOfVersion2GoOn(t *testing.T) {
	const noise, cut = 150, 160
	var messages []string
	for i := range 180 {
		at := 5000 + 30*i
		if i%11 == 10 {
			at -= 100 + i%2*4000
		}
		messages = append(messages, total{key: fmt.Sprint("a", i%8), start: at, value: 1 + i}.String())
	}
	messages[noise] = "a0 noise"
	letters := func(dead []Output) (lines []string) {
		for _, o := range dead {
			outcome, _ := Find(o.Headers, OutcomeHeader)
			position, _ := Find(o.Headers, PositionHeader)
			reason, _ := Find(o.Headers, ReasonHeader)
			if outcome != "unreadable" {
				reason = "" // it is not stored, so a release may word it anew
			}
			lines = append(lines, fmt.Sprintf("%s: %s at %s %s", o.Value, outcome, position, reason))
		}
		return lines
	}

	for name, test := range map[string]struct {
		repartition int
		// So many results and dead letters were committed with the checkpoint.
		results, dead int
	}{"v2-halted-direct": {0, 27482, 10}, "v2-halted-repartitioned": {1, 27482, 11}} {
		t.Run(name, func(t *testing.T) {
			spec := sums(test.repartition, windowtypes.Sliding(time.Hour, time.Second))
			spec.Operator.Lateness = 10 * time.Second
			unbroken, c := newCluster(t, planOf(t, spec), 1), newCluster(t, planOf(t, spec), 1)
			unbroken.publish(0, messages[:cut]...)
			unbroken.settle()
			c.install(fixture.Bytes(t, name+".json", func() []byte {
				first := newCluster(t, planOf(t, spec), 1)
				first.publish(0, messages[:cut]...)
				for task := range first.tasks {
					require.NoError(t, first.try(task, len(first.tasks[task].log), 0))
					first.commit(task)
				}
				require.True(t, first.tasks[len(first.tasks)-1].Halted())
				require.Equal(t, []int{test.results, test.dead}, []int{len(first.results), len(first.dead)})
				first.results = nil // which would make the fixture large
				return first.stored()
			}))
			c.settle()
			for _, c := range []*cluster{unbroken, c} {
				c.publish(0, messages[cut:]...)
				c.settle()
			}
			results, dead := unbroken.results[test.results:], letters(unbroken.dead[test.dead:])
			require.True(t, slices.Equal(results, c.results), "the %d results differ from the %d of an unbroken run", len(c.results), len(results))
			require.Equal(t, dead, letters(c.dead))
			requireStoredDigest(t, name, slices.Concat(results, dead), slices.Concat(c.results, letters(c.dead)))
		})
	}
}
