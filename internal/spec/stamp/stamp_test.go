package stamp

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/doubt"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

// parseAll reads texts as one column, and returns each time or error, and the warnings.
func parseAll(t require.TestingT, cfg Config, texts ...string) (results, warnings []string) {
	if cfg.Zone == nil {
		cfg.Zone = time.UTC
	}
	cfg.Flag, cfg.Warn = "--time-format", func(message string) { warnings = append(warnings, message) }
	cfg.Remark = cfg.Warn
	p, err := New(cfg)
	require.NoError(t, err)
	for i, text := range texts {
		at, err := p.Parse([]byte(text))
		if q, asks := errors.AsType[*doubt.Question](err); asks && settle(q, texts[i:]) {
			at, err = p.Parse([]byte(text))
		}
		if err != nil {
			results = append(results, "error: "+err.Error())
		} else {
			results = append(results, at.String())
		}
	}
	return results, warnings
}

// settle answers a question by the first sign, as on a pipe.
func settle(q *doubt.Question, texts []string) bool {
	var answer doubt.Choice
	for i := 0; i < len(texts) && answer == 0 && (q.Waits || i == 0); i++ {
		answer = q.Shows([]byte(texts[i])).Choice
	}
	if answer = cmp.Or(answer, q.Otherwise); answer == 0 || answer == doubt.Unanswerable {
		return false
	}
	q.Settle(answer)
	return true
}

func parse(t require.TestingT, cfg Config, text string) string {
	results, _ := parseAll(t, cfg, text)
	return results[0]
}

func location(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	return zone
}

var spellings = map[string][]string{
	"2024-05-13T15:04:05Z": {
		"2024-05-13T15:04:05Z", "2024-05-13t15:04:05z", "2024-05-13 15:04:05", "2024-05-13T16:04:05+0100", "2024-05-13 15:04:05+00",
		"2024-05-13 15:04:05 UTC", "2024-05-13 09:34:05 -05:30", "2024-05-13_15:04:05", "2024/5/13 15:04:05", "2024.05.13 15.04.05",
		"2024-05-13 17:04:05 +0200 CEST m=+0.000012", "2024-05-13T17:04:05+02:00[Europe/Paris]", "2024-05-13 17:04:05 CEST",
		"20240513T150405Z", "20240513150405", "20240513 15:04:05", "2024-May-13 15:04:05",
		"13/May/2024:08:04:05 -0700", "[13/May/2024:15:04:05 +0000]", "Mon, 13 May 2024 15:04:05 GMT", "Monday, 13-May-24 11:04:05 EDT",
		"Mon May 13 15:04:05 2024", "Mon May 13 15:04:05 UTC 2024", "Mon May 13 16:04:05 +0100 2024",
		"Mon May 13 2024 17:04:05 GMT+0200 (Central European Summer Time)", "May 13th, 2024 at 3:04:05\u202fPM",
		"5/13/2024 3:04:05 pm", "5/13/24, 3:04:05 p.m.", "13.05.2024 15:04:05", "13. 5. 2024 15:04:05", "13-05-2024 17:04:05 GMT+2",
		"1715612645", "1715612645000", "1715612645000000", "1715612645000000000", "1715612645.0", "1.715612645e9", "1.715612645E+12",
	},
	"2024-05-13T15:04:05.12Z":        {"2024-05-13T15:04:05.12Z", "2024-05-13 15:04:05,120", "1715612645.12", "1715612645,12", "1715612645120"},
	"2024-05-13T15:04:05.123456789Z": {"2024-05-13T15:04:05.1234567899Z", "1715612645.1234567899", "1715612645123.456789"},
	"2024-05-13T00:00:00Z":           {"2024-05-13", "20240513", "13 May 2024", "2024-05-13 UTC", "13 May 2024 12am", "2024-05-12T24:00:00", "2024-05-13T00:00"},
	"2024-09-05T12:00:00Z":           {"5 Sept. 2024 12:00 PM", "September 5, 2024 12pm"},
	"2024-02-02T00:00:00Z":           {"02/02/2024"},
	"2017-01-01T00:00:00Z":           {"2016-12-31T23:59:60Z"},
	"1800-01-01T00:00:00Z":           {"1800-01-01", "-5364662400", "-5364662400000"},
	"1960-01-01T00:00:00.25Z":        {"-315619199.75"},
}

func TestSpellings(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range texts {
			assert.Equal(t, want, parse(t, Config{}, text), text)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, texts := range map[string][]string{
		"not a time in a known form": {
			"", "soon", "15:04:05", "2024-05", "2024-05-13T", "2024-05-13T15", "2024-05-13 15:4", "2024-05/13", "1 May 12:00:30",
			"2024-05-13 13:00 PM", "2024-05-13 15.50", "2024-05-13T15:04:05+25:00", "2024-05-13 03:04 +01 PM", "2024-05-13T15:04:05Zx", "1,234",
		},
		"no such date":           {"2023-02-29", "2024-13-01", "2024-05-13T24:00:01Z", "2024-05-13T15:04:60Z", "31/31/2024", "00/01/2024", "31/04/2024"},
		"out of range":           {"0001-01-01T00:00:00Z", "2263-01-01", "99999999999999999999", "1e999"},
		"give --tz":              {"2024-05-13 15:04 CST", "2024-05-13 15:04 IST"},
		"give --date-order":      {"01/02/2024", "1.2.24 10:00"},
		"does not show its unit": {"0", "86400", "45425.5", "50000000000"},
		"a date or epoch":        {"202405131504", "2024051315"},
		"has rounded":            {"1.71561E+12"},
	} {
		for _, text := range texts {
			assert.Contains(t, parse(t, Config{}, text), want, text)
		}
	}
}

func TestGivenFormats(t *testing.T) {
	berlin := location(t, "Europe/Berlin")
	for _, c := range []struct {
		cfg        Config
		text, want string
	}{
		{Config{Format: "unix"}, "-1.5", "1969-12-31T23:59:58.5Z"},
		{Config{Format: "unix"}, "1715612645000", "out of range"},
		{Config{Format: "unix"}, "2024-05-13", "not a number, as --time-format unix requires"},
		{Config{Format: "unix_ms", Zone: berlin}, "1715612645", "1970-01-20T20:33:32.645Z"},
		{Config{Format: "unix_us"}, "5", "1970-01-01T00:00:00.000005Z"},
		{Config{Format: "unix_ns"}, "9223372036854775807", "out of range"},
		{Config{Format: "excel"}, "45425.6278356481", "2024-05-13T15:04:05Z"},
		{Config{Format: "excel", Zone: berlin}, "45425,5", "2024-05-13T10:00:00Z"},
		{Config{Format: "excel"}, "1715612645", "out of range"},
		{Config{Format: "rfc3339"}, "1715612645", "not a time"},
		{Config{Format: "%d/%m/%Y %H:%M:%S.%f", Zone: berlin}, "1/2/2024 10:00:00.250000", "2024-02-01T09:00:00.25Z"},
		{Config{Format: "%Y%m%d%H%M"}, "202405131504", "2024-05-13T15:04:00Z"},
		{Config{Format: "%Y-%m-%d %H:%M %z", Zone: berlin}, "2024-05-13 15:04 -0100", "2024-05-13T16:04:00Z"},
		{Config{Format: "2006 02 01 15h MST"}, "2024 13 05 15h PDT", "2024-05-13T22:00:00Z"},
		{Config{Format: "2006 02 01 15h MST"}, "2024 13 05 15h GMT+3", "2024-05-13T12:00:00Z"},
		{Config{Format: "%Y %H %Z"}, "2024 15 IST", "give --tz"},
		{Config{Format: "2006-01-02"}, "13.05.2024", `not a time in the layout of --time-format "2006-01-02"`},
		{Config{Order: DMY}, "01/02/2024", "2024-02-01T"},
		{Config{Order: MDY}, "01/02/69", "1969-01-02T"},
		{Config{Order: MDY}, "13/02/2024", "not in the order of --date-order"},
		{Config{Order: YMD}, "24/02/01", "2024-02-01T"},
		{Config{Order: YMD}, "01/02/2024", "the year is not first"},
		{Config{Zone: location(t, "Asia/Kolkata")}, "2024-05-13 15:30 IST", "2024-05-13T10:00:00Z"},
	} {
		assert.Contains(t, parse(t, c.cfg, c.text), c.want, "%s as %s", c.text, c.cfg.Format)
	}
}

func TestALayoutWithoutAYearKnowsWhetherItIsALeapYear(t *testing.T) {
	for _, c := range []struct {
		year               int
		format, text, want string
	}{
		{2023, "%j", "059", "2023-02-28T"},
		{2023, "%j", "060", "2023-03-01T"},
		{2023, "%j", "365", "2023-12-31T"},
		{2023, "%j", "366", "no such date"},
		{2024, "%j", "060", "2024-02-29T"},
		{2024, "%j", "366", "2024-12-31T"},
		{2023, "002", "100", "2023-04-10T"},
		{2023, "__2", " 60", "2023-03-01T"},
		{2023, "Jan 2 15:04 -0700", "Feb 28 23:30 -0500", "2023-03-01T04:30:00Z"},
		{2023, "Jan 2 15:04 -0700", "Mar 1 00:30 +0100", "2023-02-28T23:30:00Z"},
		{2023, "Jan 2 15:04 -0700", "Jan 1 00:30 +0100", "2022-12-31T23:30:00Z"},
	} {
		assert.Contains(t, parse(t, Config{Format: c.format, Year: c.year}, c.text), c.want, "%s as %s", c.text, c.format)
	}
}

func TestTheUnitIsFoundOnce(t *testing.T) {
	got, _ := parseAll(t, Config{}, "1715612645000", "1500", "1715612645", "20240513")
	assert.Equal(t, "1970-01-01T00:00:01.5Z", got[1])
	assert.Contains(t, got[2], "looks like epoch seconds, but the column's other times are in milliseconds")
	assert.Equal(t, "1970-01-01T05:37:20.513Z", got[3])
}

func TestDaylightSaving(t *testing.T) {
	got, warnings := parseAll(t, Config{Zone: location(t, "Europe/Berlin")},
		"2024-03-31 01:59", "2024-03-31 02:30", "2024-03-31 02:45", "2024-03-31 03:00",
		"2024-10-27 02:30", "2024-10-27 02:30 CET", "2024-10-27 03:00")
	assert.Equal(t, []string{
		"2024-03-31T00:59:00Z", "2024-03-31T01:30:00Z", "2024-03-31T01:45:00Z", "2024-03-31T01:00:00Z",
		"2024-10-27T00:30:00Z", "2024-10-27T01:30:00Z", "2024-10-27T02:00:00Z",
	}, got)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "does not exist")
}

func TestLocalTimesGiveTheFirstInstantThatShowsThem(t *testing.T) {
	var zones []*time.Location
	for _, name := range []string{"UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca", "Europe/Dublin"} {
		zones = append(zones, location(t, name))
	}
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom(zones).Draw(t, "zone")
		base := time.Unix(rapid.Int64Range(-2e9, 4e9).Draw(t, "base"), 0).In(zone)
		if _, change := base.ZoneBounds(); !change.IsZero() {
			base = change
		}
		var texts, want []string
		for _, minutes := range rapid.SliceOfN(rapid.IntRange(-5000, 5000), 20, 20).Draw(t, "minutes") {
			at := base.Add(time.Duration(minutes) * time.Minute)
			text := at.Format(time.DateTime)
			_, now := at.Zone()
			_, before := at.Add(-24 * time.Hour).Zone()
			if twin := at.Add(time.Duration(now-before) * time.Second); twin.Before(at) && twin.Format(time.DateTime) == text {
				at = twin
			}
			texts, want = append(texts, text), append(want, eventtime.FromTime(at).String())
		}
		got, _ := parseAll(t, Config{Zone: zone}, texts...)
		require.Equal(t, want, got)
	})
}

// FuzzText compares the fast path with the slow one, and both with the time package and math/big.
func FuzzText(f *testing.F) {
	for _, texts := range spellings {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if fast := (civil{}); fast.scanRFC3339([]byte(text)) {
			slow, ok := scanDate([]byte(text))
			require.True(t, ok)
			require.Equal(t, slow, fast)
		}
		got := parse(t, Config{}, text)
		if again, _ := parseAll(t, Config{}, text, text); again[1] != got {
			require.Fail(t, "the second reading differs", "%s and %s", got, again[1])
		}
		for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly, time.RFC1123Z, time.ANSIC} {
			if want, err := time.Parse(layout, text); err == nil && !strings.HasPrefix(got, "error") {
				require.Equal(t, eventtime.FromTime(want).String(), got)
			}
		}
		parseAll(t, Config{Format: "excel"}, text)
		parseAll(t, Config{Order: YMD}, text)
		if got := parse(t, Config{Format: "unix_ms"}, text); !strings.HasPrefix(got, "error") {
			ms, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
			require.True(t, ok)
			ns := new(big.Int).Mul(ms.Num(), big.NewInt(1e6))
			require.True(t, ns.Quo(ns, ms.Denom()).IsInt64())
			require.Equal(t, eventtime.Time(ns.Int64()).String(), got)
		}
	})
}

// FuzzRoundTrip reads back what the time package has written.
func FuzzRoundTrip(f *testing.F) {
	f.Add(int64(1715612645123456789), int16(330))
	f.Add(int64(-5e18), int16(-719))
	f.Fuzz(func(t *testing.T, nanos int64, offset int16) {
		at := time.Unix(0, nanos%9e18).In(time.FixedZone("", int(offset%1440)*60))
		want := eventtime.FromTime(at).String()
		for _, layout := range []string{
			time.RFC3339Nano, "2006-01-02 15:04:05.999999999 -0700", "02/Jan/2006:15:04:05.999999999 -0700", "20060102T150405.999999999Z0700",
			"Mon, 2 January 2006 3:04:05.999999999 PM -07:00", "Mon Jan _2 15:04:05.999999999 -0700 2006", "2.1.2006 15:04:05,999999999Z07:00",
		} {
			require.Equal(t, want, parse(t, Config{Order: DMY}, at.Format(layout)), layout)
		}
		require.Equal(t, want, parse(t, Config{Format: "unix_ns"}, fmt.Sprint(at.UnixNano())))
	})
}

func TestLayoutsReadWhatStrptimeDoes(t *testing.T) {
	paris := location(t, "Europe/Paris")
	for _, c := range [][3]string{
		{"%d/%m/%Y %H:%M:%S.%f", "3/5/2024 1:2:3.5", "2024-05-02T23:02:03.5Z"},
		{"%F %T,%L", "2024-05-13 12:00:00,123456789", "2024-05-13T10:00:00.123456789Z"},
		{"%F %T", "2024-05-13   12:00:00.25", "2024-05-13T10:00:00.25Z"},
		{"%Y%m%d%H%M%S%f", "20240513120000123", "2024-05-13T10:00:00.123Z"},
		{"%a, %e %b. %y %l:%M %p", "monday,  3 JUNE. 24 12:05 am", "2024-06-02T22:05:00Z"},
		{"%-d.%-m.%C%y %I%P", "3.6.1950 3PM", "1950-06-03T14:00:00Z"},
		{"%Y-%j 100%%", "2024-060 100%", "2024-02-28T23:00:00Z"},
		{"%c", "Mon May 13 12:00:00 2024", "2024-05-13T10:00:00Z"},
		{"at %s", "at 1715594400.5", "2024-05-13T10:00:00.5Z"},
		{"%FT%T%z", "2024-05-13T12:00:00Z", "2024-05-13T12:00:00Z"},
		{"%FT%T%:z", "2024-05-13T12:00:00+05:30", "2024-05-13T06:30:00Z"},
		{"%FT%T%z %Z", "2024-05-13T12:00:00-0100 CST", "2024-05-13T13:00:00Z"},
		{"%F %T %Z", "2024-05-13 12:00:00 EDT", "2024-05-13T16:00:00Z"},
		{"%F %T %Z%z", "2024-05-13 12:00:00 GMT+0300", "2024-05-13T09:00:00Z"},
		// A zone that the layout spells out counts.
		{"%FT%T.%fZ", "2024-05-13T12:00:00.1Z", "2024-05-13T12:00:00.1Z"},
		{"[%F %T UTC]", "[2024-05-13 12:00:00 UTC]", "2024-05-13T12:00:00Z"},
		{"%F %T-04:00", "2024-05-13 12:00:00-04:00", "2024-05-13T16:00:00Z"},
		{"2006-01-02T15:04:05Z", "2024-05-13T12:00:00Z", "2024-05-13T12:00:00Z"},
		{"2 Jan 2006 15:04 GMT", "13 May 2024 12:00 GMT", "2024-05-13T12:00:00Z"},
		{"%Y%m%d-%H%M%S%f", "20240513-1200005", "2024-05-13T10:00:00.5Z"},
		{"%a%d%bT%H %Y", "Mon13MayT12 2024", "2024-05-13T10:00:00Z"},
		{"%F Zeit %R", "2024-05-13 Zeit 12:00", "2024-05-13T10:00:00Z"},
		{"%Y-%j", "2023-366", "error: not a time in the layout of --time-format \"%Y-%j\""},
		{"%F", "2023-02-29", "error: there is no such date or time of day"},
	} {
		assert.Equal(t, c[2], parse(t, Config{Format: c[0], Zone: paris}, c[1]), c[0])
	}
	_, err := New(Config{Format: "%Y %V"})
	assert.ErrorContains(t, err, "%V")
}

func TestTheYearMovesOnAtNewYear(t *testing.T) {
	for _, format := range []string{"", "%b %e %T", "Jan _2 15:04:05"} {
		got, _ := parseAll(t, Config{Format: format, Year: 2023},
			"Mar  1 00:00:00", "Dec 31 23:59:58", "Jan  1 00:00:01", "Dec 31 23:59:59", "Feb 29 00:00:00", "Oct  1 00:00:00", "Feb  1 00:00:00")
		assert.Equal(t, []string{
			"2023-03-01T00:00:00Z", "2023-12-31T23:59:58Z", "2024-01-01T00:00:01Z", "2023-12-31T23:59:59Z", "2024-02-29T00:00:00Z", "2024-10-01T00:00:00Z", "2025-02-01T00:00:00Z",
		}, got, format)
	}
	assert.Contains(t, parse(t, Config{}, "May 13 15:04:05"), "--year")
}
