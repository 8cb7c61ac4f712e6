package record_test

import (
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/record"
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
	o := with(func(o *record.Options) { o.Columns = append(o.Columns, record.Column{Name: "k"}) })
	f.Fuzz(func(t *testing.T, text string) {
		file, pipe := readFile(t, text, o), readPipe(t, text, o)
		messages := append(file.warnings, pipe.warnings...)
		if err := errors.Join(file.err, pipe.err); err != nil {
			messages = append(messages, strings.SplitN(err.Error(), "\n", 2)...)
		} else {
			require.Equal(t, file.rows, pipe.rows)
			require.Equal(t, file.lines, pipe.lines)
		}
		require.False(t, strings.ContainsFunc(strings.Join(messages, ""), unicode.IsControl), "%q", messages)
	})
}
