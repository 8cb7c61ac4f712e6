package partition

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/windowtypes"
)

func TestEachKeyKeepsItsWatermarkAndSilenceThroughACrash(t *testing.T) {
	spec := sums(0, tenSeconds)
	spec.Watermark.PerKey, spec.AlertAfter, spec.Operator.EvictAfter = true, time.Minute, time.Hour
	c := newCluster(t, planOf(t, spec), 1)
	c.now = time.Unix(0, 0)
	c.publish(0, "a 5001 1", "a 5011 2", "b 1 4", "b 2 8", "b 12 16", "b 3 32")
	c.stumble(rand.New(rand.NewPCG(1, 2)))
	c.wait(40*time.Second, 0)
	c.publish(0, "a 5012 64")
	c.settle()
	c.crash(0)
	c.wait(20*time.Second, 0)
	c.crash(0)
	c.wait(time.Hour, 0)
	assert.Equal(t, []string{
		"a 5000..5010 on_time 1", "b 0..10 on_time 12", "b 0..60 silence 0", "a 40..3660 silence 0", "a 5010..5020 on_time 66", "b 10..20 on_time 16",
	}, c.results)
	require.Len(t, c.dead, 1)
	assert.Equal(t, "b 3 32", string(c.dead[0].Value))

	spec.Repartition = 2
	_, err := NewPlan(spec)
	assert.ErrorContains(t, err, "keep each key in one partition")
}

// zonedWords puts each event in the zone that is its value in hours ahead of UTC. It knows no zone for 0.
type zonedWords struct{ words }

func (w zonedWords) Decode(from int, messages []Message, into []Event[string, int64]) (int, error) {
	n, err := w.words.Decode(from, messages, into)
	e := &into[0]
	if e.Value != 0 {
		e.Zone = time.FixedZone("", int(e.Value)*3600)
	}
	return n, err
}

func TestZonesComeThroughARepartition(t *testing.T) {
	for repartition := range 3 {
		spec := sums(repartition, windowtypes.Calendar(windowtypes.Day, nil))
		spec.Zoned, spec.NewDecoder = true, func() (Decoder[string, int64], error) { return zonedWords{}, nil }
		c := newCluster(t, planOf(t, spec), 1)
		c.publish(0, "a 100 1", "b 100 -2", "b 101 0", "a 102 1", "- 999999 0", "- 999999 0", "- 999999 0")
		c.stumble(rand.New(rand.NewPCG(1, 2)))
		assert.ElementsMatch(t, []string{"a -3600..82800 on_time 2", "b -79200..7200 on_time -2"}, c.results)
		require.Len(t, c.dead, 1)
		assert.Contains(t, c.dead[0].Headers[1].Value, "zone is nil")
	}
}
