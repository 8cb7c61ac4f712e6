package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/internal/spec/scenario"
)

func read(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Read(strings.NewReader(text), scenario.Limits{})
	require.NoError(t, err, text)
	return s
}

func play(t *testing.T, text string) (report scenario.Report, keys []string) {
	t.Helper()
	report, err := read(t, text).Play(t.Context(), func(_ int, r job.Result) { keys = append(keys, r.Key) })
	require.NoError(t, err)
	return report, keys
}

const header = "windows: [10s]\naggregates: [sum]\nsteps:\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const plain = header + "- {at: 1s, key: café, value: 10}\n- flush: true\n  expect:\n  - {key: café, start: 0s, sum: 10}\n"
	encoded := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(plain)
		require.NoError(t, err)
		return text
	}
	for name, text := range map[string]string{
		"plain":           plain,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + plain,
		"UTF-16":          encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"document marks":  "---\n" + plain + "---\n",
		"leading zero":    strings.Replace(plain, "value: 10", "value: 010", 1),
		"quoted numbers":  strings.ReplaceAll(plain, ": 10}", `: "10"}`),
		"dates":           strings.NewReplacer("at: 1s", "at: 2024-05-01 12:00:01+02:00", "start: 0s", "start: 2024-05-01T10:00:00Z").Replace(plain),
		"yes for true":    strings.Replace(plain, "true", "yes", 1),
		"no lists":        strings.NewReplacer("[10s]", "10s", "[sum]", "count, sum").Replace(plain),
		"aliases":         header + "- &e {at: 1s, key: &k café, value: 3}\n- *e\n- {<<: *e, value: 4}\n- {flush: true, expect: [{key: *k, sum: 10}]}",
		"JSON": "{\n\t\"about\": \"\\ud83d\\ude00 \\/\", \"windows\": [\"10s\"], \"aggregates\": [\"sum\"],\n\t\"steps\": [" +
			`{"at":"1s","key":"caf\u00e9","value":1e1},{"flush":true,"expect":[{"sum":10.0}]}]}`,
	} {
		report, keys := play(t, text)
		assert.Empty(t, report.Failures, name)
		assert.Equal(t, 1, report.Checks, name)
		assert.Equal(t, []string{"café"}, keys, name)
	}
}

func TestKeysStayAsWritten(t *testing.T) {
	_, keys := play(t, header+"- {at: 1s, key: 007}\n- {at: 1s, key: no}\n- {at: 1s, key: 1.10}\n- {at: 1s}\n- flush: true")
	assert.Equal(t, []string{"007", "no", "1.10", ""}, keys)
}

func TestExpectations(t *testing.T) {
	const script = `
windows: [10s, "count:2"]
aggregates: [sum, collect(zone), argmax(value,zone), stddev]
steps:
- {at: 1s, key: a, value: 9007199254740993, zone: x}
- {at: 1s, key: b, value: 0.1, zone: "007"}
- {at: 2s, key: b, value: 0.2, zone: 7}
- {watermark: 2s, expect: [{window: "count:2", seq: 0}]}
- {watermark: 10s, expect: [%s]}`
	for expect, passes := range map[string]bool{
		`{key: b}, {key: a}`:                                       true,
		`{end: 10s}, {key: a}`:                                     true,
		`{window: "tumbling:10s"}, {window: 10000ms}`:              true,
		`{sum: 9007199254740993, stddev: null}, {sum: 0.3}`:        true,
		`{}, {collect(zone): ["007", 7], "argmax(value,zone)": 7}`: true,
		`{}`:                              false,
		`{}, {}, {}`:                      false,
		`{key: a}, {key: a}`:              false,
		`{}, {sum: 9007199254740992}`:     false,
		`{}, {sum: 0.3001}`:               false,
		`{}, {sum: null}`:                 false,
		`{}, {key: a, stddev: 0}`:         false,
		`{}, {collect(zone): [7, "007"]}`: false,
		`{}, {kind: late}`:                false,
		`{}, {seq: 0}`:                    false,
		`{}, {start: 1s}`:                 false,
		`{}, {key: a, end: 9s}`:           false,
		`{}, {window: "count:2"}`:         false,
	} {
		report, _ := play(t, fmt.Sprintf(script, expect))
		assert.Equal(t, passes, len(report.Failures) == 0, "%s: %s", expect, report.Failures)
	}
}

func TestLargeWholeNumbersAreReadAsInAFile(t *testing.T) {
	const script = `
windows: [10s]
aggregates: [max, range, distinct, distinct(id), bit_or]
steps:
- {at: 1s, value: 18446744073709551614, id: 123456789012345678901234}
- {at: 2s, value: 18446744073709551615, id: 123456789012345678901235}
- {flush: true, expect: [{%s}]}`
	for expect, passes := range map[string]bool{
		`range: 1, distinct: 2, distinct(id): 2`:                  true,
		`max: 18446744073709551615, bit_or: 18446744073709551615`: true,
		`max: 1.8446744073709552e19`:                              true,
		`max: 18446744073709551614`:                               false,
	} {
		report, _ := play(t, fmt.Sprintf(script, expect))
		assert.Equal(t, passes, len(report.Failures) == 0, "%s: %s", expect, report.Failures)
	}
}

func TestAFailureTellsTheStepWhatWasExpectedWhatCameAndTheWatermark(t *testing.T) {
	report, _ := play(t, header+`- {at: 1s, key: "a\e[2J", value: 2}
- watermark: 10s
  expect: [{sum: 3}]
- {at: 2s, outcome: late}
- {at: +inf}`)
	require.Len(t, report.Failures, 3)
	assert.Equal(t, `step 2, line 5: {watermark: 10s}
  expected, and did not come:
    - {sum: 3}
  came, and was not expected:
    - {window: 10s, key: "a\u001b[2J", start: 0s, end: 10s, kind: on_time, sum: 2}
  watermark: 10s`, report.Failures[0])
	assert.Equal(t, "step 3, line 7: {at: 2s, outcome: late}\n  expected: late\n  got:      dropped\n  watermark: 10s", report.Failures[1])
	assert.Contains(t, report.Failures[2], "rejected: event time out of range")
}

func TestAnEventMayHaveAColumnNamedWait(t *testing.T) {
	report, keys := play(t, "windows: [10s]\naggregates: [sum(wait)]\nsteps:\n- {wait: 2, at: 1s, key: a}\n- {at: 1s, key: a, wait: 3}\n- {flush: true, expect: [{sum(wait): 5}]}")
	assert.Empty(t, report.Failures)
	assert.Equal(t, []string{"a"}, keys)
}

func TestAFailureTellsTheWatermarkOfTheEventsOwnKey(t *testing.T) {
	report, _ := play(t, "delay: 1s\nper_key: true\n"+header+`- {at: 5s, key: a}
- {at: 20s, key: a}
- {at: 90s, key: b}
- {at: 2s, key: a, outcome: late}
- {early: true, expect: [{key: a, end: 30s, kind: early}, {key: b, kind: early}]}
- {watermark: 30s, expect: []}`)
	require.Len(t, report.Failures, 2)
	assert.Contains(t, report.Failures[0], "the watermark that it met: 19s")
	assert.Contains(t, report.Failures[1], "each key has its own watermark")
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                               "empty",
		"- 1":                                            "must be a mapping",
		"window: [10s]":                                  `line 1: unknown field "window"`,
		"steps: [{flush: true}]":                         "needs windows",
		"windows: [tumbling: 10s]":                       "no space after its colon",
		"windows: [hopping:1s]":                          "unknown kind",
		"windows: [1s]\naggregates: [avrg]":              "avrg",
		"windows: [1s]\nlateness: 5":                     "line 2: bad duration",
		"windows: [1s]\nlateness: -5s":                   "negative",
		"windows: [1s]\nwindows: [2s]":                   "line 2: the field \"windows\" comes twice",
		`{"windows": [], "windows": []}`:                 "comes twice",
		"{\n\"windows\": [\"1s\"]\n\"a\": 1}":            "as JSON: line 3",
		header:                                           "list of steps",
		header + "\t- flush: true":                       "line 4: YAML is indented with spaces",
		"```yaml\n" + header:                             "line 1: remove the ```",
		"lateness:\u00a01s\n" + header:                   "line 1: this is a no-break space",
		header + "- flush":                               "needs one of the fields",
		header + "- {wait: 1s}":                          "only if it sets delay",
		"per_key: true\n" + header:                       "line 1: per_key needs a delay",
		header + "- {flush: false}":                      "only be true",
		header + "- {at: 1s, flush: true}":               "both at and flush",
		header + "- {at: 1s, valu: 1}":                   `step 1, line 4: unknown field "valu"`,
		header + "- {watermark: 1s, key: a}":             `unknown field "key"`,
		header + "- {at: 1700000000}":                    "needs a unit",
		header + "- {at: }":                              "want a time",
		header + "- {at: 01/02/2024}":                    "want a time",
		header + "- {at: 1s, value: two}":                "want a number",
		header + "- {at: 1s, value: '1,500'}":            "want a number",
		header + "- {at: 1s, key: [a]}":                  "single value",
		header + "- {at: 1s, outcome: ok}":               "want one of on_time, late, partly_dropped, dropped, rejected",
		header + "- {flush: true, expect: {sum: 1}}":     "list of rows",
		header + "- {flush: true, expect: [{count: 1}]}": `unknown field "count"`,
		header + "- flush: true\n---\n" + header:         "second document",
		"a: &a [*a]":                                     "contains itself",
		"a: &a {b: {<<: *a}}":                            "contains itself",
	} {
		_, err := scenario.Read(strings.NewReader(text), scenario.Limits{})
		assert.ErrorContains(t, err, want, text)
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	const small = header + "- flush: true"
	for text, limits := range map[string]scenario.Limits{
		bomb:  {Aliased: 10_000},
		small: {Size: len(small) - 1},
		strings.Repeat("[", 100) + strings.Repeat("]", 100): {},
	} {
		_, err := scenario.Read(strings.NewReader(text), limits)
		assert.ErrorIs(t, err, scenario.ErrLimit)
	}
	_, err := scenario.Read(strings.NewReader(small), scenario.Limits{Size: len(small)})
	assert.NoError(t, err)
}

func TestRewrite(t *testing.T) {
	for before, after := range map[string]string{
		`# Kept.
windows: [10s]
aggregates: [sum]
steps:
  - &e {at: 1s, key: "1", value: 2, outcome: late} # Kept too.
  - *e
  - {watermark: 5s}
  - {early: true, expect: [{sum: 4}]}
  - flush: true
    expect: [{sum: 3}]
`: `# Kept.
windows: [10s]
aggregates: [sum]
steps:
  - {at: 1s, key: "1", value: 2, outcome: on_time} # Kept too.
  - {at: 1s, key: "1", value: 2, outcome: on_time} # Kept too.
  - watermark: 5s
    expect: []
  - {early: true, expect: [{sum: 4}]}
  - flush: true
    expect:
      - {window: 10s, key: "1", start: 0s, end: 10s, kind: on_time, sum: 4}
`,
		"windows: [10s]\ndelay: 0s\nalert_after: 1m\nsteps:\n  - {at: 1s, key: a}\n  - {at: 10s, key: a}\n  - wait: 90s\n": `windows: [10s]
delay: 0s
alert_after: 1m
steps:
  - {at: 1s, key: a}
  - at: 10s
    key: a
    expect:
      - {window: 10s, key: a, start: 0s, end: 10s, kind: on_time, count: 1}
  - wait: 90s
    expect:
      - {key: a, start: 0s, end: 1m, kind: silence}
`,
		`{"windows":["10s"],"aggregates":["max"],"steps":[{"at":"1s","value":"NaN"},{"flush":true}]}`: `{
  "windows": ["10s"],
  "aggregates": ["max"],
  "steps": [
    {"at": "1s", "value": "NaN"},
    {"flush": true, "expect": [
      {"window": "10s", "key": "", "start": "0s", "end": "10s", "kind": "on_time", "max": "NaN"}
    ]}
  ]
}
`,
	} {
		got, err := read(t, before).Rewrite()
		require.NoError(t, err)
		require.Equal(t, after, string(got))
		report, _ := play(t, after)
		assert.Empty(t, report.Failures)
		again, err := read(t, after).Rewrite()
		require.NoError(t, err)
		assert.Nil(t, again)
	}
}

// Whatever can be read can be rewritten into a file that passes.
func FuzzRewrite(f *testing.F) {
	f.Add("windows: [2s, 'count:2', 'session:1s']\naggregates: [sum, first(x), union(x)]\nlateness: 1s\nsteps:\n- &e {at: 1s, key: a, value: 1.5, x: b}\n- {<<: *e, at: 2024-05-01}\n- {watermark: 3s, expect: [{key: a}]}\n- flush: true")
	f.Add(`{"windows":"1s","aggregates":"collect","steps":[{"at":"1s","value":"x"},{"early":true}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := scenario.Read(strings.NewReader(text), scenario.Limits{Aliased: 1000})
		if err != nil {
			return
		}
		s.Job.Config.Limits.WindowsPerEvent = 100
		rewritten, err := s.Rewrite()
		if err != nil || rewritten == nil {
			return
		}
		report, err := read(t, string(rewritten)).Play(t.Context(), func(int, job.Result) {})
		require.NoError(t, err)
		require.Empty(t, report.Failures, "%s", rewritten)
	})
}
