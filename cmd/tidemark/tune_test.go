package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
)

type printedFigures struct {
	Delay, Lateness, Flags string
	MaxDisorder            string `json:"max_disorder"`
	OnTime                 int64  `json:"on_time"`
	Late, Dropped          int64
	PartlyDropped          int64 `json:"partly_dropped"`
	Windows                int64
	WindowsWrong           int64 `json:"windows_wrong"`
}

func figuresFrom(t *testing.T, dir string, args ...[]string) (figures printedFigures) {
	require.NoError(t, json.Unmarshal([]byte(stdoutOf(t, tidemarkIn(t, dir, append(slices.Concat(args...), "--output=json")...))), &figures))
	return figures
}

// requireAdviceHoldsInRun tunes for 99%, and pastes the flags into run and replay. It returns the delay plus the lateness.
func requireAdviceHoldsInRun(t *testing.T, dir string, job []string) (total time.Duration) {
	advice := figuresFrom(t, dir, []string{"tune", "--target=99%"}, job)
	flags := strings.Fields(advice.Flags)
	ran, replayed := figuresFrom(t, dir, []string{"run"}, job, flags), figuresFrom(t, dir, []string{"replay"}, job, flags)
	assert.Zero(t, ran.PartlyDropped+ran.Dropped+replayed.WindowsWrong, advice.Flags)
	assert.GreaterOrEqual(t, ran.OnTime, 99*ran.Late, advice.Flags)
	assert.Positive(t, ran.OnTime)
	replayed.Windows = 0
	assert.Equal(t, ran, replayed)

	parse := func(text string) time.Duration {
		d, err := eventtime.ParseDuration(text)
		require.NoError(t, err)
		return d
	}
	total = parse(advice.Delay) + parse(advice.Lateness)
	assert.LessOrEqual(t, total, 2*parse(advice.MaxDisorder))
	return total
}

func TestAdviceForTroubledFleetsHoldsInRun(t *testing.T) {
	for _, troubles := range []string{"skew:3@365d", "skew:3@40s", "skew:3@365d,skew:4@-3h", "stall:0@1m+2m,skew:1@-40s"} {
		t.Run(troubles, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			stdoutOf(t, tidemarkIn(t, dir, "generate", "--events=5000", "--rate=20", "--delays=uniform:2s", "--trouble="+troubles, "--out=events.csv"))
			total := requireAdviceHoldsInRun(t, dir, strings.Fields("events.csv --time=time --arrival=arrival --key=key --window=10s --value=value --agg=sum,last(id)"))
			assert.LessOrEqual(t, total, 4*time.Second)
		})
	}
}

func TestAdviceHoldsInRun(t *testing.T) {
	dir := t.TempDir()
	stdoutOf(t, tidemarkIn(t, dir, "generate", "--events=2000", "--delays=pareto:100ms/1.5", "--trouble=future", "--out=events.csv"))
	for _, windows := range []string{"500ms", "sliding:100ms/700ms", "session:150ms", "count:7/3", "sliding:2s/300ms --window=session:90ms --window=1s"} {
		t.Run(windows, func(t *testing.T) {
			t.Parallel()
			requireAdviceHoldsInRun(t, dir, strings.Fields("events.csv --time=time --arrival=arrival --key=key --window="+windows))
		})
	}
}

func TestRecordingsAreTuned(t *testing.T) {
	dir := os.Getenv("TIDEMARK_RECORDINGS")
	if dir == "" {
		t.Skip("TIDEMARK_RECORDINGS does not name a folder of recordings")
	}
	for _, r := range publicRecordings {
		for _, window := range r.windows {
			t.Run(r.file+"/"+window, func(t *testing.T) {
				t.Parallel()
				job := []string{filepath.Join(dir, r.file), "--time", r.time, "--value", r.value, "--agg=sum,p90", "--window", window, "--skip-bad"}
				if r.key != "" {
					job = append(job, "--key", r.key, "--arrival", r.arrival)
				}
				requireAdviceHoldsInRun(t, "", job)
			})
		}
	}
}
