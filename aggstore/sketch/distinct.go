package sketch

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

// HyperLogLog holds the settings of [Distinct], which estimates the number of distinct values from
// their hashes.
type HyperLogLog struct {
	// Precision, from 10 to 18, trades memory for accuracy. A sketch takes up to 2^Precision bytes,
	// and has a standard error of 1.04 / sqrt(2^Precision). The default is 14, which gives 16 KiB
	// and 0.8%. Up to 2^Precision / 16 distinct values are counted exactly.
	Precision int
}

// Distinct estimates [aggregate.Distinct]. The result depends only on the set of values, not on
// their order. V must be plain data, as package snapshot defines it.
//
// A value and a result each cost O(1). A merge costs at most O(2^Precision).
func Distinct[V comparable](method HyperLogLog) aggregate.Function[V, int64] {
	precision := cmp.Or(method.Precision, 14)
	hash, err := hasherFor[V]()
	if precision < 10 || precision > 18 {
		err = fmt.Errorf("the Precision %d is not between 10 and 18", precision)
	}
	return define(err, column.Ops[V, *hashSet, int64]{
		Name: fmt.Sprintf("hyperloglog[%d]", precision),
		New:  func() *hashSet { return newHashSet(uint8(precision)) },
		Add: func(s *hashSet, _ eventtime.Time, v V) *hashSet {
			if h, err := hash(v); err == nil {
				s.add(h)
			} else if s.err == nil {
				s.err = err
			}
			return s
		},
		Merge:  (*hashSet).merge,
		Tidy:   (*hashSet).tidy,
		Result: (*hashSet).count,
		Codec: codec.Of[*hashSet]{
			Layout: "hashes",
			Encode: func(e *codec.Encoder, s **hashSet) { (*s).encode(e) },
			Decode: func(d *codec.Decoder, s **hashSet) { *s = decodeHashSet(d, uint8(precision)) },
		},
	})
}

// hashSet is the accumulator of Distinct. Most of its hashes are in a bulk that other sets may
// share, so that merging a few values with a large set copies only those few.
type hashSet struct {
	*bulk
	loose     []uint64 // sorted hashes that the bulk does not cover
	err       error    // of a value's MarshalBinary
	precision uint8
}

func newHashSet(precision uint8) *hashSet { return &hashSet{bulk: noHashes, precision: precision} }

func (s *hashSet) add(hash uint64) {
	if s.registers != nil && !s.shared {
		s.raise(hash, s.precision)
	} else if i, found := slices.BinarySearch(s.loose, hash); !found && !s.covers(hash, s.precision) {
		s.loose = slices.Insert(s.loose, i, hash)
		if len(s.loose) > mostLoose || s.registers == nil && len(s.list)+len(s.loose) > mostListed(s.precision) {
			s.tidy()
		}
	}
}

func (s *hashSet) tidy() { s.bulk, s.loose = s.with(s.loose, s.precision), nil }

func (s *hashSet) merge(from *hashSet) *hashSet {
	if s.err = cmp.Or(s.err, from.err); from.bulk != noHashes {
		loose := s.loose
		s.bulk, s.loose = s.union(from.bulk, s.precision), loose[:0]
		for _, hash := range loose {
			s.add(hash)
		}
	}
	for _, hash := range from.loose {
		s.add(hash)
	}
	return s
}

func (s *hashSet) count() (int64, error) {
	if s.registers == nil {
		return int64(len(s.list) + len(s.loose)), s.err
	}
	return max(s.totalsWith(s.loose, s.precision).estimate(len(s.registers)), int64(mostListed(s.precision))+1), s.err
}

// denseHeader returns the header of stored registers, which use the binary format of
// axiomhq/hyperloglog: its version, the precision, no bias, not sparse, and the number of
// registers.
func denseHeader(precision uint8) []byte {
	return binary.BigEndian.AppendUint32([]byte{2, precision, 0, 0}, 1<<precision)
}

func (s *hashSet) encode(e *codec.Encoder) {
	e.Fail(s.err)
	all := s.with(s.loose, s.precision)
	if e.Bool(all.registers != nil); all.registers != nil {
		e.Bytes(append(denseHeader(s.precision), all.registers...))
		return
	}
	e.Len(len(all.list))
	for _, hash := range all.list {
		e.Uint(hash)
	}
}

func decodeHashSet(d *codec.Decoder, precision uint8) *hashSet {
	s := newHashSet(precision)
	if !d.Bool() {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			s.add(d.Uint())
		}
		return s
	}
	data := d.Bytes()
	registers, ok := bytes.CutPrefix(data, denseHeader(precision))
	if d.Check(ok && new(hyperloglog.Sketch).UnmarshalBinary(data) == nil, "a HyperLogLog's registers are damaged") {
		s.bulk = highest(registers, registers)
	}
	return s
}
