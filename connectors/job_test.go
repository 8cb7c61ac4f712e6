package connectors

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func marker[K comparable](m Message) (Event[K, int], error) {
	return Event[K, int]{Time: 5, Value: len(m.Value), Source: string(m.Key), Marker: true}, nil
}

func TestNewJobRefusesWhatCouldNotRun(t *testing.T) {
	good := Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Second)}},
		Watermark: watermark.Config{Strategy: watermark.Ascending()},
	}
	sum := aggregate.Sum[int]()
	for want, cfg := range map[string]Config{
		"no windows":           {Watermark: good.Watermark},
		"a watermark strategy": {Operator: good.Operator},
		"commits is negative":  {Operator: good.Operator, Watermark: good.Watermark, CommitEvery: -1},
	} {
		_, err := NewJob(sum, marker[string], nil, cfg)
		require.ErrorIs(t, err, slicer.ErrConfig)
		require.ErrorContains(t, err, want)
	}
	_, err := NewJob[string](sum, nil, nil, good)
	require.ErrorIs(t, err, slicer.ErrConfig)
	_, err = NewJob(sum, marker[*int], nil, good)
	require.ErrorIs(t, err, snapshot.ErrNoCodec)
	_, err = NewJob(sum, marker[struct{ A, B int }], nil, good)
	require.NoError(t, err)
}

func TestPlanRefusesWhatCouldNotRun(t *testing.T) {
	cfg := Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Second)}},
		Watermark: watermark.Config{Strategy: watermark.Ascending()},
	}
	cfg.PerPartition = true
	plan, err := NewPlan(aggregate.Sum[int](), func(r Record) (Event[string, int], error) { return marker[string](r.Message) }, cfg)
	require.NoError(t, err)
	_, err = Top(plan, 1, func(a, b slicer.Result[string, int]) int { return a.Value - b.Value })
	require.ErrorContains(t, err, "Config.PerPartition")
	_, err = Rollup(plan, strings.ToLower, aggregate.Sum[int](), windowtypes.Tumbling(time.Hour))
	require.ErrorContains(t, err, "Config.PerPartition")
	_, err = Plan[string, int]{}.Job(nil)
	require.ErrorIs(t, err, slicer.ErrConfig)

	pointers := func(Message) (Event[string, *int], error) { return Event[string, *int]{}, nil }
	_, err = NewJob(aggregate.Count[*int](), pointers, nil, cfg)
	require.NoError(t, err)
	cfg.PerPartition, cfg.Repartition = false, 2
	_, err = NewJob(aggregate.Count[*int](), pointers, nil, cfg)
	require.ErrorIs(t, err, snapshot.ErrNoCodec)
}

func TestEventKeepsItsFields(t *testing.T) {
	decode := decoder[string, int](func(r Record) (Event[string, int], error) { return marker[string](r.Message) })
	events := make([]partition.Event[string, int], 1)
	n, err := decode.Decode(0, []partition.Message{{Key: []byte("east"), Value: []byte("abc")}}, events)
	require.NoError(t, err)
	require.Equal(t, []partition.Event[string, int]{{Time: 5, Value: 3, Source: "east", Role: flow.Marker}}, events[:n])
}

func TestDefaultEncoding(t *testing.T) {
	type result = slicer.Result[int, float64]
	const bounds = `"key":7,"start":"1970-01-01T00:00:00Z","end":"1970-01-01T00:00:01Z",`
	session := windowtypes.Session(time.Second)
	count, err := windowtypes.Parse("count:2")
	require.NoError(t, err)
	for rest, r := range map[string]result{
		`"kind":"on_time","value":0}`:                                 {Window: session},
		`"kind":"retract"}`:                                           {Window: session, Kind: slicer.Retract},
		`"kind":"on_time","seq":0,"value":1.5}`:                       {Window: count, Value: 1.5},
		`"kind":"on_time","error":"json: unsupported value: NaN"}`:    {Window: session, Value: math.NaN()},
		`"kind":"on_time","error":"` + slicer.ErrLimit.Error() + `"}`: {Window: session, Err: slicer.ErrLimit},
	} {
		r.Key, r.End = 7, 1e9
		m, err := encodeJSON(r)
		require.NoError(t, err)
		require.Equal(t, "7", string(m.Key))
		require.Equal(t, `{"window":"`+r.Window.String()+`",`+bounds+rest, string(m.Value))
	}
}
