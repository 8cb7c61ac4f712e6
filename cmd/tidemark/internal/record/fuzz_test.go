package record_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// FuzzReader checks that no input gives a panic or a message that is unsafe to
// print, and that how the bytes arrive changes no row.
func FuzzReader(f *testing.F) {
	for _, text := range []string{
		"t,k,v\n" + strings.Repeat("1714564800,\"a\",1.5\n1714564801, 007 ,\n", 3), cleanCSV, cleanJSON, "[" + object1 + ",\n" + object2 + "]", "sep=;\nTitle\nT;k;v\r\n1.2.24;\"a\r\nb\";1.234\r\n13.2.24;\xe9;1,5\nv;t;k\n",
		"t\tk\tv\n1714564800\ta\t1.234\n1714564800.5\t\t2,5\n", "\xff\xfet\x00,\x00k\x00,\x00v\x00\n\x00", "// x\n{\"T\":\"1/2/2024\",\"k\":[],\"v\":\"1,234\"}\n{\"t\":",
	} {
		f.Add(text)
		f.Add(strings.Repeat(text, 3))
	}
	f.Fuzz(checkReader)
}

// FuzzFormats checks the same of logs and of nested JSON.
func FuzzFormats(f *testing.F) {
	names := slices.Sorted(maps.Keys(textFormats))
	for i, name := range names {
		f.Add(uint8(i), textFormats[name].write(0, 3))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		checkReading(t, text, textFormats[names[int(which)%len(names)]].options)
	})
}

// FuzzDecoder checks that a message with an error teaches nothing, and that the state holds all that was learned.
func FuzzDecoder(f *testing.F) {
	f.Add(object1, object2)
	f.Add(`{"T":1714564800000,"v":"x"}`, `{"t":"13/02/2024","k":[1],"v":"1,5"}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		d, successor := newDecoder(t, tkv()), newDecoder(t, tkv())
		if _, err := d.Decode(0, []partition.Message{{Value: []byte(first)}}); err == nil {
			require.NoError(t, successor.Restore(d.State()))
		}
		require.Equal(t, decode(successor, second), decode(d, second))
	})
}

func TestTheFastPathChangesNoRow(t *testing.T) {
	cells := [][]string{
		{"1714564800", "1714564800", "1714564800000", "2024-05-01 12:00:00", "2024-10-27 02:30:00", "2024-05-01T12:00:00.5+01:00", "01/02/2024", "13/02/2024", "", "t"},
		{"a", "", " a ", `"a"`, "007", "7.0", "1,5", "\xe9", "e\u0301", "NA", "k"},
		{"1", "-12", "2.5", "1.234", `"2,5"`, "", "NA", "x", `"3"`, "123456789012345678", "v"},
	}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		separator, variety := []string{",", ";"}[seed%2], 1+random.IntN(len(cells[0]))
		text := replace(header, ",", separator)
		for range 12 {
			var row []string
			for _, choices := range cells {
				row = append(row, choices[(int(seed/2)+random.IntN(variety))%len(choices)])
			}
			text += strings.Join(row, separator) + "\n"
		}
		checkReader(t, text)
	}
}

func checkReader(t *testing.T, text string) {
	checkReading(t, text, with(func(o *record.Options) { o.Columns = append(o.Columns, cell.Column{Name: "k"}) }))
}

func checkReading(t *testing.T, text string, o record.Options) {
	file, pipe := readFile(t, text, o), readPipe(t, text, o)
	messages := slices.Concat(file.warnings, pipe.warnings)
	if err := errors.Join(file.err, pipe.err); err != nil {
		messages = append(messages, strings.SplitN(err.Error(), "\n", 2)...)
	} else if !strings.Contains(strings.Join(slices.Concat(file.rows, pipe.rows), ""), "the column's other") { // a file's vote may go otherwise
		require.Equal(t, file.rows, pipe.rows)
		require.Equal(t, file.lines, pipe.lines)
	}
	require.False(t, strings.ContainsFunc(strings.Join(messages, ""), unicode.IsControl), "%q", messages)
}
