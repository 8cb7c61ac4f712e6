package windowtypes_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

// forms maps a text to the one that String gives.
var forms = map[string]string{
	"5m": "tumbling:5m", "90s\r\n": "tumbling:1m30s", "1h+15m": "tumbling:1h+15m", "tumbling:1d-8h": "tumbling:1d-8h",
	"tumbling:1w+0s": "tumbling:7d", "sliding:1h/10s": "sliding:1h/10s", "sliding:1s/1m-1.5s": "sliding:1s/1m-1.5s",
	"session:520ms": "session:520ms", "count:5": "count:5", "count:5/5": "count:5", "count:66/17": "count:66/17",
	"calendar:quarter": "calendar:quarter", "calendar:day@UTC": "calendar:day", "calendar:hour@+0530": "calendar:hour@+05:30",
	"calendar:week@America/Port-au-Prince": "calendar:week@America/Port-au-Prince",
	"band:-inf/+inf":                       "band:-inf/+inf",
	"band:2024-05-01T14:00:00+02:00/+inf":  "band:2024-05-01T12:00:00Z/+inf",
}

// badForms maps a text to a part of its error.
var badForms = map[string]string{
	"": "a number and a unit", "5": "units", "0s": "size must be positive", "tumbling:-5s": "size must be positive",
	"forever": "60 years", "1h/5m": "sliding:SIZE/SLIDE", "1h+x": "bad duration", "x+1h": "bad duration", "1h+1m+1s": "bad duration",
	"sliding:1h": "sliding:SIZE/SLIDE", "sliding:1h/-1m": "slide must be positive", "session:0": "gap must be positive",
	"session:1s+1s": "bad duration", "count:0": "between 1 and", "count:5/x": `"x" is not a count`, "count:1s": "not a count",
	"calendar:fortnight": "the unit must be", "calendar:day@": "unknown time zone", "calendar:day@Local": "machine",
	"calendar:day@Mars": `unknown time zone "Mars"`, "band:+inf/-inf": "before the end", "band:noon/+inf": "RFC 3339",
	"hopping:1s": `unknown kind "hopping"`,
}

func TestParse(t *testing.T) {
	for text, want := range forms {
		d, err := windowtypes.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, d.String())
	}
	for text, cause := range badForms {
		_, err := windowtypes.Parse(text)
		assert.ErrorContains(t, err, cause, text)
		assert.ErrorContains(t, err, `"`+text+`"`)
	}
}

func TestABadDefinitionKnowsItsFault(t *testing.T) {
	for cause, d := range map[string]windowtypes.Definition{
		"only tumbling, sliding": windowtypes.Session(time.Second).Offset(1),
		"cannot be forever":      windowtypes.Tumbling(time.Second).Offset(eventtime.Forever),
		"must be positive":       windowtypes.Tumbling(0).Offset(1),
		"zero Definition":        windowtypes.Definition{}.Offset(1),
		"edges are nil":          windowtypes.Custom("none", nil),
		"the unit must be":       windowtypes.Calendar(0, nil),
		"machine":                windowtypes.Calendar(windowtypes.Day, time.Local),
	} {
		assert.ErrorContains(t, shape.Ref(d).Shape().Err, cause)
		assert.Empty(t, slices.Collect(d.Containing(0)))
	}
}

func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{forms, badForms} {
		for text := range texts {
			f.Add(text, int64(-1))
		}
	}
	f.Fuzz(func(t *testing.T, text string, at int64) {
		d, err := windowtypes.Parse(text)
		if err != nil {
			return
		}
		again, err := windowtypes.Parse(d.String())
		require.NoError(t, err)
		require.Equal(t, d.String(), again.String())
		first := func(d windowtypes.Definition) (w eventtime.Interval) {
			for w = range d.Containing(eventtime.Time(at)) {
				require.True(t, w.Contains(eventtime.Time(at)))
				break
			}
			return w
		}
		require.Equal(t, first(d), first(again))
	})
}
