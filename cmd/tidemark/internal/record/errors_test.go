package record_test

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/intake"
)

func TestABadRowIsReportedAndCostsNoOther(t *testing.T) {
	check := func(text, want string) {
		got := read(t, text, tkv())
		require.NoError(t, got.err, want)
		require.Len(t, got.rows, 3, want)
		assert.Contains(t, got.rows[1], want)
		assert.Equal(t, cleanRows, []string{got.rows[0], got.rows[2]})
	}
	for row, want := range map[string]string{
		"2024-05-01,a,free":                 `in:3: column "v": "free": not a number`,
		"2024-05-01,a,12 kg":                `in:3: column "v": "12 kg": not a number`,
		"2024-05-01,a,\x1b[1m":              `in:3: column "v": "\x1b[1m": not a number`,
		"2024-05-01,a":                      `in:3: "2024-05-01,a": the header has 3 cells, but this row has 2`,
		"2024-05-01,a,1,5":                  `this row has 4; a cell that holds ',' needs quotes`,
		`2024-05-01,"a,1`:                   "in:3: `2024-05-01,\"a,1`: a quote is never closed",
		`2024-05-01,"a \"b\"",1`:            "text follows a closing quote",
		",a,1":                              `in:3: column "t": the record has no time`,
		"Total,,1227.5":                     `column "t": "Total": not a time in a known form`,
		"2024-05-01,a,18446744073709551617": "cannot be kept exactly",
		"2023-02-29,a,1":                    "there is no such date",
		"9999-12-31,a,1":                    "out of range",
		"0,a,1":                             "not a date, as the column's other times are",
	} {
		check(header+row1+row+"\n"+row2, want)
	}
	for row, want := range map[string]string{
		`{"t":"2024-05-01","v":`:            "in:2: `{\"t\":\"2024-05-01\",\"v\":`: bad JSON",
		`{"t":"2024-05`:                     "want a closing quote at byte 14",
		`{'t':1}`:                           "want a name in double quotes",
		`[INFO] started`:                    `in:2: "[INFO] started": not a JSON object`,
		`{"k":"a"}`:                         `in:2: column "t": the record has no time`,
		`{"t":null}`:                        "the record has no time",
		`{"t":"2024-05-01","v":"yes"}`:      `column "v": "yes": not a number`,
		`{"t":"2024-05-01","v":1e999}`:      "not a number",
		`{"t":"2024-05-01","v":1,"v":2}`:    `the record has "v" twice`,
		`{"x":` + strings.Repeat("[", 1000): "the nesting is over the limit of 200 levels; raise --max-depth",
	} {
		check(object1+"\n"+row+"\n"+object2, want)
	}
}

func TestAStrayQuoteCostsOneRecordHoweverFarTheNextIs(t *testing.T) {
	o := with(func(o *record.Options) { o.MaxLine = 100 })
	got := read(t, header+"\"a\nb\",\"c,1\n"+strings.Repeat(row1, 50)+replace(row2, "Oslo", `"Oslo"`), o)
	require.NoError(t, got.err)
	require.Len(t, got.rows, 52)
	assert.Regexp(t, "^in:2: .*if no quote or bracket was left open", got.rows[0])
	assert.Equal(t, []int64{2, 4}, got.lines[:2])
	assert.Equal(t, cleanRows, got.rows[50:])
}

func TestJSONLinesThatStartInTheMiddleOfOne(t *testing.T) {
	got := read(t, object1[20:]+"\n"+cleanJSON, tkv())
	require.Len(t, got.rows, 3)
	assert.Contains(t, got.rows[0], "not a JSON object")
	assert.Equal(t, cleanRows, got.rows[1:])
}

func TestErrorsThatEndTheInput(t *testing.T) {
	zipped := compressed(t, "gzip", cleanCSV)
	for _, c := range []struct {
		text, want string
		is         error
	}{
		{"Title\nt;key;value\n1714564800;a;1,5\n", `in: no column "k"; the columns are "t", "key", "value"`, record.ErrNoColumn},
		{"a,\x1b[0m\n1,2\n", `the columns are "a", "\x1b[0m"`, record.ErrNoColumn},
		{row1 + row2, "name its columns with --header", record.ErrNoColumn},
		{"t k v\n", "give --separator", record.ErrNoColumn},
		{"t,k,v,v\n", `columns 3 and 4 are "v" and "v"`, record.ErrNoColumn},
		{"t,k,V,\" v\"\n", `columns 3 and 4 are "V" and " v"`, record.ErrNoColumn},
		{`{"t":1714564800,"k":"a","x":{"v":NaN}}`, `in: no column "v"; the columns are "k", "t", "x.v"`, record.ErrNoColumn},
		{header + "01/02/2024,a,1\n02/02/2024,a,1\n", `in:2: column "t": "01/02/2024": ambiguous: the day or the month may come first; give --date-order`, record.ErrAmbiguous},
		{header + "5,a,1\n", "give --time-format unix, unix_ms", record.ErrAmbiguous},
		{header + "45413.5,a,1\n", "or excel", record.ErrAmbiguous},
		{header + "1714564800,a,\"1,234\"\n1714564800,a,7\n", `in:2: column "v": "1,234": ambiguous`, record.ErrAmbiguous},
		{"t;k;v\n1714564800;a;1.234\n", "give --decimal point or --decimal comma", record.ErrAmbiguous},
		{header + "1714564800,Z\xfcrich,1\n", `in:2: column "k": "Z\xfcrich": this is not UTF-8; give the file's encoding, such as --encoding windows-1252`, nil},
		{header + "1714564800,a,1\xa0234\n", "--encoding windows-1252", nil},
		{"t,k,Gr\xf6\xdfe\n", "they are not UTF-8, so give --encoding", record.ErrNoColumn},
		{"t\tk\tv\n1714564800\ta\t1.234\n", "give --decimal point or --decimal comma", record.ErrAmbiguous},
		{"[" + object1 + ",", "the JSON array is never closed", nil},
		{"[" + object1 + ",\n{x}]", "in:2: bad JSON", nil},
		{object1 + "\n{\n x\n}", "in:2: bad JSON", nil},
		{zipped[:len(zipped)-3], "the gzip data is cut short", nil},
		{zipped[:len(zipped)-5] + "xxxxx", "reading gzip data", nil},
		{compressed(t, "zstd", cleanCSV)[:30], "the zstd data is cut short", nil},
		{"\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00", "the zstd window is over the limit", intake.ErrLimit},
		{"PK\x03\x04....", "in: this is a zip archive or an Excel workbook", nil},
		{"\x7fELF\x02\x01\x00\x00", "this is not CSV or JSON text", nil},
	} {
		file, pipe := readFile(t, c.text, tkv()), readPipe(t, c.text, tkv())
		for _, err := range []error{file.err, pipe.err} {
			if assert.ErrorContains(t, err, c.want) && c.is != nil {
				assert.ErrorIs(t, err, c.is)
			}
		}
	}
}

func TestWithoutATimeColumnTheErrorListsThem(t *testing.T) {
	for _, text := range []string{cleanCSV, cleanJSON} {
		err := read(t, text, record.Options{}).err
		require.ErrorIs(t, err, record.ErrNoColumn)
		assert.Regexp(t, `give --time; the columns are .*"k".*"v"`, err.Error())
	}
}

// endless repeats a byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestEndlessRecordsAreRefused(t *testing.T) {
	o := with(func(o *record.Options) { o.MaxLine = 1 << 20 })
	for _, c := range []struct {
		start string
		fill  endless
	}{
		{"", 'x'}, {"", ','}, {"", ' '}, {"", '"'}, {"", '\n'}, {"[", ' '}, {header, 'x'}, {header, ','}, {header + `"`, 'x'},
		{`{"t":"`, 'x'}, {`{"t":`, '1'}, {`{`, '\n'}, {`{"t":`, '['}, {object1, 'x'}, {header + "01/02/2024,a,1", '\n'},
	} {
		err := drain(open(t, io.MultiReader(strings.NewReader(c.start), c.fill), o)).err
		if !errors.Is(err, record.ErrAmbiguous) {
			assert.ErrorIs(t, err, intake.ErrLimit, "%q %q", c.start, c.fill)
		}
	}
}

func TestTheLineLimitIsExact(t *testing.T) {
	quoted := replace(cleanCSV, "Zürich", `"Zürich"`)
	for text, longest := range map[string]int{cleanCSV: len(row1) - 1, quoted: len(row1) + 1, cleanJSON: len(object1)} {
		for _, text := range []string{text, compressed(t, "zstd", text)} {
			assert.Equal(t, cleanRows, read(t, text, with(func(o *record.Options) { o.MaxLine = longest })).rows)
			err := read(t, text, with(func(o *record.Options) { o.MaxLine = longest - 1 })).err
			assert.ErrorIs(t, err, intake.ErrLimit)
			assert.ErrorContains(t, err, "--max-line")
		}
	}
}

func TestAnArrayOnOneLineMayBeLongerThanTheLineLimit(t *testing.T) {
	got := read(t, "["+strings.Repeat(object1+",", 99)+object2+"]", with(func(o *record.Options) { o.MaxLine = 100 }))
	require.NoError(t, got.err)
	assert.Len(t, got.rows, 100)
}

func TestBadOptionsNameTheirFlag(t *testing.T) {
	for flag, o := range map[string]record.Options{
		"--format": {Format: "xml"}, "--time-format": {TimeFormat: "yyyy-MM-dd"}, "--arrival-format": {Arrival: "a", ArrivalFormat: "%Y %Q"},
		"--date-order": {DateOrder: "us"}, "--decimal": {Decimal: "dot"}, "--separator": {Separator: `"`}, "--encoding": {Encoding: "klingon"},
		"--max-line": {MaxLine: -1}, "--max-depth": {MaxDepth: 1e6}, "is empty": {Keys: []string{""}},
	} {
		_, err := record.NewReader("in", strings.NewReader(""), o)
		assert.ErrorIs(t, err, record.ErrOption)
		assert.ErrorContains(t, err, flag)
		_, err = record.NewDecoder(o)
		assert.ErrorIs(t, err, record.ErrOption)
	}
}

func TestOpenExplainsPathsThatAreNoFile(t *testing.T) {
	_, err := record.Open([]string{filepath.Join(t.TempDir(), "absent.csv")}, tkv())
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "absent.csv")

	dir := t.TempDir()
	r, err := record.Open([]string{dir}, tkv())
	require.NoError(t, err)
	defer r.Close()
	assert.ErrorContains(t, drain(r).err, dir)
}
