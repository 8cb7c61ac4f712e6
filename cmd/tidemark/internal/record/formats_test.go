package record_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

// format writes the event numbered i, which is so many seconds into a day, with the key "k i%7" and the value i.
type format struct {
	head    string
	line    func(at time.Time, key string, value int) string
	options record.Options
}

func columnsOf(timeName, key, value string, o record.Options) record.Options {
	o.Time, o.Keys, o.Columns = timeName, []string{key}, []cell.Column{{Name: value, Type: cell.Number}}
	return o
}

func lineOf(layout, template string) func(time.Time, string, int) string {
	return func(at time.Time, key string, value int) string {
		return fmt.Sprintf(template, at.Format(layout), key, value)
	}
}

var textFormats = map[string]format{
	"combined": {"", lineOf("02/Jan/2006:15:04:05 -0700", `::1 - - [%s] "GET /%[2]s HTTP/1.1" 200 %[3]d "-" "%[2]s"`), columnsOf("time", "agent", "bytes", record.Options{Format: "combined"})},
	"logfmt":   {"", lineOf(time.RFC3339, `level=info t=%s k=%q v=%d done`), columnsOf("t", "k", "v", record.Options{Format: "logfmt"})},
	"syslog":   {"", lineOf(time.Stamp, `%s box %s[%d]: said: this`), columnsOf("time", "app", "pid", record.Options{Format: "syslog", Year: 2023})},
	"rfc5424":  {"", lineOf(time.RFC3339, `<13>1 %s box app - - [a b="\]"] {"k":%q,"v":%d}`), columnsOf("time", "message.k", "message.v", record.Options{Format: "syslog"})},
	"iis": {
		"#Software: x\n#Fields: date time k v\n", lineOf(time.DateTime, `%s %q %d`),
		columnsOf("t", "k", "v", record.Options{Format: "w3c", Lets: []string{`t=date + " " + time`}}),
	},
	"zeek":    {"#separator \\x09\n#fields\tts\tid.k\tv\n", lineOf(time.RFC3339, "%s\t%s\t%d"), columnsOf("ts", "id.k", "v", record.Options{Format: "w3c"})},
	"pattern": {"", lineOf(time.DateTime, "%s INFO [%s] took %d ms"), columnsOf("t", "k", "v", record.Options{Pattern: `^(?P<t>\S+ \S+) \w+ \[(?<k>.*)\] took (?P<v>\d+) ms`})},
	"arrays":  {"", lineOf(time.RFC3339, `[%q, {"k": %q}, %d]`), columnsOf("0", "1.k", "2", record.Options{})},
	"strings": {"", lineOf(time.RFC3339, `{"p":"{\"t\":\"%s\",\"in\":\"[\\\"%s\\\"]\",\"V\":%d}"}`), columnsOf("p.t", "p.in.0", "p.v", record.Options{})},
	"cells":   {"t,p\n", lineOf(time.RFC3339, `%s,"{""k"":""%s"",""v"":%d}"`), columnsOf("t", "p.k", "p.v", record.Options{})},
	"unnest":  {"{\"a\":{\"b\":[]}}\n{}\n", lineOf(time.RFC3339, `{"a":{"b":[{"t":%q,"k":%q,"v":%d}]},"v":0}`), columnsOf("t", "k", "v", record.Options{Unnest: "a.b"})},
}

var newYearsEve = time.Date(2023, time.December, 31, 23, 59, 0, 0, time.UTC)

func eventAt(i int) (time.Time, string, int) {
	return newYearsEve.Add(time.Duration(i) * time.Second), fmt.Sprint("k ", i%7), i
}

func (f format) write(from, to int) string {
	text := []string{f.head}
	for i := from; i < to; i++ {
		text = append(text, f.line(eventAt(i)), "\n")
	}
	return strings.Join(text, "")
}

func rowsUpTo(n int) (rows []string) {
	for i := range n {
		at, key, value := eventAt(i)
		rows = append(rows, fmt.Sprintf("%s %s %d", at.Format(time.RFC3339), key, value))
	}
	return rows
}

func TestEachFormatAsPeopleSaveIt(t *testing.T) {
	for name, f := range textFormats {
		t.Run(name, func(t *testing.T) {
			clean := f.write(0, 70)
			for form, text := range map[string]string{
				"clean": clean, "CRLF": replace(clean, "\n", "\r\n"), "CR": replace(clean, "\n", "\r"), "BOM": intake.BOM + clean,
				"blank lines": "\n" + replace(clean, "\n", "\n\n"), "no last line end": strings.TrimSuffix(clean, "\n"),
				"joined": f.write(0, 30) + intake.BOM + f.write(30, 70), "padded gzip": compressed(t, "gzip", clean) + strings.Repeat("\x00", 600),
				"skippable zstd frame": "\x5f\x2a\x4d\x18\x02\x00\x00\x00hi" + compressed(t, "zstd", clean),
			} {
				got := read(t, text, f.options)
				require.NoError(t, got.err, form)
				assert.Equal(t, rowsUpTo(70), got.rows, form)
			}
			last := f.line(eventAt(70))
			cut := read(t, clean+last[:len(last)/4], f.options)
			require.NoError(t, cut.err)
			assert.Equal(t, rowsUpTo(70), cut.rows[:70])
			assert.Contains(t, cut.rows[70], fmt.Sprintf("in:%d: ", strings.Count(clean, "\n")+1))

			f.options.Keys = []string{"absent"}
			assert.ErrorIs(t, readFile(t, clean, f.options).err, record.ErrNoColumn)
			assert.ErrorIs(t, readPipe(t, clean, f.options).err, record.ErrNoColumn)
			f.options.MaxLine = 20
			assert.Error(t, readFile(t, clean, f.options).err)
		})
	}
}

func TestAFieldsLineDoesNotNameTheRecordsBeforeIt(t *testing.T) {
	zeek := textFormats["zeek"]
	got := read(t, zeek.line(eventAt(1))+"\n"+zeek.write(0, 1), zeek.options)
	require.NoError(t, got.err)
	require.Len(t, got.rows, 2)
	assert.Contains(t, got.rows[0], "no #Fields line")
	assert.Equal(t, rowsUpTo(1), got.rows[1:])
}

func saved(t *testing.T, texts ...string) (paths []string) {
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprint("f", i)))
		require.NoError(t, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return paths
}

func openAll(t *testing.T, paths []string, o record.Options) *record.Reader {
	o.KeepPositions = true
	r, err := record.Open(paths, o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func requireResumes(t *testing.T, paths []string, o record.Options, want []string) {
	var whole reading
	positions := map[int][]byte{}
	r := openAll(t, paths, o)
	for b := range r.Batches() {
		whole.add(b)
		positions[len(whole.rows)] = b.Position()
	}
	require.NoError(t, r.Err())
	require.True(t, slices.Equal(want, whole.rows))
	require.Greater(t, len(positions), len(paths)-1)
	for done, position := range positions {
		r := openAll(t, paths, o)
		require.NoError(t, r.Resume(position, false))
		rest := drain(r)
		require.NoError(t, rest.err)
		require.True(t, slices.Equal(whole.rows[done:], rest.rows) && slices.Equal(whole.lines[done:], rest.lines), "after %d", done)
	}
}

func TestEachFormatResumesAcrossFiles(t *testing.T) {
	for name, f := range textFormats {
		t.Run(name, func(t *testing.T) {
			requireResumes(t, saved(t, f.write(0, 30), "", f.write(30, 4200), f.write(4200, 4210)), f.options, rowsUpTo(4210))
		})
	}
	var elements []string
	for i := range 9000 {
		elements = append(elements, lineOf(time.RFC3339, `{"t":%q,"k":%q,"v":%d}`)(eventAt(i)))
	}
	o := with(func(o *record.Options) { o.Unnest = "all" })
	requireResumes(t, saved(t, "{\"all\":[\n"+strings.Join(elements, ",\n")+"]}"), o, rowsUpTo(9000))
}

func TestAnArrayThatNoRecordHasIsNamed(t *testing.T) {
	const wrapper = `{"all":[{"t":1715594400,"k":"a","v":1}]}`
	for _, files := range [][]string{{wrapper}, {wrapper + "\n{\"cut"}, {wrapper, wrapper}} {
		got := drain(openAll(t, saved(t, files...), with(func(o *record.Options) { o.Unnest = "every" })))
		require.ErrorContains(t, got.err, `"every"`)
	}
}

func TestSeveralFilesEachHaveTheirOwnHeaderAndForms(t *testing.T) {
	paths := saved(t, "t;k;v\n13.05.2024;a;1,5", "v,t,k\n2.5,01.06.2024,b\nbad,01.06.2024,b\n", `{"t":1715594400000,"k":"c"}`, `{"t":1715594400,"v":1}`)
	r := openAll(t, paths, tkv())
	got := drain(r)
	require.NoError(t, got.err)
	assert.Equal(t, []string{"2024-05-13T00:00:00Z a 1.5f", "2024-06-01T00:00:00Z b 2.5f"}, got.rows[:2])
	assert.Contains(t, got.rows[2], paths[1]+":3: ")
	assert.Equal(t, []string{"2024-05-13T10:00:00Z c null", "2024-05-13T10:00:00Z  1"}, got.rows[3:])
	assert.Equal(t, []int64{2, 4, 5, 6, 7}, got.lines)
	file, line := r.Locate(5)
	assert.Equal(t, paths[1]+" 3", fmt.Sprint(file, " ", line))
	assert.ErrorIs(t, drain(openAll(t, []string{paths[2], paths[2]}, tkv())).err, record.ErrNoColumn, "no file has v")
}

func TestAFileThatShrinksIsNotTakenForComplete(t *testing.T) {
	text := textFormats["logfmt"].write(0, 100_000)
	for _, early := range []bool{true, false} {
		paths := saved(t, text)
		r := openAll(t, paths, textFormats["logfmt"].options)
		if !early {
			<-r.Batches()
		}
		require.NoError(t, os.Truncate(paths[0], int64(len(text)-1)))
		assert.ErrorIs(t, drain(r).err, intake.ErrShorter)
	}
}

func TestAFormulaWaitsForWhatSettlesItsRow(t *testing.T) {
	o := with(func(o *record.Options) { o.Lets = []string{`t=day + " " + clock`, "v=v*2", "v=v+1"} })
	got := read(t, "day;clock;k;v\n01.02.2024;10:00;a;1.500\n13.02.2024;11:00;b;2,5\n", o)
	require.NoError(t, got.err)
	assert.Equal(t, []string{"2024-02-01T10:00:00Z a 3001", "2024-02-13T11:00:00Z b 6"}, got.rows)
}

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, options...))
	return file.String()
}

func numberedParquet(t testing.TB, from, to int) string {
	type row struct {
		T time.Time `parquet:"t,timestamp(microsecond)"`
		K string    `parquet:"k,dict"`
		V int32     `parquet:"v"`
	}
	var rows []row
	for i := from; i < to; i++ {
		at, key, value := eventAt(i)
		rows = append(rows, row{at, key, int32(value)})
	}
	return parquetOf(t, rows, parquet.MaxRowsPerRowGroup(3000), parquet.PageBufferSize(5000), parquet.Compression(&parquet.Snappy))
}

func TestParquetResumesInAnyPageOfAnyGroup(t *testing.T) {
	requireResumes(t, saved(t, numberedParquet(t, 0, 13_000), numberedParquet(t, 0, 0), numberedParquet(t, 13_000, 13_010)), tkv(), rowsUpTo(13_010))
}

func TestParquetKeepsItsTypes(t *testing.T) {
	type inner struct{ B float32 }
	type row struct {
		Local  int64            `parquet:"local,timestamp(millisecond:local)"`
		Day    int32            `parquet:"day,date"`
		Spark  deprecated.Int96 `parquet:"spark"`
		Epoch  int64            `parquet:"epoch"`
		Price  int64            `parquet:"price,decimal(3:12)"`
		Wide   [13]byte         `parquet:"wide,decimal(2:30)"`
		Count  uint64           `parquet:"count"`
		Zip    string           `parquet:"zip"`
		Absent *float64         `parquet:"absent"`
		A      inner
		Tags   []string `parquet:"tags"`
	}
	minusOne := [13]byte(bytes.Repeat([]byte{0xff}, 13))
	file := parquetOf(t, slices.Repeat([]row{{1715601600_250, 19856, deprecated.Int96{5, 0, 2_460_444}, 1715594400, -12_345, minusOne, 1<<64 - 1, "123", nil, inner{0.1}, nil}}, 3)) // the first is read alone, and the others as a block
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	o := record.Options{Zone: paris, Keys: []string{"price", "day"}, Columns: []cell.Column{
		{Name: "price", Type: cell.Number}, {Name: "wide", Type: cell.Number}, {Name: "count", Type: cell.Number}, {Name: "zip"}, {Name: "absent"}, {Name: "a.b"},
	}}
	for name, want := range map[string]string{
		"local": "2024-05-13T10:00:00.25Z", "day": "2024-05-12T22:00:00Z", "spark": "2024-05-13T00:00:00.000000005Z", "epoch": "2024-05-13T10:00:00Z",
	} {
		for _, o.KeepRaw = range []bool{false, true} {
			o.Time = name
			got := readFile(t, file, o)
			require.NoError(t, got.err)
			assert.Equal(t, slices.Repeat([]string{want + ` -12.345|2024-05-13 -12.345f -0.01f 18446744073709551615 "123" null 0.1f`}, 3), got.rows)
		}
	}
	o.Keys = []string{"tags"}
	assert.ErrorContains(t, readFile(t, file, o).err, "part of a list")
	assert.ErrorContains(t, readPipe(t, file, o).err, "must be a file")
}

func TestAPathIntoANumberOfParquetIsABadRow(t *testing.T) {
	for _, change := range []func(*record.Options){
		func(o *record.Options) { o.Columns[0].Name = "v.cents" },
		func(o *record.Options) { o.Time = "t.utc" },
	} {
		got := readFile(t, numberedParquet(t, 1, 2), with(change))
		require.Len(t, got.rows, 1)
		assert.Contains(t, got.rows[0], "holds no JSON")
	}
}

func TestDamagedParquetIsAnErrorOrHasAllItsRows(t *testing.T) {
	whole, random := numberedParquet(t, 0, 50), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		damaged := []byte(whole)
		damaged[4+random.IntN(len(whole)-4)] ^= 1 << random.IntN(8)
		if got := readFile(t, string(damaged), tkv()); got.err == nil {
			require.Len(t, got.rows, 50)
		}
	}
	assert.ErrorContains(t, readFile(t, whole[:len(whole)-9], tkv()).err, "cut short")
}
