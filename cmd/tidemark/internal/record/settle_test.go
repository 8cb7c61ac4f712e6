package record_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	thrift "github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
)

func TestAnOddFirstRowIsOutvotedInAFile(t *testing.T) {
	const usual = "2024-05-13T00:00:00Z a 2.5f"
	for odd, rest := range map[string]string{
		"1715558400000,a,2.5": "1715558400,a,2.5", "05/13/2024,a,2.5": "13/05/2024,a,2.5", `1715558400,a,"2,5"`: "1715558400,a,2.5", "0,a,2.5": "2024-05-13,a,2.5",
	} {
		got := readFile(t, header+odd+"\n"+strings.Repeat(rest+"\n", 2000), tkv())
		require.NoError(t, got.err, odd)
		assert.Regexp(t, "^in:2: .*the column's other", got.rows[0])
		assert.Equal(t, strings.Repeat(usual, 2000), strings.Join(got.rows[1:], ""))
	}
}

func TestOnAPipeAUnitIsNotFirmAtOnce(t *testing.T) {
	const odd, usual = "1715558400000,a,1\n", "2024-05-13T00:00:00Z a 1"
	got := readPipe(t, header+odd+strings.Repeat("1715558400,a,1\n", 200)+odd, tkv())
	require.NoError(t, got.err)
	assert.Equal(t, strings.Repeat(usual, 201), strings.Join(got.rows[:201], ""))
	assert.Contains(t, got.rows[201], "looks like epoch milliseconds")
}

func TestAMixOfFormatsStopsAFile(t *testing.T) {
	for rows, flag := range map[string]string{
		"13/02/2024,a,1\n02/13/2024,a,1\n": "--date-order", "1715558400,a,1\n1715558400000,a,1\n": "--time-format",
		"1715558400,a,1.5\n1715558400,a,\"1,5\"\n": "--decimal", "1715558400,a,1.234\n1715558400,a,\"1,5\"\n": "--decimal",
	} {
		err := readFile(t, header+strings.Repeat(rows, 3), tkv()).err
		require.ErrorIs(t, err, record.ErrAmbiguous)
		assert.ErrorContains(t, err, flag)
	}
}

func TestAFormatIsSettledWhereverItIsFirstNeeded(t *testing.T) {
	text := "t;k;v\n" + strings.Repeat("1715558400;a;7\n", 700) + strings.Repeat("1715558400;a;1.200\n", 100_000) + "1715558400;a;0,5\n"
	for _, stored := range []string{text, compressed(t, "gzip", text)} {
		got := readFile(t, stored, tkv())
		require.NoError(t, got.err)
		require.Len(t, got.rows, 100_701)
		assert.Equal(t, []string{"2024-05-13T00:00:00Z a 7", "2024-05-13T00:00:00Z a 1200"}, got.rows[699:701])
	}
}

// halfType is Float16, which the library reads but has no name for.
type halfType struct{ parquet.Type }

func (halfType) LogicalType() *thrift.LogicalType {
	return &thrift.LogicalType{Value: new(thrift.Float16Type)}
}

func TestParquetsRareTypes(t *testing.T) {
	var file bytes.Buffer
	w := parquet.NewWriter(&file, parquet.NewSchema("", parquet.Group{"k": parquet.IntervalNode(), "t": parquet.Int(64), "v": parquet.Leaf(halfType{parquet.FixedLenByteArrayType(2)})}))
	const oneAndAHalf = "\x00\x3e"
	_, err := w.WriteRows([]parquet.Row{{
		parquet.FixedLenByteArrayValue(make([]byte, 12)).Level(0, 0, 0), parquet.Int64Value(1715558400).Level(0, 0, 1),
		parquet.FixedLenByteArrayValue([]byte(oneAndAHalf)).Level(0, 0, 2),
	}})
	require.NoError(t, err)
	require.NoError(t, w.Close())
	assert.ErrorContains(t, readFile(t, file.String(), tkv()).err, `"k" can be read: it is an INTERVAL`)
	assert.Equal(t, []string{"2024-05-13T00:00:00Z  1.5f"}, readFile(t, file.String(), with(func(o *record.Options) { o.Keys = nil })).rows)
}
