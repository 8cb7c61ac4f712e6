package eventtime_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

var durations = map[string]time.Duration{
	"0": 0, "-0": 0, "+5s": 5 * time.Second, ".5ms": 500 * time.Microsecond, "3µs": 3000, "1.5d": 36 * time.Hour,
	"-1w2d3h": -219 * time.Hour, "1s1d": 24*time.Hour + time.Second, "forever": eventtime.Forever,
	"-9223372036854775808ns": math.MinInt64,
}

var badDurations = map[string]string{
	"": "a number and a unit", "-": "a number and a unit", "d": "a number and a unit", "1..2s": "a number and a unit",
	"--1s": "a number and a unit", "-forever": "a number and a unit", "5": "5 needs one of the units", "1y": "units",
	"5 s": "units", "1h-5m": "units", "1e3s": "units", "1D": "units",
	"106752d": "292 years", "-15251w": "292 years", "106751d24h": "292 years", "-106751d24h": "292 years", "99999999999999999999ns": "292 years",
}

func TestParseDuration(t *testing.T) {
	for text, want := range durations {
		got, err := eventtime.ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for text, cause := range badDurations {
		_, err := eventtime.ParseDuration(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestEveryDurationSurvivesFormatting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(anyInt64.Draw(t, "d"))
		got, err := eventtime.ParseDuration(eventtime.FormatDuration(d))
		require.NoError(t, err)
		assert.Equal(t, d, got)
	})
}

func FuzzParseDuration(f *testing.F) {
	for text := range durations {
		f.Add(text)
	}
	for text := range badDurations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := eventtime.ParseDuration(text)
		if want, stdErr := time.ParseDuration(text); text != "forever" && !strings.ContainsAny(text, "dw") {
			// The standard parser wraps round to zero on two terms of 2^63 ns.
			require.True(t, (err == nil) == (stdErr == nil) || strings.Count(text, "9223372036") > 1, "ours: %v; standard: %v", err, stdErr)
			require.True(t, err != nil || got == want, "got %d, want %d", got, want)
		}
		if err == nil {
			again, err := eventtime.ParseDuration(eventtime.FormatDuration(got))
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
	})
}
