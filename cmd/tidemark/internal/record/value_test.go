package record_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// column reads cells, which are parted by "~", as one column of a file, or of JSON if separator is empty.
func column(t *testing.T, separator, cells string, typ cell.Type, o record.Options) (values string, warnings []string) {
	t.Helper()
	var text strings.Builder
	if separator != "" {
		text.WriteString("t" + separator + "v\n")
	}
	for cell := range strings.SplitSeq(cells, "~") {
		if separator == "" {
			text.WriteString(`{"t":1714564800,"v":` + cell + "}\n")
		} else {
			text.WriteString("1714564800" + separator + `"` + cell + "\"\n")
		}
	}
	o.Time, o.Columns = "t", []cell.Column{{Name: "v", Type: typ}}
	got := read(t, text.String(), o)
	require.NoError(t, got.err)
	for i, row := range got.rows {
		var ok bool
		if got.rows[i], ok = strings.CutPrefix(row, "2024-05-01T12:00:00Z  "); !ok {
			got.rows[i] = "bad"
		}
	}
	return strings.Join(got.rows, " "), got.warnings
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		separator, cells string
		typ              cell.Type
		options          record.Options
		want             string
	}{
		{",", "9007199254740993~-9223372036854775808~7.0~1e3~+5~007~-0.0", cell.Number, record.Options{}, "9007199254740993 -9223372036854775808 7 1000 5 7 0"},
		{",", "~NA~null~n/a~-~NaN~-inf", cell.Number, record.Options{}, "null null null null null NaNf -Inff"},
		{",", "-999~NA~~1", cell.Number, record.Options{Null: []string{"-999"}}, "null bad null 1"},
		{",", "1.234~1,234", cell.Number, record.Options{}, "1.234f 1234"},
		{",", "1,234~5~2.5", cell.Number, record.Options{}, "1234 5 2.5f"},
		{",", "1,234~x~2,5", cell.Number, record.Options{}, "1.234f bad 2.5f"},
		{",", "1,234~1,234,567", cell.Number, record.Options{}, "1234 1234567"},
		{";", "1.234~2,5", cell.Number, record.Options{}, "1234 2.5f"},
		{";", "1.234~0.125", cell.Number, record.Options{}, "1.234f 0.125f"},
		{";", "1.234~1 234~2.5", cell.Number, record.Options{Decimal: "comma"}, "1234 1234 bad"},
		{",", "1,234", cell.Number, record.Options{Decimal: "point"}, "1234"},
		{"\t", "1.234~2.5", cell.Number, record.Options{}, "1.234f 2.5f"},
		{",", "true~FALSE", cell.Number, record.Options{}, "1 0"},
		{"", `1.234~"1.234"~null~""~"NA"~NaN~[1]`, cell.Number, record.Options{}, "1.234f 1.234f null null null NaNf bad"},
		{"", `1.234~"1.234"`, cell.Number, record.Options{Decimal: "comma"}, "1.234f 1234"},

		{",", "3~3.0~3.5~9223372036854775808~18446744073709551616~NaN", cell.Integer, record.Options{}, "3 3 bad 9223372036854775808 bad bad"},

		{",", "7~7.50~-1e-3~007~+1~12e3~1.~NaN~-", cell.Any, record.Options{}, `7 7.5f -0.001f "007" "+1" "12e3" "1." "NaN" "-"`},
		{",", "1,2~1,234.5~10.100.100.100~1.2.3", cell.Any, record.Options{}, `"1,2" 1234.5f "10.100.100.100" "1.2.3"`},
		{",", "18446744073709551615~10000000000000000000~0.1234567890123456789", cell.Any, record.Options{}, `"18446744073709551615" "10000000000000000000" "0.1234567890123456789"`},
		{",", "NA~~x", cell.Any, record.Options{}, `null null "x"`},
		{",", "NA~~x", cell.Any, record.Options{Null: []string{""}}, `"NA" null "x"`},
		{";", "1.200~x~−2,5~1\u00a0234,5~2.5~1 234", cell.Any, record.Options{}, `1200 "x" -2.5f 1234.5f "2.5" "1 234"`},
		{";", "1.200~7~1?2", cell.Any, record.Options{}, `"1.200" 7 "1?2"`},
		{"", `"NA"~"12"~12.0~true~null`, cell.Any, record.Options{}, `"NA" "12" 12 "true" null`},
	} {
		got, _ := column(t, c.separator, c.cells, c.typ, c.options)
		assert.Equal(t, c.want, got, "%q in %q", c.cells, c.separator)
	}
}

func TestOneColumnOfNumbersSettlesAnother(t *testing.T) {
	o := record.Options{Time: "t", Columns: []cell.Column{{Name: "a"}, {Name: "a", Type: cell.Integer}, {Name: "b", Type: cell.Number}}}
	for _, text := range []string{
		"t;a;b\n1714564800;1.200;2,5\n", "t;a;b\n1714564800;1.200;2\n1714564800;1;2,5\n", "t,a,b\n1714564800,\"1,200\",2.5\n",
	} {
		got := read(t, text, o)
		require.NoError(t, got.err)
		assert.Contains(t, got.rows[0], " 1200 1200 2")
	}
}

func TestPresumptionsAreToldOnce(t *testing.T) {
	_, warnings := column(t, ",", "NA~NA", cell.Any, record.Options{})
	assert.Equal(t, []string{`in:2: column "v": "NA": this is read as a missing value; to keep it as text, give --null ''`}, warnings)
}

func TestCellsHoldWhatTheyWereGiven(t *testing.T) {
	assert.Equal(t, int64(-3), cell.OfInt(-3).Int())
	assert.InDelta(t, -3, cell.OfInt(-3).Float(), 0)
	assert.InDelta(t, 2.5, cell.OfFloat(2.5).Float(), 0)
	assert.Equal(t, "x", cell.OfText("x").Text())
}
