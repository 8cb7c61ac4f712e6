package simulator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
)

func BenchmarkMillionEvents(b *testing.B) {
	rec := record(b, generated(b, generate.Config{Events: 1_000_000, Rate: 2000, Keys: 100, Delays: generate.LogNormal(200*ms, 1)}))
	for _, window := range []string{"1s", "sliding:1m/1s", "count:100", "session:200ms"} {
		cfg := config(windows(b, window), simulator.Settings{Delay: 2 * time.Second})
		b.Run(window+"/replay", func(b *testing.B) {
			for b.Loop() {
				_, err := simulator.Replay(b.Context(), rec, aggregate.Sum[int64](), cfg, nil)
				require.NoError(b, err)
			}
		})
		b.Run(window+"/tune", func(b *testing.B) {
			for b.Loop() {
				_, err := simulator.Tune(b.Context(), rec, cfg, 0.999)
				require.NoError(b, err)
			}
		})
	}
}
