package main

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/slicer"
)

func Example() {
	main()
	// Output:
	// cellar  2024-05-01 06:00 early   30
	// ALERT: cellar has sent nothing since 06:20
	// kitchen 2024-05-01 06:00 on_time 60
	// garage  2024-05-01 04:00 on_time 60
	// attic   2025-05-01 06:00 on_time 60
	// shed    2024-05-01 06:00 on_time 60
	// shed    2024-05-01 07:00 early   20
	// ALERT: shed has sent nothing since 07:10
	// kitchen 2024-05-01 07:00 on_time 60
	// garage  2024-05-01 05:00 on_time 60
	// attic   2025-05-01 07:00 on_time 60
	// cellar  2024-05-01 06:00 on_time 60
	// cellar  2024-05-01 07:00 on_time 60
	// kitchen 2024-05-01 08:00 on_time 60
	// cellar  2024-05-01 08:00 on_time 60
	// garage  2024-05-01 06:00 on_time 60
	// attic   2025-05-01 08:00 on_time 60
	// shed    2024-05-01 07:00 on_time 20
}

func TestNoReadingIsLostAndOnlySilentMetersAreReported(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fleet, want, silent := make([]meter, 1000), map[string]int64{}, []string(nil)
	for i := range fleet {
		m := meter{name: fmt.Sprint("meter-", i), skew: -time.Duration(random.Int64N(int64(5 * time.Hour)))}
		if i == 0 {
			m.skew = 365 * 24 * time.Hour
		}
		if random.IntN(3) == 0 {
			m.offline = every * time.Duration(1+random.IntN(4))
			m.back = m.offline + every*time.Duration([]int{1, 4, 12}[random.IntN(3)])
		}
		if fleet[i], want[m.name] = m, 10*int64(morning/every); m.back-m.offline > every {
			silent = append(silent, m.name)
		}
	}
	results, err := play(fleet)
	require.NoError(t, err)
	got, alerted := map[string]int64{}, []string(nil)
	for _, r := range results {
		switch r.Kind {
		case slicer.Complete:
			got[r.Key] += r.Value
		case slicer.Silence:
			alerted = append(alerted, r.Key)
		}
	}
	assert.Equal(t, want, got)
	assert.ElementsMatch(t, silent, alerted)
}
