package flow_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	event  = flow.Event[string, []int, int]
	config = flow.Config[string, []int, int, int]
	result = slicer.Result[string, int]
)

type testClock struct{ now time.Time }

func (c *testClock) Now() time.Time { return c.now }

var guarded = watermark.Config{Strategy: watermark.Ascending(), MaxAhead: time.Minute}

func newFlow(t *testing.T, cfg config) *flow.Flow[string, []int, int, int] {
	cfg.Function = aggregate.Over(func(cells []int) int { return cells[0] }, aggregate.Sum[int]())
	cfg.Operator.Windows = []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}
	s, err := flow.New(cfg)
	require.NoError(t, err)
	return s
}

func add(f *flow.Flow[string, []int, int, int], e event) {
	f.Offer(&e)
	f.Play()
}

func TestHeldEventsSurviveAReusedBuffer(t *testing.T) {
	var sums, taken []int
	copies := 0
	s := newFlow(t, config{
		Watermark: guarded,
		Emit:      func(r result) { sums = append(sums, r.Value) },
		Taken:     func(tag int, _ eventtime.Time, _ slicer.Outcome, _ error) { taken = append(taken, tag) },
		Keep: func(e event) event {
			e.Value, copies = slices.Clone(e.Value), copies+1
			return e
		},
	})
	buffer := make([]int, 1)
	for i, seconds := range []int64{1, 2, 3, 4, 900, 901, 902, 903} {
		buffer[0] = 1 << i
		add(s, event{Time: eventtime.Unix(seconds), Value: buffer, Tag: i})
	}
	s.Flush()
	assert.Equal(t, []int{0x0f, 0xf0}, sums)
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5, 6, 7}, taken)
	assert.Equal(t, 6, copies)
}

func TestALeavingSourceHasItsHeldEventsDecided(t *testing.T) {
	s := newFlow(t, config{Watermark: guarded, Emit: func(result) {}})
	add(s, event{Source: "x", Time: 1, Value: []int{1}})
	assert.Equal(t, 1, s.Held())
	add(s, event{Source: "x", Role: flow.Leave})
	assert.Zero(t, s.Held())
	assert.Equal(t, slicer.Outcomes{OnTime: 1}, s.Stats().Outcomes)
}

func TestSlowHandlersAreNeitherIdlenessNorOwedEarlyResults(t *testing.T) {
	clock, emitted := &testClock{time.Unix(0, 0)}, 0
	stall := func() { clock.now = clock.now.Add(time.Hour) }
	s := newFlow(t, config{
		Watermark: watermark.Config{Strategy: watermark.Ascending(), Idle: time.Minute}, Pacing: flow.Pacing{Early: time.Second}, Clock: clock,
		Emit:   func(result) { emitted++; stall() },
		Missed: func(int, eventtime.Time, slicer.Outcome, error) { stall() },
	})
	add(s, event{Time: eventtime.Unix(11), Value: []int{1}})
	s.Poll()
	add(s, event{Time: eventtime.MaxTime, Value: []int{1}})
	for range 3 {
		s.Poll()
	}
	assert.Equal(t, 1, emitted)
	assert.Equal(t, eventtime.Unix(11), s.Watermark())
}

func TestAFailedRestoreChangesNothing(t *testing.T) {
	s := newFlow(t, config{Watermark: guarded, Emit: func(result) {}})
	var empty, before, after bytes.Buffer
	require.NoError(t, s.Save(&empty, codec.Alone))
	for _, seconds := range []int64{1, 2, 3, 900, 4, 900} {
		add(s, event{Time: eventtime.Unix(seconds), Value: []int{1}})
	}
	require.NoError(t, s.Save(&before, codec.Alone))
	require.ErrorIs(t, s.Load(codec.Layers{Reader: bytes.NewReader(empty.Bytes()[:empty.Len()-1])}), snapshot.ErrTruncated)
	require.NoError(t, s.Save(&after, codec.Alone))
	assert.Equal(t, before.Bytes(), after.Bytes())
}
