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
	Delay, Lateness string
	OnTime          int64 `json:"on_time"`
	Late, Dropped   int64
	PartlyDropped   int64 `json:"partly_dropped"`
	Windows         int64
	WindowsWrong    int64 `json:"windows_wrong"`
}

func figuresFrom(t *testing.T, dir string, args ...[]string) (figures printedFigures) {
	require.NoError(t, json.Unmarshal([]byte(stdoutOf(t, tidemarkIn(t, dir, append(slices.Concat(args...), "--output=json")...))), &figures))
	return figures
}

// requireAdviceHoldsInRun tunes for 99%, and tries the advice, and 1 ms less, in run and in replay.
func requireAdviceHoldsInRun(t *testing.T, dir string, job []string) {
	advice := figuresFrom(t, dir, []string{"tune", "--target=99%"}, job)
	delay, err := eventtime.ParseDuration(advice.Delay)
	require.NoError(t, err)
	lateness, err := eventtime.ParseDuration(advice.Lateness)
	require.NoError(t, err)
	try := func(delay, lateness time.Duration) (kept, lost int64) {
		settings := []string{"--delay=" + delay.String(), "--lateness=" + lateness.String()}
		ran, replayed := figuresFrom(t, dir, []string{"run"}, job, settings), figuresFrom(t, dir, []string{"replay"}, job, settings)
		kept, lost = ran.OnTime+ran.Late, ran.PartlyDropped+ran.Dropped
		assert.True(t, lost > 0 || replayed.WindowsWrong == 0)
		replayed.Windows, replayed.WindowsWrong = 0, 0
		assert.Equal(t, ran, replayed)
		return kept, lost
	}
	kept, lost := try(delay, 0)
	assert.GreaterOrEqual(t, kept, 99*lost)
	if delay > 0 {
		kept, lost = try(delay-time.Millisecond, 0)
		assert.Less(t, kept, 99*lost)
	}
	_, lost = try(delay, lateness)
	assert.Zero(t, lost)
	if lateness > 0 {
		_, lost = try(delay, lateness-time.Millisecond)
		assert.Positive(t, lost)
	}
}

func TestAdviceHoldsInRun(t *testing.T) {
	dir := t.TempDir()
	stdoutOf(t, tidemarkIn(t, dir, "generate", "--events=2000", "--delays=pareto:100ms/1.5", "--trouble=future", "--out=events.csv"))
	for _, windows := range []string{"500ms", "sliding:100ms/700ms", "session:150ms", "count:7/3", "sliding:2s/300ms --window=session:90ms --window=1s"} {
		t.Run(windows, func(t *testing.T) {
			t.Parallel()
			requireAdviceHoldsInRun(t, dir, strings.Fields("events.csv --time=time --arrival=arrival --key=key --max-ahead=1h --window="+windows))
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
