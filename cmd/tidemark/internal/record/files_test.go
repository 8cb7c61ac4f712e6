package record_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
)

const (
	header   = "t,k,v\n"
	row1     = "2024-05-01T12:00:00Z,Zürich,1234.5\n"
	row2     = "2024-05-13T00:00:01Z,Oslo,-7\n"
	cleanCSV = header + row1 + row2

	object1   = `{"t":"2024-05-01T12:00:00Z","k":"Zürich","v":1234.5}`
	object2   = `{"t":"2024-05-13T00:00:01Z","k":"Oslo","v":-7}`
	cleanJSON = object1 + "\n" + object2 + "\n"
)

var cleanRows = []string{"2024-05-01T12:00:00Z Zürich 1234.5f", "2024-05-13T00:00:01Z Oslo -7"}

func encoded(t testing.TB, enc encoding.Encoding, text string) string {
	t.Helper()
	out, err := enc.NewEncoder().String(text)
	require.NoError(t, err)
	return out
}

func compressed(t testing.TB, format, text string) string {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	if format == "zstd" {
		var err error
		w, err = zstd.NewWriter(&out)
		require.NoError(t, err)
	}
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for name, text := range map[string]string{
		"clean":                  cleanCSV,
		"semicolons":             replace(cleanCSV, ",", ";"),
		"tabs":                   replace(cleanCSV, ",", "\t"),
		"pipes":                  replace(cleanCSV, ",", " | "),
		"sep line":               "sep=^\r\n" + replace(cleanCSV, ",", "^"),
		"quotes":                 `"` + strings.TrimSuffix(replace(cleanCSV, ",", `", "`, "\n", "\"\n\""), `"`),
		"CRLF":                   replace(cleanCSV, "\n", "\r\n"),
		"CR":                     replace(cleanCSV, "\n", "\r"),
		"CRCRLF":                 replace(cleanCSV, "\n", "\r\r\n"),
		"no last line end":       strings.TrimSpace(cleanCSV),
		"BOM":                    "\ufeff" + cleanCSV,
		"UTF-16":                 encoded(t, utf16, cleanCSV),
		"no-break spaces":        replace(cleanCSV, "Oslo", "\u00a0Oslo \u202f"),
		"NUL bytes":              header + "\x00\x00" + row1 + row2,
		"unwanted cell in 1252":  "x," + header + "\xfc," + row1 + "," + row2,
		"total":                  cleanCSV + "\nTotal,,1227.5\nExported by the till on 2024-06-01\n(2 rows)\n",
		"total beside the time":  "k,v,t\nZürich,1234.5,2024-05-01T12:00:00Z\nOslo,-7,2024-05-13T00:00:01Z\nGrand total,1227.5,\nAll prices in euros",
		"decomposed accents":     replace(cleanCSV, "ü", "u\u0308"),
		"title":                  "[Sales] \"2024\n\n,,\nExported:,2024-06-01\n" + cleanCSV,
		"title with a quote":     "\"Sales\" report\n" + cleanCSV,
		"comments":               "```csv\n# one, two, three\n" + header + row1 + "# four\n" + row2 + "```\n",
		"blank rows":             "\n" + header + "\n  \n" + row1 + ",,\n\"\",,,,\n" + row2 + "\n\n",
		"repeated header":        header + row1 + "\ufeff\"t\",K,v\n" + row2,
		"joined, in other order": header + row1 + "v,x,t,k\n-7,,2024-05-13T00:00:01Z,Oslo\n",
		"names in capitals":      " T , K ,\" V \"\n" + row1 + row2,
		"header as a comment":    "# " + cleanCSV,
		"exact name wins":        "V,t,k,v\n1," + row1 + "2," + row2,
		"trailing separators":    replace(cleanCSV, "\n", ",\n"),
		"only in the header":     "t,k,v,\n" + row1 + row2,
		"only in the rows":       header + replace(row1+row2, "\n", ",\n"),
		"nameless index":         "," + header + "0," + row1 + "1," + row2,
		"two-line name":          "\"a\nb\"," + header + "," + row1 + "5\" disk," + row2,
		"thousands":              replace(cleanCSV, "1234.5", `"1,234.50"`),
		"German":                 "t;k;v\n01.05.2024 12:00;Zürich;1.234,5\n13.05.2024 00:00:01;Oslo;-7,00\n",
		"American":               header + "5/1/2024 12:00 PM,Zürich,1.2345E+03\n5/13/2024 12:00:01 AM,Oslo,-7.0\n",
		"epoch":                  header + "1714564800000,Zürich,1234.5\n1715558401000,Oslo,-7\n",
		"gzip":                   compressed(t, "gzip", cleanCSV),
		"gzip members":           compressed(t, "gzip", header+row1) + compressed(t, "gzip", "") + compressed(t, "gzip", row2),
		"zstd of UTF-16":         compressed(t, "zstd", encoded(t, utf16, cleanCSV)),

		"JSON Lines":        cleanJSON,
		"JSON with CR":      replace(cleanJSON, "\n", "\r"),
		"JSON array":        "[" + object1 + "," + object2 + "]",
		"JSON arrays":       "[]\n[" + object1 + "]\n[\n" + object2 + ",\n]\n",
		"JSON indented":     replace(cleanJSON, "{", "{\n  ", ",", ",\n  ", "}", "\n}"),
		"JSON with commas":  replace(cleanJSON, "\n", ",\n\n"),
		"JSON sequence":     replace(cleanJSON, "{", "\x1e{"),
		"JSON with BOMs":    replace(cleanJSON, "{", "\ufeff{"),
		"JSON in a fence":   "```json\n// note\n" + cleanJSON + "```\n",
		"JSON escapes":      replace(cleanJSON, "ü", `\u00FC`, `"k"`, `"\u006b"`),
		"JSON strings":      replace(cleanJSON, "1234.5", `"1,234.5"`, "-7", `" -7"`),
		"JSON in capitals":  replace(cleanJSON, `"t"`, `"T"`, `"k"`, `" K "`),
		"JSON in UTF-16":    encoded(t, utf16, cleanJSON),
		"JSON in zstd":      compressed(t, "zstd", cleanJSON),
		"JSON with a decoy": replace(cleanJSON, "{", `{"x":{"t":1,"v":[{"k":2}]},"V":9,`),
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, text, tkv())
			require.NoError(t, got.err)
			assert.Equal(t, cleanRows, got.rows)
		})
	}
}

func TestOptionsForWhatCannotBeFound(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		change func(*record.Options)
	}{
		"no header":        {replace(row1+row2, ",", ";"), func(o *record.Options) { o.Header = []string{"t", "k", "v"} }},
		"separator":        {replace(cleanCSV, ",", " "), func(o *record.Options) { o.Separator = "space" }},
		"tsv":              {replace(cleanCSV, ",", "\t"), func(o *record.Options) { o.Format = "tsv" }},
		"csv":              {"{x}," + header + "," + row1 + "," + row2, func(o *record.Options) { o.Format = "csv" }},
		"encoding":         {encoded(t, charmap.Macintosh, cleanCSV), func(o *record.Options) { o.Encoding = "macintosh" }},
		"1252 JSON":        {encoded(t, charmap.Windows1252, cleanJSON), func(o *record.Options) { o.Encoding = "windows-1252" }},
		"UTF-16BE":         {encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), cleanCSV), func(o *record.Options) { o.Encoding = "utf-16be" }},
		"UTF-32":           {encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), cleanCSV), func(o *record.Options) { o.Encoding = "utf-32" }},
		"a mark overrules": {"\ufeff" + cleanCSV, func(o *record.Options) { o.Encoding = "windows-1252" }},
		"layout":           {replace(cleanCSV, "Z,", "h,", "T", "#"), func(o *record.Options) { o.TimeFormat = "%Y-%m-%d#%H:%M:%Sh" }},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, c.text, with(c.change))
			require.NoError(t, got.err)
			assert.Equal(t, cleanRows, got.rows)
		})
	}
}

func TestWhatIsSkippedGetsOneWarning(t *testing.T) {
	for text, want := range map[string]string{
		"Report\nby day\n" + cleanCSV: `in:3: this is the header; skipping 2 line(s) of text above it`,
		cleanCSV + "# a\n# b\n":       `in:4: skipping this comment, and any others`,
		cleanCSV + "Sum,,1\n":         `in:4: "Sum,,1": skipped, as a total or a note`,
	} {
		got := read(t, text, tkv())
		require.NoError(t, got.err)
		require.Len(t, got.warnings, 1)
		assert.Contains(t, got.warnings[0], want)
	}
	assert.Empty(t, read(t, cleanCSV, tkv()).warnings)
}

func TestInputWithoutRowsIsNoError(t *testing.T) {
	for _, text := range []string{"", "\n\n", " \n", "\ufeff", header, "t,k,v", "[]", "[ ]\n", "# nothing\n", compressed(t, "gzip", "")} {
		assert.Equal(t, reading{}, read(t, text, tkv()), "%q", text)
	}
}

func TestLinesAreCountedAsAnEditorDoes(t *testing.T) {
	csv := "title\n\n" + header + "1714564800,\"a\nb\",1\n\n1714564800,c,1\n1714564800,c,1\n1714564800,c,1"
	json := "\n" + replace(object1, ",", ",\n") + "\n\n" + object2 + object2 + "\n" + object2
	for _, end := range []string{"\n", "\r\n", "\r"} {
		assert.Equal(t, []int64{4, 7, 8, 9}, read(t, replace(csv, "\n", end), tkv()).lines)
		assert.Equal(t, []int64{2, 6, 6, 7}, read(t, replace(json, "\n", end), tkv()).lines)
	}
}

func TestKeysKeepTheirText(t *testing.T) {
	o := record.Options{Time: "t", Keys: []string{"a", "b"}}
	got := read(t, "t,a,b\n1714564800,007,NA\n1714564800,\" x\",\n1714564800,\"\"\"q\"\"\",\"1\r\n2\"\n1714564800,ÿ,\n1714564800,,ÿ\n", o)
	require.NoError(t, got.err)
	const at = "2024-05-01T12:00:00Z "
	assert.Equal(t, []string{at + "007|NA", at + " x|", at + "\"q\"|1\r\n2", at + "ÿ|", at + "|ÿ"}, got.rows)

	got = read(t, `{"t":1714564800,"a":1.50,"b":null}{"t":1714564800,"a":"\ud83d\ude00\n","b":true}{"t":1714564800,"b":[1]}`, o)
	require.NoError(t, got.err)
	assert.Equal(t, []string{at + "1.50|", at + "😀\n|true", at + "|[1]"}, got.rows)
	assert.Equal(t, []string{"a", ""}, job.SplitKey("a\xff", 2))
}

func TestPathsReachIntoJSON(t *testing.T) {
	o := record.Options{Time: "a.t", Keys: []string{"a.b.c"}, Columns: []cell.Column{{Name: "p.1"}, {Name: "p"}}}
	got := read(t, `{"a":{"t":1714564800,"b":{"c":"x"}},"p":[1,2]}
{"a.t":1714564800,"a":{"b.c":"y"},"p":{"1":3}}
{"a":{"t":1714564800,"b":5},"p":[]}`, o)
	require.NoError(t, got.err)
	const at = "2024-05-01T12:00:00Z "
	assert.Equal(t, []string{at + `x 2 "[1,2]"`, at + `y 3 "{\"1\":3}"`, at + ` null "[]"`}, got.rows)
}

func TestANameInAnotherCaseNeverStandsInForOneThatExists(t *testing.T) {
	const text = `{"t":1714564800,"k":"a","V":1}` + "\n" + `{"t":1714564800,"k":"a","v":2}` + "\n" + `{"t":1714564800,"k":"a","V":3}`
	want := []string{"2024-05-01T12:00:00Z a null", "2024-05-01T12:00:00Z a 2", "2024-05-01T12:00:00Z a null"}
	assert.Equal(t, want, readFile(t, text, tkv()).rows)
	assert.ErrorContains(t, readPipe(t, text, tkv()).err, "give --exact-names")
	assert.Equal(t, want, read(t, text, with(func(o *record.Options) { o.ExactNames = true })).rows)
}

func TestArrivalHasItsOwnFormat(t *testing.T) {
	o := record.Options{Time: "t", TimeFormat: "unix_ms", Arrival: "at", KeepRaw: true}
	const first, second = `{"t":5,"at":1626992741.06217}`, "{\"t\":6,\"at\":\"é\"}"
	b := <-open(t, strings.NewReader(first+"\n"+second), o).Batches()
	require.Equal(t, 2, b.Len())
	assert.Equal(t, record.Event{Line: 1, Time: 5e6, Arrival: 1626992741_062170000}, b.At(0))
	assert.ErrorContains(t, b.At(1).Err, "--arrival-format")
	assert.Equal(t, first, string(b.Raw(0)))
	assert.Equal(t, `{"t":6,"at":"é"}`, string(b.Raw(1)))
}
