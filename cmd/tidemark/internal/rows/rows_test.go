package rows

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/slicer"
)

func options(t require.TestingT, windows ...string) Options {
	j, err := job.Parse(job.Spec{Windows: windows, Aggregates: []string{"first(x)"}})
	require.NoError(t, err)
	return Options{Job: j}
}

func result(key string, c cell.Cell) job.Result {
	return job.Result{Key: key, End: eventtime.UnixMilli(1500), Value: job.Values{{Cell: c}}}
}

func written(t require.TestingT, format Format, o Options, results ...job.Result) string {
	var out strings.Builder
	w := NewWriter(&out, format, o)
	w.Step = 4
	for _, r := range results {
		w.Write(r)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestEachFormat(t *testing.T) {
	o := options(t, "session:1s", "count:2")
	o.Steps = true
	results := []job.Result{
		result("東京", cell.OfFloat(27.5)),
		{Key: "b", Kind: slicer.Retract},
		{Index: 1, Seq: 7, Kind: slicer.Partial, Value: job.Values{{}}},
	}
	assert.Equal(t, `{"step":4,"window":"session:1s","key":"東京","start":"1970-01-01T00:00:00Z","end":"1970-01-01T00:00:01.5Z","kind":"on_time","first(x)":27.5}
{"step":4,"window":"session:1s","key":"b","start":"1970-01-01T00:00:00Z","end":"1970-01-01T00:00:00Z","kind":"retract"}
{"step":4,"window":"count:2","key":"","start":"1970-01-01T00:00:00Z","end":"1970-01-01T00:00:00Z","kind":"partial","seq":7,"first(x)":null}
`, written(t, JSONL, o, results...))
	assert.Equal(t, `step,window,key,start,end,kind,seq,first(x)
4,session:1s,東京,1970-01-01T00:00:00Z,1970-01-01T00:00:01.5Z,on_time,,27.5
4,session:1s,b,1970-01-01T00:00:00Z,1970-01-01T00:00:00Z,retract,,
4,count:2,,1970-01-01T00:00:00Z,1970-01-01T00:00:00Z,partial,7,
`, written(t, CSV, o, results...))
	assert.Equal(t, `step  window      key   start                 end                     kind     seq  first(x)
   4  session:1s  東京  1970-01-01T00:00:00Z  1970-01-01T00:00:01.5Z  on_time           27.5
   4  session:1s  b     1970-01-01T00:00:00Z  1970-01-01T00:00:00Z    retract
   4  count:2           1970-01-01T00:00:00Z  1970-01-01T00:00:00Z    partial    7
`, written(t, Table, o, results...))
	assert.Equal(t, "step,window,key,start,end,kind,seq,first(x)\n", written(t, CSV, o))
	o.Color = true
	assert.Contains(t, written(t, Table, o, results...), "retract\x1b[0m\n")
}

func TestValuesAsJSON(t *testing.T) {
	for want, v := range map[string]job.Value{
		`["NaN","Infinity","-Infinity"]`: {List: job.Cells{cell.OfFloat(math.NaN()), cell.OfFloat(math.Inf(1)), cell.OfFloat(math.Inf(-1))}},
		`[1e-07,1e+21,123456789.5,3]`:    {List: job.Cells{cell.OfFloat(1e-7), cell.OfFloat(1e21), cell.OfFloat(123456789.5), cell.OfFloat(3)}},
		`18446744073709551614`:           {Cell: cell.OfText("18446744073709551614"), Wide: true},
		`"007"`:                          {Cell: cell.OfText("007")},
	} {
		assert.Equal(t, want, string(job.AppendValue(nil, v)))
		assert.True(t, json.Valid([]byte(want)))
	}
}

func TestAnyTextSurvivesAndStaysText(t *testing.T) {
	o := options(t, "1s")
	awkward := rapid.RuneFrom([]rune("a=,;\"\\\n\t\x00\x1b\x7f\u009b\u202e\u2028é😀"))
	rapid.Check(t, func(t *rapid.T) {
		text := "a" + rapid.StringOf(awkward).Draw(t, "text")
		r := result(text, cell.OfText(text))

		var object map[string]string
		require.NoError(t, json.Unmarshal([]byte(written(t, JSONL, o, r)), &object))
		require.Equal(t, []string{text, text}, []string{object["key"], object["first(x)"]})
		table, err := csv.NewReader(strings.NewReader(written(t, CSV, o, r))).ReadAll()
		require.NoError(t, err)
		require.Equal(t, []string{text, text}, []string{table[1][1], table[1][5]})

		onTerminal := o
		onTerminal.Terminal = true
		for format, lines := range map[Format]int{JSONL: 1, CSV: 2, Table: 2} {
			shown := written(t, format, onTerminal, r)
			require.Equal(t, lines, strings.Count(shown, "\n"))
			require.False(t, strings.ContainsAny(shown, "\t\x00\x1b\x7f\u009b\u202e\u2028"), "%q", shown)
		}
	})
}

func TestCSVHoldsNoFormula(t *testing.T) {
	o := options(t, "1s")
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-1-1": "'-1-1", "@SUM(A1)": "'@SUM(A1)", "-inf": "'-inf",
		"\t=1": "\"'\t=1\"", "a;=1": `"a;=1"`, "-5": "-5", "+1.5e3": "+1.5e3", "a=b": "a=b",
	} {
		line := strings.Split(written(t, CSV, o, result(text, cell.OfText(text))), "\n")[1]
		assert.Equal(t, "1s,"+want+",1970-01-01T00:00:00Z,1970-01-01T00:00:01.5Z,on_time,"+want, line)
	}
}

func TestPrintedTimesNameTheRightInstant(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York") // its offset had seconds until 1883
	require.NoError(t, err)
	column := timeColumn{zone: zone}
	for _, text := range []string{"1850-01-01T00:00:00Z", "1969-12-31T19:00:00-05:00", "2024-07-01T08:00:00.000000001-04:00"} {
		at, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		assert.Equal(t, text, string(column.format(eventtime.FromTime(at))))
	}
	assert.Equal(t, "+inf", string(column.format(eventtime.MaxTime)))
}

func TestASnapshotChangesNoByte(t *testing.T) {
	o := options(t, "1s")
	var results []job.Result
	for i := range int64(2*blockRows + 10) {
		results = append(results, result(strconv.FormatInt(i*i, 10), cell.OfInt(i)))
	}
	for _, format := range []Format{Table, CSV, JSONL} {
		var out, saved bytes.Buffer
		w := NewWriter(&out, format, o)
		for i, r := range results {
			if i%333 == 0 {
				require.NoError(t, w.Snapshot(&saved))
				w = NewWriter(&out, format, o)
				require.NoError(t, w.Restore(&saved))
			}
			w.Write(r)
		}
		require.NoError(t, w.Close())
		assert.Equal(t, written(t, format, o, results...), out.String())
	}
}

func TestAWriteErrorSticks(t *testing.T) {
	full := errors.New("disk full")
	reader, out := io.Pipe()
	reader.CloseWithError(full)
	w := NewWriter(out, JSONL, options(t, "1s"))
	w.Write(result("a", cell.Cell{}))
	assert.ErrorIs(t, w.Flush(), full)
	assert.ErrorIs(t, w.Close(), full)
}

func TestARowAllocatesNothing(t *testing.T) {
	for _, format := range []Format{CSV, JSONL} {
		w, r := NewWriter(io.Discard, format, options(t, "1s")), result("sensor", cell.OfFloat(1.25))
		assert.Zero(t, testing.AllocsPerRun(5000, func() {
			r.End++
			w.Write(r)
		}), format)
	}
}
