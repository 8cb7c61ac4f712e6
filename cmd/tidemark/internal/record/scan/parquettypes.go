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

// isInterval looks in the file's own schema, since the type has no logical type that the library would keep.
func isInterval(file *parquet.File, column parquet.LeafColumn) bool {
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	converted := leaves[column.ColumnIndex].ConvertedType
	return converted.Valid && converted.V == deprecated.Interval
}

// newLeaf returns a column that knows how to give its values.
func newLeaf(column parquet.LeafColumn) *leaf {
	l, physical := &leaf{index: column.ColumnIndex, kind: Number}, column.Node.Type().Kind()
	var logical format.LogicalTypeValue
	if t := column.Node.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	whole := parquet.Value.Int64
	if physical == parquet.Int32 {
		whole = func(v parquet.Value) int64 { return int64(v.Int32()) }
	}
	switch t := logical.(type) {
	case *format.TimestampType:
		unit := t.Unit.Value.Duration()
		l.asTime(t.IsAdjustedToUTC, func(v parquet.Value) time.Time { return timeOf(v.Int64(), unit) })
		limit := math.MaxInt64 / int64(unit)
		l.native = func(v *parquet.Value) uint64 {
			if count := v.Int64(); -limit <= count && count <= limit {
				return uint64(count * int64(unit))
			}
			return math.MaxInt64 // which is out of range
		}
	case *format.DateType:
		l.asTime(false, func(v parquet.Value) time.Time { return time.Unix(whole(v)*secondsInDay, 0) })
		l.write = func(dst []byte, v parquet.Value) []byte {
			return time.Unix(whole(v)*secondsInDay, 0).UTC().AppendFormat(dst, time.DateOnly)
		}
	case *format.TimeType:
		l.kind, l.write = Literal, func(dst []byte, v parquet.Value) []byte {
			return timeOf(whole(v), t.Unit.Value.Duration()).UTC().AppendFormat(dst, "15:04:05.999999999")
		}
	case *format.DecimalType:
		l.write = func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, whole, int(t.Scale)) }
	case *format.Float16Type:
		l.nativeKind, l.native = Float, func(v *parquet.Value) uint64 {
			return math.Float64bits(float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()))
		}
		l.write = func(dst []byte, v parquet.Value) []byte { return AppendFloat(dst, math.Float64frombits(l.native(&v))) }
	case *format.UUIDType:
		l.kind, l.write = Literal, func(dst []byte, v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *format.IntType:
		switch {
		case t.IsSigned:
			l.asPhysical(physical, -1)
		case physical == parquet.Int32:
			l.asPhysical(physical, math.MaxUint32)
		default:
			l.write = func(dst []byte, v parquet.Value) []byte { return strconv.AppendUint(dst, v.Uint64(), 10) }
		}
	default:
		l.asPhysical(physical, -1)
	}
	return l
}

const secondsInDay = 24 * 3600

// asPhysical takes the bits that count of an integer of 32, once it is widened with its sign.
func (l *leaf) asPhysical(physical parquet.Kind, mask32 int64) {
	switch physical {
	case parquet.Boolean:
		l.kind, l.write = Literal, func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) }
	case parquet.Int32, parquet.Int64:
		l.nativeKind, l.native = Int, func(v *parquet.Value) uint64 { return uint64(v.Int64()) }
		if physical == parquet.Int32 {
			l.native = func(v *parquet.Value) uint64 { return uint64(int64(v.Int32()) & mask32) }
		}
		l.write = func(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, int64(l.native(&v)), 10) }
	case parquet.Float: // by its shortest text, so that 0.1 stays 0.1
		l.write = func(dst []byte, v parquet.Value) []byte {
			return strconv.AppendFloat(dst, float64(v.Float()), 'f', -1, 32)
		}
	case parquet.Double:
		l.nativeKind, l.native = Float, func(v *parquet.Value) uint64 { return math.Float64bits(v.Double()) }
		l.write = func(dst []byte, v parquet.Value) []byte { return AppendFloat(dst, v.Double()) }
	case parquet.Int96: // the timestamp of Impala and Spark: nanoseconds, and a Julian day
		const epochDay = 2_440_588
		l.asTime(true, func(v parquet.Value) time.Time {
			b := v.ByteArray()
			return time.Unix((int64(binary.LittleEndian.Uint32(b[8:]))-epochDay)*secondsInDay, int64(binary.LittleEndian.Uint64(b)))
		})
	default:
		l.kind, l.write = String, func(dst []byte, v parquet.Value) []byte { return append(dst, v.ByteArray()...) }
	}
}

func timeOf(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit))
}

func (l *leaf) asTime(isInstant bool, read func(parquet.Value) time.Time) {
	kind, layout := Wall, localLayout
	if isInstant {
		kind, layout = Instant, time.RFC3339Nano
	}
	l.nativeKind, l.kind = kind, Literal
	l.native = func(v *parquet.Value) uint64 { return uint64(eventtime.FromTime(read(*v))) }
	l.write = func(dst []byte, v parquet.Value) []byte { return read(v).UTC().AppendFormat(dst, layout) }
}

func appendDecimal(dst []byte, v parquet.Value, whole func(parquet.Value) int64, scale int) []byte {
	var digits string
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits = strconv.FormatInt(whole(v), 10)
	} else {
		b := v.ByteArray()
		n := new(big.Int).SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 { // two's complement
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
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
	if math.Abs(f) >= 1<<53 { // its digits would pass for an exact integer's
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
