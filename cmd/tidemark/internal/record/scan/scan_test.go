package scan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/internal/spec/intake"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

type scanned struct {
	line    int64
	fields  []string
	kinds   []Kind // of JSON
	inBlock bool
	fault   string
}

func newBuffer(src io.Reader) *intake.Buffer {
	return intake.NewBuffer(intake.NewInput(src), intake.Config{MaxRecord: 1 << 20})
}

func scanAll(src io.Reader, names ...string) (rows []scanned, err error) {
	s, err := New(newBuffer(src), Config{Names: names, MaxDepth: 100, Warn: func(int64, string) {}, Footer: func(int64, []byte) {}})
	var block Block
	for row, next := (Row{Fields: make([]Field, len(names))}), 0; err == nil; next++ {
		if next >= block.Rows {
			block.Reset(len(names))
			s.NextBlock(&block)
			next = 0
		}
		if next < block.Rows {
			row.Line, row.Fault = block.Row(next).Line, nil
			for field := range names {
				row.Fields[field] = block.Column(field, AllRows[next:][:1])[next]
			}
		} else if err = s.Next(&row); err != nil {
			break
		}
		got := scanned{line: row.Line, inBlock: next < block.Rows && s.Separator() == 0}
		if row.Fault != nil {
			got.fault = row.Fault.Error()
		} else {
			for _, f := range row.Fields {
				if got.fields = append(got.fields, string(f.Text)); s.Separator() == 0 {
					got.kinds = append(got.kinds, f.Kind)
				}
			}
		}
		rows = append(rows, got)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

// FuzzCSV compares the fast path with the slow one, which is all that a pipe of
// single bytes can take, and both with encoding/csv where the dialects agree.
func FuzzCSV(f *testing.F) {
	for _, body := range []string{
		"1,b,c\n2,,\n3,long enough for several words,-\n\n4,x,y\n5,x,y", "1,\"a\"\"b\",\"c,\nd\"\r\n2, b ,\t\r\n3,x,y\r4,x,y\n5,x,y\n",
		"1,2\n1,2,3,4\n1,2,3,\n,,\nc,b,a\n1,2,3\n#\n1,\"2\"3,4\n1,\"2,3\n", "1,\x00\x01\x0b-\x80\xac,#\n2,x,y\n3,x,y\n",
		"1,\"a\",\"b c\"\n\"2\",\"\",\"x,y\"\n3,a\"b,c\n4,x,y\n5,x,y\n", "1,,\nff2,,",
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) { checkCSV(t, body) })
}

func checkCSV(t require.TestingT, body string) {
	text := "a,b,c\n" + body
	rows, err := scanAll(strings.NewReader(text), "a", "b", "c")
	require.NoError(t, err)
	slowRows, err := scanAll(iotest.OneByteReader(strings.NewReader(text)), "a", "b", "c")
	require.NoError(t, err)
	require.Equal(t, slowRows, rows)

	if strings.Contains(strings.ReplaceAll(text, "\r\n", ""), "\r") {
		return // encoding/csv does not end a line at a lone CR
	}
	var want []scanned
	for r := csv.NewReader(strings.NewReader(text)); ; {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		isPadded := func(cell string) bool { return cell != strings.Trim(cell, " \t") }
		mayBeSkipped := func(time string) bool {
			return !strings.ContainsAny(time, "0123456789") || strings.ContainsFunc(time, unicode.IsLetter) || time[0] == 0
		}
		if err != nil || slices.ContainsFunc(record, isPadded) || len(want) > 0 && mayBeSkipped(record[0]) {
			return // a row that is bad, padded, blank, a header or a note, or that starts with a NUL
		}
		line, _ := r.FieldPos(0)
		want = append(want, scanned{line: int64(line), fields: record})
	}
	for _, row := range rows {
		for i := range row.fields {
			row.fields[i] = strings.ReplaceAll(row.fields[i], "\r\n", "\n") // as encoding/csv does
		}
	}
	require.Equal(t, want[1:], append([]scanned{}, rows...))
}

// FuzzJSON compares what is accepted, and what is found, with encoding/json.
func FuzzJSON(f *testing.F) {
	for _, text := range []string{
		`{"a":"x\u00e9\ud83d\ude00\ud83d\n\"","b":{"c":[1,-0.5e+3,{}],"d":null}}`, `{ "b" : { "c" : true } , "\u0061":false}`,
		`{"a":01}`, `{"a":1,}`, `{"a":"` + "\t" + `"}`, `{"a":[1 2]}`, `{"a":1}x`, `{"a":1,"a":2}`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkJSON(t, text) })
}

func checkJSON(t require.TestingT, text []byte) {
	cfg := Config{Names: []string{"a", "b.c"}, ExactNames: true, MaxDepth: 10_000, Warn: func(int64, string) {}}
	row := Row{Fields: make([]Field, 2)}
	err := NewMessages(newBuffer(nil), cfg).Read(text, &row)
	if bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) || bytes.HasPrefix(text, []byte(intake.BOM)) ||
		err != nil && strings.Contains(err.Error(), "twice") {
		return
	}
	var object, inner map[string]json.RawMessage
	valid := json.Unmarshal(bytes.TrimSpace(text), &object) == nil && object != nil
	require.Equal(t, valid, err == nil, "%v", err)
	if !valid || !utf8.Valid(text) {
		return
	}
	sameField(t, object["a"], row.Fields[0])
	if json.Unmarshal(object["b"], &inner) == nil && inner["c"] != nil {
		sameField(t, inner["c"], row.Fields[1])
	}
}

func sameField(t require.TestingT, raw json.RawMessage, got Field) {
	want := string(raw)
	if strings.HasPrefix(want, `"`) {
		require.NoError(t, json.Unmarshal(raw, &want))
		require.Equal(t, String, got.Kind)
	}
	require.Equal(t, want, string(got.Text))
}

// pieces draws a text that is made of the given ones.
func pieces(t *rapid.T, most int, from ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 0, most).Draw(t, "pieces"), "")
}

func TestCSVAgreesWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var body strings.Builder
		for i := range 12 {
			cell := pieces(t, 3, "1", "x", "12345678", "-", "!", " ", "\t", `"`, `""`, ",", "\n", "\r", "\x80")
			if i%3 == 0 {
				cell = "7" + cell
			}
			if rapid.IntRange(0, 3).Draw(t, "quoted") > 0 {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			end := ","
			if i%3 == 2 {
				end = rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "end")
			}
			body.WriteString(cell + end)
		}
		checkCSV(t, body.String())
	})
}

func TestJSONAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := pieces(t, 4, "x", "12345678", `\n`, `\u00e9`, `\ud83d`, `\ude00`, `\"`, `\\`, `\`, "é", "\t")
		value := pieces(t, 4, "1", "0", "-", ".", "e", "+", "[", "]", "{}", ",", " ", `"x"`, "true", "null")
		checkJSON(t, []byte(`{"a":"`+text+`"}`))
		checkJSON(t, []byte(`{"b":{"c":`+value+`}}`))
	})
}

// checkLines compares JSON Lines that may fit a template with the same from a pipe
// of single bytes, which are walked. It returns how many did fit.
func checkLines(t require.TestingT, body string) (fitted int) {
	text := `{"a":0,"b":{"c":0}}` + "\n" + body
	rows, err := scanAll(strings.NewReader(text), "a", "b.c", "a")
	walked, walkErr := scanAll(iotest.OneByteReader(strings.NewReader(text)), "a", "b.c", "a")
	for i := range rows {
		if rows[i].inBlock {
			rows[i].inBlock, fitted = false, fitted+1
		}
	}
	for i := range walked {
		walked[i].inBlock = false // after a broken record, the scanner has looked ahead
	}
	require.Equal(t, walkErr, err)
	require.Equal(t, walked, rows)
	return fitted
}

func FuzzJSONLines(f *testing.F) {
	f.Add(strings.Repeat(`{"x":[true,"y"],"a":"k", "b":{"c":-1.5}}`+"\r\n", 5))
	f.Fuzz(func(t *testing.T, body string) { checkLines(t, body) })
}

func TestLinesThatFitATemplateReadAsWalkedOnesDo(t *testing.T) {
	shapes := []string{
		`{"a":@,"b":{"c":@}}`, `{ "b" : {"c": @, "d":@}, "a" :@ }`, `{"a":@,"a":@,"b":{"c":1}}`, `{"a":@}`, `{"t":[@,null],"a":@,"b.c":@}`, `{"\u0061":@,"b":{"c":@}}`,
	}
	odd := []string{
		`""`, `"a\"b"`, `" x "`, "\"\t\"", `"é"`, `"x`, "01", "-", "-0", "1.", "1e5", "1.5.2", "NaN", "true", "false", "tru", "null", "[]", `{"c":1}`, "1 ", `1,"a":2`, "",
	}
	fitted := 0
	rapid.Check(t, func(t *rapid.T) {
		shape, usual := rapid.SampledFrom(shapes).Draw(t, "shape"), rapid.SampledFrom([]string{"7", "-123456789012.25", `"text"`, `"rather longer text"`}).Draw(t, "usual")
		body := strings.Repeat(shape+rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n", " \n"}).Draw(t, "end"), 12)
		for strings.Contains(body, "@") {
			body = strings.Replace(body, "@", rapid.SampledFrom(append(slices.Repeat([]string{usual}, 200), odd...)).Draw(t, "value"), 1)
		}
		fitted += checkLines(t, body)
		body = strings.Repeat(strings.ReplaceAll(shape, "@", usual)+"\n", 4)
		checkLines(t, body+strings.Replace(body, usual, rapid.SampledFrom(odd).Draw(t, "odd"), 1))
	})
	require.Greater(t, fitted, 50)
}

// TestCSVSpectrum reads the cases of github.com/maxogden/csv-spectrum, if CSV_SPECTRUM names a copy.
func TestCSVSpectrum(t *testing.T) {
	dir := os.Getenv("CSV_SPECTRUM")
	if dir == "" {
		t.Skip("CSV_SPECTRUM is not set")
	}
	answers, err := filepath.Glob(filepath.Join(dir, "json", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, answers)
	for _, path := range answers {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		t.Run(name, func(t *testing.T) {
			answer, err := os.ReadFile(path)
			require.NoError(t, err)
			var want []map[string]string
			require.NoError(t, json.Unmarshal(answer, &want))
			text, err := os.ReadFile(filepath.Join(dir, "csvs", name+".csv"))
			require.NoError(t, err)

			columns := slices.Sorted(maps.Keys(want[0]))
			rows, err := scanAll(bytes.NewReader(text), columns...)
			require.NoError(t, err)
			require.Len(t, rows, len(want))
			for i, row := range rows {
				require.Empty(t, row.fault)
				for j, column := range columns {
					require.Equal(t, want[i][column], row.fields[j])
				}
			}
		})
	}
}
