package sketch

import (
	"fmt"
	"math"
	"reflect"

	"github.com/cespare/xxhash/v2"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// hasherFor returns a hash function that, unlike maphash, is the same in every process. Snapshots
// store its results, so it must never change.
func hasherFor[V comparable]() (func(V) (uint64, error), error) {
	if isFlat(reflect.TypeFor[V]()) {
		return func(v V) (uint64, error) { return hashFlat(0, reflect.ValueOf(&v).Elem()), nil }, nil
	}
	values := codec.For[V]()
	if values.Err != nil {
		return nil, fmt.Errorf("type %v has no hash that is the same in every process, because it is not plain data; give it MarshalBinary and UnmarshalBinary methods", reflect.TypeFor[V]())
	}
	return func(v V) (uint64, error) {
		var e codec.Encoder
		values.Encode(&e, &v)
		data, err := e.Finish()
		return xxhash.Sum64(data), err
	}, nil
}

// isFlat reports whether hashFlat can read a t.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return false
			}
		}
		return true
	}
	zero := reflect.Zero(t)
	return t.Kind() == reflect.String || t.Kind() == reflect.Bool || zero.CanInt() || zero.CanUint() || zero.CanFloat()
}

// hashFlat adds v to the hash h, with no allocation.
func hashFlat(h uint64, v reflect.Value) uint64 {
	switch {
	case v.CanInt():
		return stir(h, uint64(v.Int()))
	case v.CanUint():
		return stir(h, v.Uint())
	case v.CanFloat():
		return stir(h, canonicalBits(v.Float()))
	case v.Kind() == reflect.String:
		return stir(h, xxhash.Sum64String(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			h = hashFlat(h, v.Field(i))
		}
		return h
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			h = hashFlat(h, v.Index(i))
		}
		return h
	case v.Bool():
		return stir(h, 1)
	}
	return stir(h, 0)
}

// canonicalBits returns the bits of f, with one pattern for all NaNs and one for both zeros.
func canonicalBits(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f == 0:
		return 0
	}
	return math.Float64bits(f)
}

// stir is one step of splitmix64.
func stir(h, word uint64) uint64 {
	h += (word + 1) * 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}
