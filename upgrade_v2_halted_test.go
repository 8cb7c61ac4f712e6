package tidemark_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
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

// v2Flood is two minutes of 24 keys, which in windows that slide by 20 ms give some 150,000 rows.
// It has events that are late, too late and out of range, and heartbeats and markers.
func v2Flood() []v2Event {
	random, events := rand.New(rand.NewPCG(2, 2)), make([]v2Event, 500)
	for i := range events {
		e := v2Event{Key: fmt.Sprint("k", i%24), At: eventtime.UnixMilli(int64(i) * 250), Value: 1 + random.Int64N(50)}
		switch {
		case i < 24:
		case i%97 == 0:
			e.At = eventtime.MinTime
		case i%23 == 0:
			e.At -= eventtime.Unix(15)
		case i%17 == 0:
			e.Role = "heartbeat"
		case i%13 == 0:
			e.Role = "marker"
		case i%7 == 0:
			e.At -= eventtime.UnixMilli(random.Int64N(4500))
		}
		events[i] = e
	}
	return events
}

// pour gives a run its events in one batch, so that all are taken however early the sink fails.
// The sink fails once there are so many rows, unless that is negative.
func (run *v2Run) pour(t *testing.T, events []v2Event, ends bool, most int) {
	in := make(chan v2Event, len(events))
	for _, e := range events {
		in <- e
	}
	if ends {
		close(in)
	}
	var full error
	if most >= 0 {
		full = errors.New("the sink is full")
	}
	require.ErrorIs(t, run.Run(t.Context(), tidemark.FromChan(in), func(r slicer.Result[string, int64]) error {
		if full != nil && len(run.rows) >= most {
			return full
		}
		return run.emit(r)
	}), full)
}

// Once its sink had failed, the release kept 65,536 results. Then it paused the
// advance, and the steps for the rest of the batch waited. These snapshots have all three.
func TestHaltedAdvancesOfVersion2GoOn(t *testing.T) {
	const s, fine = time.Second, 20 * time.Millisecond
	type windows = []windowtypes.Definition
	sliding, marker := windowtypes.Sliding(8*s, fine), windowtypes.Marker()
	marked, seconds := windows{sliding, marker}, windows{windowtypes.Tumbling(s)}
	rollup := func(p *v2Pipeline) (*v2Pipeline, error) {
		return tidemark.Rollup(p, func(key string) string { return "of " + key }, aggregate.Sum[int64](), sliding)
	}
	for name, test := range map[string]struct {
		v2Job
		// failsAt is a number of rows. Those other than 1,000 put the pause among the corrections of a late event.
		failsAt int
		// ended says that the input ended with the batch, so that there is a flush to finish or still to come.
		ended, noWatermark bool
	}{
		"single":         {v2Job: v2Job{cfg: tidemark.Config{Windows: marked, Lateness: 2 * s}}, failsAt: 1000},
		"single-dropped": {v2Job: v2Job{cfg: tidemark.Config{Windows: marked, Lateness: 2 * s}, onDropped: true}, failsAt: 1230},
		"single-flush":   {v2Job: v2Job{cfg: tidemark.Config{Windows: windows{sliding}}}, failsAt: 1000, ended: true, noWatermark: true},
		"on-advance":     {v2Job: v2Job{cfg: tidemark.Config{Windows: windows{sliding}, Lateness: 2 * s}, onAdvance: true}, failsAt: 1190},
		"shards":         {v2Job: v2Job{cfg: tidemark.Config{Windows: marked, Lateness: 2 * s, Shards: 3}, onAdvance: true}, failsAt: 1000},
		"shards-dropped": {v2Job: v2Job{cfg: tidemark.Config{Windows: marked, Lateness: 2 * s, Shards: 3}, onDropped: true}, failsAt: 1000, ended: true},
		"sessions":       {v2Job: v2Job{cfg: tidemark.Config{Windows: windows{sliding, windowtypes.Session(2 * s)}, Lateness: 4 * s}}, failsAt: 5240},
		"empty":          {v2Job: v2Job{cfg: tidemark.Config{Windows: windows{windowtypes.Tumbling(fine)}, Lateness: 2 * s, EmptyWindows: 400}}, failsAt: 1000},
		"rollup-revised": {v2Job: v2Job{cfg: tidemark.Config{Windows: seconds, Lateness: 2 * s}, stage: rollup}, failsAt: 1000},
		"rollup-settled": {v2Job: v2Job{cfg: tidemark.Config{Windows: seconds}, stage: rollup}, failsAt: 1000},
	} {
		t.Run(name, func(t *testing.T) {
			job, events := test.v2Job, v2Flood()
			job.fn, job.options = aggregate.Sum[int64](), v2Roles
			if !test.noWatermark {
				job.cfg.Watermark = watermark.Config{Strategy: watermark.Bounded(s)}
			}
			if !slices.Contains(job.cfg.Windows, marker) {
				events = slices.DeleteFunc(events, v2Event.isMarker)
			}
			unbroken, resumed := job.start(t), job.start(t)
			unbroken.pour(t, events, true, -1)

			dir, notes := v2Fixture(t, "halted-"+name, func(dir string) v2Notes {
				run, batch := job.start(t), events
				if !test.ended {
					batch = events[:len(events)-30]
				}
				run.pour(t, batch, test.ended, test.failsAt)
				// A second run takes most of the results, to keep the fixture small. It fails before the paused advance goes on.
				run.pour(t, nil, false, test.failsAt+64_500)
				writeV2Snapshot(t, dir, run.Snapshot)
				return run.notes(unbroken)
			})
			readV2Snapshot(t, dir, resumed.Restore)
			require.Equal(t, notes.Taken, resumed.Taken())
			resumed.pour(t, events[notes.Taken:], true, -1)
			resumed.requireRestOf(t, unbroken, notes)
		})
	}
}
