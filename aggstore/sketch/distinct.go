package sketch

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

// HyperLogLog estimates the number of different values from their hashes.
type HyperLogLog struct {
	// Precision, from 10 to 18, gives a summary up to 2^Precision bytes, and a
	// standard error of 1.04 / sqrt(2^Precision). The default of 14 makes that
	// 16 KiB and 0.8%. Up to 2^Precision / 16 different values are counted exactly.
	Precision int
}

// Distinct estimates [aggregate.Distinct]. The result depends only on the set
// of values. V must be plain data, or have MarshalBinary and UnmarshalBinary.
//
// A value costs O(1). A merge and a result cost O(2^Precision) at most.
func Distinct[V comparable](method HyperLogLog) aggregate.Function[V, int64] {
	precision := cmp.Or(method.Precision, 14)
	hash, err := hasherFor[V]()
	if precision < 10 || precision > 18 {
		err = fmt.Errorf("the Precision %d is not between 10 and 18", precision)
	}
	return define(err, column.Ops[V, *hashSet, int64]{
		Name: fmt.Sprintf("hyperloglog[%d]", precision),
		New:  func() *hashSet { return &hashSet{precision: uint8(precision)} },
		Add: func(s *hashSet, _ eventtime.Time, v V) *hashSet {
			if h, err := hash(v); err == nil {
				s.add(h)
			} else if s.err == nil {
				s.err = err
			}
			return s
		},
		Merge:  (*hashSet).merge,
		Result: (*hashSet).count,
		Codec: codec.Of[*hashSet]{
			Layout: "hashes",
			Encode: func(e *codec.Encoder, s **hashSet) { (*s).encode(e) },
			Decode: func(d *codec.Decoder, s **hashSet) { *s = decodeHashSet(d, uint8(precision)) },
		},
	})
}

// hashSet lists its hashes until registers would be about as small. The
// library's own sparse form is not used: it is heavier for a few values, and its
// bytes depend on the order in which they came.
type hashSet struct {
	few       []uint64 // sorted
	registers *hyperloglog.Sketch
	err       error // of a value's MarshalBinary
	precision uint8
}

func (s *hashSet) maxFew() int { return 1 << s.precision / 16 }

func (s *hashSet) add(hash uint64) {
	if s.registers != nil {
		s.registers.InsertHash(hash)
	} else if i, found := slices.BinarySearch(s.few, hash); !found {
		if s.few = slices.Insert(s.few, i, hash); len(s.few) > s.maxFew() {
			s.useRegisters()
		}
	}
}

func (s *hashSet) useRegisters() {
	s.registers, _ = hyperloglog.NewSketch(s.precision, false) // the precision was checked
	for _, hash := range s.few {
		s.registers.InsertHash(hash)
	}
	s.few = nil
}

func (s *hashSet) merge(from *hashSet) *hashSet {
	s.err = cmp.Or(s.err, from.err)
	for _, hash := range from.few {
		s.add(hash)
	}
	if from.registers != nil {
		if s.registers == nil {
			s.useRegisters()
		}
		s.err = cmp.Or(s.err, s.registers.Merge(from.registers))
	}
	return s
}

func (s *hashSet) count() (int64, error) {
	if s.registers == nil {
		return int64(len(s.few)), s.err
	}
	return max(int64(s.registers.Estimate()), int64(s.maxFew())+1), s.err
}

func (s *hashSet) encode(e *codec.Encoder) {
	e.Fail(s.err)
	if e.Bool(s.registers != nil); s.registers != nil {
		data, err := s.registers.MarshalBinary()
		e.Fail(err)
		e.Bytes(data)
		return
	}
	e.Len(len(s.few))
	for _, hash := range s.few {
		e.Uint(hash)
	}
}

func decodeHashSet(d *codec.Decoder, precision uint8) *hashSet {
	s := &hashSet{precision: precision}
	if !d.Bool() {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			s.add(d.Uint())
		}
		return s
	}
	// The library's header: its format, the precision, no bias, not sparse.
	data, header := d.Bytes(), []byte{2, precision, 0, 0}
	s.registers = new(hyperloglog.Sketch)
	d.Check(bytes.HasPrefix(data, header) && s.registers.UnmarshalBinary(data) == nil, "a HyperLogLog's registers are damaged")
	return s
}
