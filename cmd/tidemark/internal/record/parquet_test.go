package record_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// storedType is a type of Parquet, with its value for a number and the text that the value must be read as.
type storedType struct {
	node     parquet.Node
	value    func(n int) (parquet.Value, string)
	isNumber bool
}

var storedTypes = []storedType{
	{parquet.Int(64), func(n int) (parquet.Value, string) {
		return parquet.Int64Value(int64(n) << 33), fmt.Sprint(int64(n) << 33)
	}, true},
	{parquet.Int(32), func(n int) (parquet.Value, string) { return parquet.Int32Value(int32(n)), fmt.Sprint(n) }, true},
	{parquet.Uint(32), func(n int) (parquet.Value, string) { return parquet.Int32Value(int32(n)), fmt.Sprint(uint32(n)) }, true},
	{parquet.Uint(64), func(n int) (parquet.Value, string) { return parquet.Int64Value(int64(n)), fmt.Sprint(uint64(n)) }, true},
	{parquet.Leaf(parquet.DoubleType), func(n int) (parquet.Value, string) {
		return parquet.DoubleValue(float64(n) / 4), fmt.Sprint(float64(n) / 4)
	}, true},
	{parquet.Leaf(parquet.FloatType), func(n int) (parquet.Value, string) {
		return parquet.FloatValue(float32(n) / 10), fmt.Sprint(float64(n) / 10)
	}, true},
	{parquet.Decimal(2, 9, parquet.Int32Type), func(n int) (parquet.Value, string) {
		return parquet.Int32Value(int32(n)), fmt.Sprintf("%.2f", float64(n)/100)
	}, true},
	{parquet.Leaf(parquet.BooleanType), func(n int) (parquet.Value, string) { return parquet.BooleanValue(n%3 == 0), fmt.Sprint(n%3 == 0) }, false},
	{parquet.String(), func(n int) (parquet.Value, string) {
		text := strings.Repeat(fmt.Sprint("é", n)[2*(n&1):], n&7)
		return parquet.ByteArrayValue([]byte(text)), text
	}, false},
	{parquet.Leaf(parquet.FixedLenByteArrayType(6)), func(n int) (parquet.Value, string) {
		return parquet.FixedLenByteArrayValue(fmt.Appendf(nil, "%06d", n)), fmt.Sprintf("%06d", n)
	}, false},
	{parquet.UUID(), func(n int) (parquet.Value, string) {
		return parquet.FixedLenByteArrayValue(append(make([]byte, 15), byte(n))), fmt.Sprintf("00000000-0000-0000-0000-%012x", byte(n))
	}, false},
	{parquet.Date(), func(n int) (parquet.Value, string) {
		return parquet.Int32Value(int32(n)), time.Unix(int64(n)*24*3600, 0).UTC().Format(time.DateOnly)
	}, false},
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// writeTable stores the columns t, u and v, with sizes and a codec drawn at random. A zero Value is null.
func writeTable(t *testing.T, random *rand.Rand, columns parquet.Group, rows [][3]parquet.Value) string {
	var file bytes.Buffer
	schema := parquet.NewSchema("table", columns)
	out := parquet.NewWriter(&file, schema,
		parquet.Compression(oneOf[compress.Codec](random, &parquet.Uncompressed, &parquet.Snappy, &parquet.Zstd, &parquet.Gzip, &parquet.Lz4Raw)),
		parquet.DataPageVersion(1+random.IntN(2)), parquet.PageBufferSize(oneOf(random, 100, 3000, 1<<18)),
		parquet.MaxRowsPerRowGroup(oneOf[int64](random, 257, 1000, 1<<20)), parquet.DictionaryMaxBytes(oneOf[int64](random, 0, 0, 300)))
	for _, values := range rows {
		for i, value := range values {
			level := 0
			if schema.Fields()[i].Optional() && !value.IsNull() {
				level = 1
			}
			values[i] = value.Level(0, level, i)
		}
		_, err := out.WriteRows([]parquet.Row{values[:]})
		require.NoError(t, err)
	}
	require.NoError(t, out.Close())
	return file.String()
}

func drawEncoding(random *rand.Rand, node parquet.Node) parquet.Node {
	other := map[parquet.Kind]encoding.Encoding{
		parquet.Boolean: &parquet.RLE, parquet.Int32: &parquet.DeltaBinaryPacked, parquet.Int64: &parquet.DeltaBinaryPacked,
		parquet.Float: &parquet.ByteStreamSplit, parquet.Double: &parquet.ByteStreamSplit,
		parquet.ByteArray: &parquet.DeltaLengthByteArray, parquet.FixedLenByteArray: &parquet.DeltaByteArray,
	}[node.Type().Kind()]
	return parquet.Encoded(node, oneOf[encoding.Encoding](random, other, &parquet.Plain, &parquet.RLEDictionary))
}

func TestParquetGivesItsValuesHoweverTheyAreStored(t *testing.T) {
	for seed := range uint64(20 * len(storedTypes)) {
		random, stored := rand.New(rand.NewPCG(seed, 2)), storedTypes[int(seed)%len(storedTypes)]
		nullShare, distinct := oneOf(random, 0, 0, 0.01, 0.5, 1), oneOf(random, 3, 9000)
		node := drawEncoding(random, stored.node)
		if nullShare > 0 || random.IntN(2) == 0 {
			node = parquet.Optional(node)
		}
		// The same table as JSON Lines says what the rows are.
		var lines strings.Builder
		rows := make([][3]parquet.Value, random.IntN(1500)+1)
		for i := range rows {
			value, text := stored.value(random.IntN(distinct) - distinct/2)
			if random.Float64() < nullShare {
				value, text = parquet.Value{}, "null"
			} else if !stored.isNumber {
				text = fmt.Sprintf("%q", text)
			}
			at, kept := opening.UnixMilli()+int64(i), random.IntN(3)
			rows[i] = [3]parquet.Value{parquet.Int64Value(at), parquet.Int32Value(int32(kept)), value}
			fmt.Fprintf(&lines, `{"t":%d,"u":%d,"v":%s}`+"\n", at, kept, text)
		}
		file := writeTable(t, random, parquet.Group{
			"t": drawEncoding(random, parquet.Timestamp(parquet.Millisecond)), "u": drawEncoding(random, parquet.Int(32)), "v": node,
		}, rows)
		o := record.Options{Time: "t", Keys: []string{"v"}, Columns: []cell.Column{{Name: "v", Type: cell.Written}}, KeepRaw: random.IntN(5) == 0}
		if stored.isNumber {
			o.Columns[0].Type = cell.Number
		}
		o.Where = oneOf(random, nil, []string{"u > 0"}, []string{"u != 1 || v == nil"})
		want, got := readFile(t, lines.String(), o), readFile(t, file, o)
		require.NoError(t, got.err, "seed %d", seed)
		require.Len(t, got.rows, len(rows), "seed %d", seed)
		require.Equal(t, want.rows, got.rows, "seed %d", seed)
	}
}

// A test of one column is run once for each entry of a dictionary, which must hide no bad cell and no doubt.
func TestAFilterGivesTheSameWithADictionaryAsWithout(t *testing.T) {
	conditions := []string{
		"v > 2", "(v ?? 9) > 2", "v == nil", `v == "7"`, "v in [1, 7] || u == 0", "u == 1 && !(v < 3 && v > 0)", "v > u",
		`v matches "^[0-9]$"`, "v", "7 % v == 0", "(v > 2 ? u : 0) == 1", "x > 2",
	}
	for seed := range uint64(10 * len(conditions)) {
		random := rand.New(rand.NewPCG(seed, 3))
		usual, rare := []string{"0", "1", "2", "7", "", "NA"}, oneOf(random, []string{"8"}, []string{"bad"}, []string{"1,500", "2,5", "2,5"})
		rows := make([][3]parquet.Value, 1200)
		for i := range rows {
			rows[i] = [3]parquet.Value{parquet.Int64Value(opening.Unix()), parquet.Int32Value(random.Int32N(2))}
			texts := usual
			if random.IntN(100) == 0 { // so that some blocks have none
				texts = rare
			}
			if random.IntN(9) > 0 {
				rows[i][2] = parquet.ByteArrayValue([]byte(oneOf(random, texts...)))
			}
		}
		o := record.Options{Time: "t", Keys: []string{"v"}, Lets: []string{"x=v * u"}, Where: []string{conditions[int(seed)%len(conditions)]}, NullBad: random.IntN(2) == 0}
		read := func(stored encoding.Encoding) (got reading, blanked int64) {
			r := open(t, strings.NewReader(writeTable(t, random, parquet.Group{
				"t": parquet.Int(64), "u": parquet.Encoded(parquet.Int(32), stored), "v": parquet.Optional(parquet.Encoded(parquet.String(), stored)),
			}, rows)), o)
			for b := range r.Batches() {
				got.add(b)
				for i, filtered := range b.Filtered {
					got.rows[len(got.rows)-b.Len()+i] += fmt.Sprint(" ", filtered)
				}
				blanked = b.Blanked
			}
			require.NoError(t, r.Err(), "seed %d", seed)
			slices.Sort(got.warnings)
			return got, blanked
		}
		want, wantBlanked := read(&parquet.Plain)
		got, gotBlanked := read(&parquet.RLEDictionary)
		require.Equal(t, want, got, "seed %d", seed)
		require.Equal(t, wantBlanked, gotBlanked, "seed %d", seed)
	}
}
