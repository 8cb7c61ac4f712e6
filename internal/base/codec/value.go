package codec

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidemark/tidemark/snapshot"
)

// Of writes and reads values of one type. Every value takes at least one byte.
type Of[T any] struct {
	// Layout describes the encoding, for example "{int64 string}". It names no types or fields, so a snapshot
	// stays readable after a rename, and is refused after a change of structure.
	Layout string
	Encode func(*Encoder, *T)
	Decode func(*Decoder, *T)
	// Err is set if T cannot be stored. Encode and Decode then fail with it.
	Err error
}

// EncodeEach is Encode for each of some values. For the usual keys and values it needs no reflection.
func (c Of[T]) EncodeEach(e *Encoder, values []T) {
	switch plain := any(values).(type) {
	case []string:
		for _, s := range plain {
			e.String(s)
		}
	case []int64:
		for _, n := range plain {
			e.Int(n)
		}
	case []float64:
		for _, f := range plain {
			e.Float(f)
		}
	default:
		for i := range values {
			c.Encode(e, &values[i])
		}
	}
}

// For returns the codec of plain data: booleans, numbers, strings, types with
// MarshalBinary and UnmarshalBinary, and arrays, slices, maps and structs of
// these. For any other type it returns one that fails with snapshot.ErrNoCodec.
func For[T any]() Of[T] {
	c, err := compile(reflect.TypeFor[T](), nil)
	if err != nil {
		err = fmt.Errorf("%w for %v: %w", snapshot.ErrNoCodec, reflect.TypeFor[T](), err)
		return Of[T]{noLayout, func(e *Encoder, _ *T) { e.Fail(err) }, func(d *Decoder, _ *T) { d.Fail(err) }, err}
	}
	return Of[T]{
		c.layout,
		func(e *Encoder, v *T) { c.encode(e, reflect.ValueOf(v).Elem()) },
		func(d *Decoder, v *T) { c.decode(d, reflect.ValueOf(v).Elem()) },
		nil,
	}
}

// FromFuncs returns a codec that calls a user's marshal and unmarshal functions.
func FromFuncs[T any](marshal func(T) ([]byte, error), unmarshal func([]byte) (T, error)) Of[T] {
	return Of[T]{
		"bytes",
		func(e *Encoder, v *T) {
			data, err := marshal(*v)
			e.Fail(err)
			e.Bytes(data)
		},
		func(d *Decoder, v *T) {
			d.unmarshal(func(data []byte) (err error) {
				*v, err = unmarshal(data)
				return err
			})
		},
		nil,
	}
}

func (d *Decoder) unmarshal(use func([]byte) error) {
	if data := d.Bytes(); d.OK() {
		if err := use(slices.Clone(data)); err != nil {
			d.Fail(fmt.Errorf("%w: %w", snapshot.ErrCorrupt, err))
		}
	}
}

// reflected is a codec of addressable values.
type reflected struct {
	layout string
	encode func(*Encoder, reflect.Value)
	decode func(*Decoder, reflect.Value)
}

type binaryCoded interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// marshalsItself reports whether to use t's MarshalBinary and UnmarshalBinary. It is false for a struct that may
// only have inherited them, say from an embedded time.Time, since they would lose its other fields.
func marshalsItself(t reflect.Type) bool {
	coded := func(t reflect.Type) bool {
		want := reflect.TypeFor[binaryCoded]()
		return t.Implements(want) || reflect.PointerTo(t).Implements(want)
	}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.Anonymous && coded(field.Type) {
				return false
			}
		}
	}
	return t.Kind() != reflect.Pointer && t.Kind() != reflect.Interface && coded(t)
}

func compile(t reflect.Type, within []reflect.Type) (reflected, error) {
	if marshalsItself(t) {
		return reflected{"bytes", encodeMarshaler, decodeMarshaler}, nil
	}
	if slices.Contains(within, t) {
		return reflected{}, fmt.Errorf("%v contains itself", t)
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Struct:
		return compileStruct(t, within)
	case reflect.Array, reflect.Slice:
		return compileList(t, within)
	case reflect.Map:
		return compileMap(t, within)
	}
	if c, ok := scalar(t); ok {
		return c, nil
	}
	return reflected{}, fmt.Errorf("%v is not plain data; add a codec, or MarshalBinary and UnmarshalBinary", t)
}

func encodeMarshaler(e *Encoder, v reflect.Value) {
	data, err := v.Addr().Interface().(binaryCoded).MarshalBinary()
	e.Fail(err)
	e.Bytes(data)
}

func decodeMarshaler(d *Decoder, v reflect.Value) {
	d.unmarshal(v.Addr().Interface().(binaryCoded).UnmarshalBinary)
}

func scalar(t reflect.Type) (reflected, bool) {
	const tooBig = "a number does not fit its type"
	c := reflected{layout: t.Kind().String()}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		c.encode = func(e *Encoder, v reflect.Value) { e.Bool(v.Bool()) }
		c.decode = func(d *Decoder, v reflect.Value) { v.SetBool(d.Bool()) }
	case t.Kind() == reflect.String:
		c.encode = func(e *Encoder, v reflect.Value) { e.String(v.String()) }
		c.decode = func(d *Decoder, v reflect.Value) { v.SetString(d.String()) }
	case zero.CanInt():
		c.encode = func(e *Encoder, v reflect.Value) { e.Int(v.Int()) }
		c.decode = func(d *Decoder, v reflect.Value) {
			if n := d.Int(); d.Check(!v.OverflowInt(n), tooBig) {
				v.SetInt(n)
			}
		}
	case zero.CanUint():
		c.encode = func(e *Encoder, v reflect.Value) { e.Uint(v.Uint()) }
		c.decode = func(d *Decoder, v reflect.Value) {
			if n := d.Uint(); d.Check(!v.OverflowUint(n), tooBig) {
				v.SetUint(n)
			}
		}
	case zero.CanFloat():
		c.encode = func(e *Encoder, v reflect.Value) { e.Float(v.Float()) }
		c.decode = func(d *Decoder, v reflect.Value) { v.SetFloat(d.Float()) }
	case zero.CanComplex():
		c.encode = func(e *Encoder, v reflect.Value) { e.Float(real(v.Complex())); e.Float(imag(v.Complex())) }
		c.decode = func(d *Decoder, v reflect.Value) { v.SetComplex(complex(d.Float(), d.Float())) }
	default:
		return c, false
	}
	return c, true
}

func compileStruct(t reflect.Type, within []reflect.Type) (reflected, error) {
	if t.NumField() == 0 {
		return reflected{"{}", func(e *Encoder, _ reflect.Value) { e.Bool(false) }, func(d *Decoder, _ reflect.Value) { d.Bool() }}, nil
	}
	order := storedOrder(t)
	fields, layouts := make([]reflected, len(order)), make([]string, len(order))
	for i := range fields {
		var err error
		if fields[i], err = compile(t.Field(order[i]).Type, within); err != nil {
			return reflected{}, err
		}
		layouts[i] = fields[i].layout
	}
	return reflected{
		"{" + strings.Join(layouts, " ") + "}",
		func(e *Encoder, v reflect.Value) {
			for i, field := range fields {
				field.encode(e, settableField(v, order[i]))
			}
		},
		func(d *Decoder, v reflect.Value) {
			for i, field := range fields {
				field.decode(d, settableField(v, order[i]))
			}
		},
	}, nil
}

// storedOrder returns the indexes of a struct's fields in the order in which they are stored. A user's type is
// stored in the order of its declaration. This module's types number their fields with the tags `tidemark:"1"` and
// so on, so their declarations can change freely. In such a struct, a field without a number is not stored.
func storedOrder(t reflect.Type) []int {
	var declared, numbered []int
	place := func(i int) int {
		n, _ := strconv.Atoi(t.Field(i).Tag.Get("tidemark")) // 0 without a number
		return n
	}
	for i := range t.NumField() {
		if declared = append(declared, i); place(i) > 0 {
			numbered = append(numbered, i)
		}
	}
	if numbered == nil {
		return declared
	}
	slices.SortFunc(numbered, func(a, b int) int { return place(a) - place(b) })
	return numbered
}

// settableField reaches unexported fields too: leaving them out would lose state.
func settableField(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	if field.CanSet() {
		return field
	}
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

func compileList(t reflect.Type, within []reflect.Type) (reflected, error) {
	item, err := compile(t.Elem(), within)
	return reflected{
		"[" + item.layout + "]",
		func(e *Encoder, v reflect.Value) {
			e.Len(v.Len())
			for i := range v.Len() {
				item.encode(e, v.Index(i))
			}
		},
		func(d *Decoder, v reflect.Value) {
			n := d.Len()
			if t.Kind() == reflect.Slice {
				v.SetZero()
			} else if !d.Check(n == t.Len(), "an array has the wrong length") {
				return
			}
			for i := 0; i < n && d.OK(); i++ {
				if t.Kind() == reflect.Slice {
					v.Grow(1)
					v.SetLen(i + 1)
				}
				item.decode(d, v.Index(i))
			}
		},
	}, err
}

func compileMap(t reflect.Type, within []reflect.Type) (reflected, error) {
	entryType := reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})
	pair, err := compile(entryType, within)
	return reflected{
		"map" + pair.layout,
		func(e *Encoder, v reflect.Value) {
			entry, encoded := reflect.New(entryType).Elem(), make([]string, 0, v.Len())
			for it := v.MapRange(); it.Next(); {
				entry.Field(0).SetIterKey(it)
				entry.Field(1).SetIterValue(it)
				var one Encoder
				pair.encode(&one, entry)
				e.Fail(one.err)
				encoded = append(encoded, string(one.data))
			}
			slices.Sort(encoded) // the same state gives the same bytes
			e.Len(len(encoded))
			for _, data := range encoded {
				e.data = append(e.data, data...)
			}
		},
		func(d *Decoder, v reflect.Value) {
			v.Set(reflect.MakeMap(t))
			for n := d.Len(); n > 0 && d.OK(); n-- {
				entry := reflect.New(entryType).Elem()
				pair.decode(d, entry)
				v.SetMapIndex(entry.Field(0), entry.Field(1))
			}
		},
	}, err
}

// Storable reports whether For has a codec of T that works.
func Storable[T any]() bool { return For[T]().Err == nil }

// noLayout is the layout of a type that has no codec.
const noLayout = "none"

// CheckLayout returns snapshot.ErrNoCodec if any part of layout has no codec. what names the value in the error.
func CheckLayout(what, layout string) error {
	if slices.Contains(strings.FieldsFunc(layout, func(r rune) bool { return !unicode.IsLetter(r) }), noLayout) {
		return fmt.Errorf("%w for %s: it is not plain data; give its aggregate.Spec Marshal and Unmarshal", snapshot.ErrNoCodec, what)
	}
	return nil
}
