package tidemark_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// These fixtures fix only the table at the end, and not when its rows come or of which kind
// they are. So their notes have the table that the release had delivered before the snapshot.

// v2Table is what a sink has that upserts each row, and deletes on a retraction.
type v2Table map[string]int64

// v2TableAfter returns a table with the rows of some events. Unless the input ends, the windows stay open.
func v2TableAfter[E, R any](t *testing.T, before v2Table, p *tidemark.Pipeline[E, string, R], events []E, ends bool) v2Table {
	var stop error
	if !ends {
		stop = errors.New("the input is cut short")
	}
	in := tidemark.FromSeq2(func(yield func(E, error) bool) {
		for _, e := range events {
			yield(e, nil)
		}
		if stop != nil {
			yield(*new(E), stop)
		}
	})
	table := v2Table{}
	maps.Copy(table, before)
	require.ErrorIs(t, p.Run(t.Context(), in, func(r slicer.Result[string, R]) error {
		row := fmt.Sprintf("%d %s %v..%v", r.Index, r.Key, r.Start.Sub(0), r.End.Sub(0))
		switch value := any(r.Value).(type) {
		case int64:
			table[row] = value
		case tidemark.Joined[int64, int64]:
			table[row+" left"], table[row+" right"] = value.Left, value.Right
		}
		if r.Kind == slicer.Retract {
			for _, column := range []string{"", " left", " right"} {
				delete(table, row+column)
			}
		}
		return r.Err
	}), stop)
	return table
}

// total adds up the rows of the first definition.
func (table v2Table) total() (total int64) {
	for row, value := range table {
		if strings.HasPrefix(row, "0 ") {
			total += value
		}
	}
	return total
}

func (table v2Table) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, table))) // package fmt sorts the rows
}

func v2CountAndTotal(events []v2Event) (count, total int64) {
	for _, e := range events {
		if e.Role == "" {
			count, total = count+1, total+e.Value
		}
	}
	return count, total
}

// v2Stretch has five keys and two sources in turn, so that any few events in a row, also of one source,
// have different keys. None is as much as two seconds behind another.
func v2Stretch(from time.Duration, n int) []v2Event {
	random, events := rand.New(rand.NewPCG(2, uint64(from))), make([]v2Event, n)
	for i := range events {
		at := eventtime.UnixMilli(int64(i)*400 + random.Int64N(1900)).Add(from)
		events[i] = v2Event{Key: fmt.Sprint("k", i%5), At: at, Value: 1 + random.Int64N(1000), Source: []string{"east", "west"}[i%2]}
	}
	return events
}

// In these snapshots the guard holds events, all of which the rest of the input shows to be right.
func TestGuardedEventsOfVersion2GoOn(t *testing.T) {
	const s, before = time.Second, 40
	config := func(shards int, more ...windowtypes.Definition) tidemark.Config {
		return tidemark.Config{
			Windows:   append([]windowtypes.Definition{windowtypes.Tumbling(5 * s), windowtypes.Session(2 * s)}, more...),
			Watermark: watermark.Config{Strategy: watermark.Bounded(2 * s), MaxAhead: time.Minute}, Lateness: 3 * s, Shards: shards,
		}
	}
	first, later := v2Stretch(0, before), v2Stretch(time.Hour, 40)
	gap := slices.Concat(first, later)
	// The three events after the first gap confirm it, and two of them lie beyond a second one.
	twoGaps := slices.Concat(first, []v2Event{{Key: "k4", At: eventtime.Unix(1800), Value: 7}}, later)
	noData := slices.Concat(first, []v2Event{{Key: "k3", At: eventtime.Unix(3600), Role: "marker"}, {At: eventtime.Unix(3600), Role: "heartbeat"}}, later)
	bySource := config(1)
	bySource.Watermark.Sources = []string{"east", "west"}

	for name, test := range map[string]struct {
		cfg     tidemark.Config
		options v2Options
		events  []v2Event
		cut     int
	}{
		"sources":  {bySource, v2Options{tidemark.WithSource(v2Event.source)}, gap, before + 4},
		"first":    {config(1), nil, later, 2},
		"shards":   {config(3), nil, gap, before + 2},
		"two-gaps": {config(1), nil, twoGaps, before + 3},
		"roles":    {config(1, windowtypes.Marker()), v2Roles, noData, before + 2},
	} {
		t.Run(name, func(t *testing.T) {
			guardedOfVersion2(t, name, test.cfg, test.events, test.events, test.cut, func(cfg tidemark.Config) (*v2Pipeline, error) {
				return tidemark.New(v2Event.time, v2Event.key, v2Event.value, aggregate.Sum[int64](), cfg, test.options...)
			})
		})
	}

	t.Run("join", func(t *testing.T) {
		type either = tidemark.Either[v2Event, v2Event]
		both := make([]either, len(gap))
		for i, e := range gap {
			if both[i] = tidemark.Left[v2Event, v2Event](e); e.Source == "west" {
				both[i] = tidemark.Right[v2Event](e)
			}
		}
		guardedOfVersion2(t, "join", config(1), gap, both, before+4, func(cfg tidemark.Config) (*tidemark.Pipeline[either, string, tidemark.Joined[int64, int64]], error) {
			side := tidemark.NewSide(v2Event.time, v2Event.key, v2Event.value, aggregate.Sum[int64](), cfg.Watermark)
			cfg.Watermark = watermark.Config{}
			return tidemark.Join(side, side, tidemark.OuterJoin, cfg)
		})
	})
}

// guardedOfVersion2 restores and adopts a snapshot from after a part of the input, which is the events as the job takes them.
func guardedOfVersion2[E, R any](
	t *testing.T, name string, cfg tidemark.Config, events []v2Event, input []E, cut int, build func(tidemark.Config) (*tidemark.Pipeline[E, string, R], error),
) {
	fresh := func(cfg tidemark.Config) *tidemark.Pipeline[E, string, R] {
		p, err := build(cfg)
		require.NoError(t, err)
		return p
	}
	want := v2TableAfter(t, nil, fresh(cfg), input, true)
	dir, notes := v2Fixture(t, "guarded-"+name, func(dir string) v2Notes {
		p := fresh(cfg)
		table := v2TableAfter(t, nil, p, input[:cut], false)
		writeV2Snapshot(t, dir, p.Snapshot)
		return v2Notes{Taken: p.Taken(), Table: table, SHA256: want.digest()}
	})

	changed := cfg
	changed.Shards, changed.Lateness, changed.Watermark.MaxAhead = 2, 2*cfg.Lateness, 0
	count, total := v2CountAndTotal(events)
	for way, cfg := range map[string]tidemark.Config{"restore": cfg, "adopt": cfg, "adopt into another job": changed} {
		t.Run(way, func(t *testing.T) {
			p := fresh(cfg)
			if way == "restore" {
				readV2Snapshot(t, dir, p.Restore)
			} else {
				readV2Snapshot(t, dir, p.Adopt)
			}
			require.EqualValues(t, cut, p.Taken())
			table := v2TableAfter(t, notes.Table, p, input[cut:], true)
			require.Equal(t, want, table)
			require.Equal(t, notes.SHA256, table.digest(), "the table is not the one that the fixture's release gave")
			require.Equal(t, total, table.total())
			stats := p.Stats()
			require.Equal(t, []int64{count, count}, []int64{stats.OnTime + stats.Late, stats.Total()}, "each event is taken, once")
		})
	}
}

// The release that wrote these did not pass ClosedRight on through a roll-up without fixed
// edges. So its last windows may have rows that belong next door, and only their total is certain.
func TestChainsOfRollupsOfVersion2GoOn(t *testing.T) {
	const s, cut = time.Second, 150
	sum, events := aggregate.Sum[int64](), v2Stretch(0, 300)
	_, total := v2CountAndTotal(events)
	for name, test := range map[string]struct {
		middle   windowtypes.Definition
		lateness time.Duration
	}{
		"sessions":      {windowtypes.Session(2 * s), 0},
		"sessions-late": {windowtypes.Session(2 * s), 3 * s},
		"trailing":      {windowtypes.Trailing(s), 3 * s}, // no longer than the first windows, so that each row counts once
	} {
		t.Run(name, func(t *testing.T) {
			fresh := func() *v2Pipeline {
				p, err := tidemark.New(v2Event.time, v2Event.key, v2Event.value, sum, tidemark.Config{
					Windows: []windowtypes.Definition{windowtypes.Tumbling(s)}, ClosedRight: true,
					Watermark: watermark.Config{Strategy: watermark.Bounded(2 * s)}, Lateness: test.lateness,
				})
				require.NoError(t, err)
				p, err = tidemark.Rollup(p, func(key string) string { return key }, sum, test.middle)
				require.NoError(t, err)
				p, err = tidemark.Rollup(p, func(string) string { return "all" }, sum, windowtypes.Tumbling(8*s))
				require.NoError(t, err)
				return p
			}
			dir, notes := v2Fixture(t, "chain-"+name, func(dir string) v2Notes {
				p := fresh()
				table := v2TableAfter(t, nil, p, events[:cut], false)
				writeV2Snapshot(t, dir, p.Snapshot)
				return v2Notes{Taken: p.Taken(), Table: table}
			})
			p := fresh()
			readV2Snapshot(t, dir, p.Restore)
			require.Equal(t, total, v2TableAfter(t, notes.Table, p, events[cut:], true).total())
		})
	}
}
