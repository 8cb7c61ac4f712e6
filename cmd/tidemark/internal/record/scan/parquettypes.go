package scan

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/tidemark/tidemark/eventtime"
)

const localLayout = "2006-01-02T15:04:05.999999999"

// isInterval reports whether a column is an INTERVAL. It reads the file's raw schema, because the
// library drops that type.
func isInterval(file *parquet.File, column parquet.LeafColumn) bool {
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	converted := leaves[column.ColumnIndex].ConvertedType
	return converted.Valid && converted.V == deprecated.Interval
}

// valueType says how the bytes of a column's values become fields.
type valueType struct {
	// write appends the text of a value. A String needs none.
	kind  Kind
	write func(dst, value []byte) []byte
	// nativeKind is Absent if the values are available only as text. Otherwise their Bits come from
	// words or, if that is zero, from native.
	nativeKind Kind
	words      scaling
	native     func(value []byte) uint64
}

func typeOf(column parquet.Type) valueType {
	var logical format.LogicalTypeValue
	if t := column.LogicalType(); t != nil {
		logical = t.Value
	}
	switch t := logical.(type) {
	case *format.TimestampType:
		unit := t.Unit.Value.Duration()
		stamp := timeType(t.IsAdjustedToUTC, func(v []byte) time.Time { return timeOf(signed(v), unit) })
		stamp.words = scaling{int64(unit), -math.MaxInt64 / int64(unit), math.MaxInt64 / int64(unit)}
		return stamp
	case *format.DateType:
		midnight := func(v []byte) time.Time { return time.Unix(signed(v)*secondsInDay, 0) }
		date := timeType(false, midnight)
		date.write = func(dst, v []byte) []byte { return midnight(v).UTC().AppendFormat(dst, time.DateOnly) }
		return date
	case *format.TimeType:
		return valueType{kind: Literal, write: func(dst, v []byte) []byte {
			return timeOf(signed(v), t.Unit.Value.Duration()).UTC().AppendFormat(dst, "15:04:05.999999999")
		}}
	case *format.DecimalType:
		return valueType{kind: Number, write: func(dst, v []byte) []byte { return appendDecimal(dst, v, column.Kind(), int(t.Scale)) }}
	case *format.Float16Type:
		return floatType(func(v []byte) float64 { return float64(float16.Frombits(binary.LittleEndian.Uint16(v)).Float32()) })
	case *format.UUIDType:
		return valueType{kind: Literal, write: func(dst, v []byte) []byte {
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
		}}
	case *format.IntType:
		if !t.IsSigned && column.Kind() == parquet.Int32 {
			return intType(func(v []byte) int64 { return int64(binary.NativeEndian.Uint32(v)) })
		} else if !t.IsSigned {
			return valueType{kind: Number, write: func(dst, v []byte) []byte { return strconv.AppendUint(dst, uint64(signed(v)), 10) }}
		}
	}
	return physicalType(column.Kind())
}

const secondsInDay = 24 * 3600

func physicalType(physical parquet.Kind) (t valueType) {
	switch physical {
	case parquet.Boolean:
		return valueType{kind: Literal, write: func(dst, v []byte) []byte { return strconv.AppendBool(dst, v[0] != 0) }}
	case parquet.Int32:
		return intType(signed)
	case parquet.Int64:
		t = intType(signed)
	case parquet.Float: // go through the shortest text, so that 0.1 stays 0.1
		return valueType{kind: Number, write: func(dst, v []byte) []byte {
			return strconv.AppendFloat(dst, float64(math.Float32frombits(binary.NativeEndian.Uint32(v))), 'f', -1, 32)
		}}
	case parquet.Double:
		t = floatType(func(v []byte) float64 { return math.Float64frombits(binary.NativeEndian.Uint64(v)) })
	case parquet.Int96: // the timestamp of Impala and Spark: nanoseconds, and a Julian day
		const epochDay = 2_440_588
		return timeType(true, func(v []byte) time.Time {
			return time.Unix((int64(binary.LittleEndian.Uint32(v[8:]))-epochDay)*secondsInDay, int64(binary.LittleEndian.Uint64(v)))
		})
	default:
		return valueType{kind: String}
	}
	t.words = unscaled
	return t
}

// signed reads an integer of 32 or 64 bits.
func signed(v []byte) int64 {
	if len(v) == 4 {
		return int64(int32(binary.NativeEndian.Uint32(v)))
	}
	return int64(binary.NativeEndian.Uint64(v))
}

func intType(read func([]byte) int64) valueType {
	return valueType{
		kind: Number, write: func(dst, v []byte) []byte { return strconv.AppendInt(dst, read(v), 10) },
		nativeKind: Int, native: func(v []byte) uint64 { return uint64(read(v)) },
	}
}

func floatType(read func([]byte) float64) valueType {
	return valueType{
		kind: Number, write: func(dst, v []byte) []byte { return AppendFloat(dst, read(v)) },
		nativeKind: Float, native: func(v []byte) uint64 { return math.Float64bits(read(v)) },
	}
}

func timeType(isInstant bool, read func([]byte) time.Time) valueType {
	kind, layout := Wall, localLayout
	if isInstant {
		kind, layout = Instant, time.RFC3339Nano
	}
	return valueType{
		kind: Literal, write: func(dst, v []byte) []byte { return read(v).UTC().AppendFormat(dst, layout) },
		nativeKind: kind, native: func(v []byte) uint64 { return uint64(eventtime.FromTime(read(v))) },
	}
}

func timeOf(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit))
}

func appendDecimal(dst, v []byte, physical parquet.Kind, scale int) []byte {
	var digits string
	if physical == parquet.Int32 || physical == parquet.Int64 {
		digits = strconv.FormatInt(signed(v), 10)
	} else {
		n := new(big.Int).SetBytes(v)
		if len(v) > 0 && v[0] >= 0x80 { // two's complement
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
		}
		digits = n.String()
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if negative {
		dst = append(dst, '-')
	}
	const largestScale = 1000
	if scale <= 0 || scale > largestScale {
		return append(dst, digits...)
	}
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	return append(append(append(dst, digits[:len(digits)-scale]...), '.'), digits[len(digits)-scale:]...)
}

// AppendFloat appends the text of a Number field that reads back as f.
func AppendFloat(dst []byte, f float64) []byte {
	if math.Abs(f) >= 1<<53 { // without an exponent it would be read as an exact integer
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
