package codec_test

import (
	"errors"
	"math"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/snapshot"
)

func encode[T any](c codec.Of[T], v T) ([]byte, error) {
	var e codec.Encoder
	c.Encode(&e, &v)
	return e.Finish()
}

func decode[T any](c codec.Of[T], data []byte) (v T, err error) {
	d := codec.NewDecoder(data)
	c.Decode(d, &v)
	return v, d.Finish()
}

func roundTrip[T any](t require.TestingT, v T) T {
	c := codec.For[T]()
	data, err := encode(c, v)
	require.NoError(t, err)
	require.NotEmpty(t, data, "Len relies on a byte for each value")
	back, err := decode(c, data)
	require.NoError(t, err)
	again, err := encode(c, back)
	require.NoError(t, err)
	require.Equal(t, data, again, "the same value must give the same bytes")
	return back
}

type plain struct {
	Flag   bool
	Small  int8
	Big    uint64
	Single float32
	Text   string
	Pair   [2]int
	Nested map[string]map[int16]float64
	None   struct{}
}

func TestPlainDataSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Make[plain]().Draw(t, "v")
		assert.Equal(t, v, roundTrip(t, v))
	})
}

func TestAwkwardValuesSurvive(t *testing.T) {
	type hidden struct {
		list    [][]byte
		address netip.Addr
		wave    complex128
		nothing []struct{}
	}
	v := hidden{[][]byte{{1}, nil, {2, 3}}, netip.MustParseAddr("2001:db8::1"), 1 - 2i, make([]struct{}, 3)}
	assert.Equal(t, v, roundTrip(t, v))
	assert.True(t, math.Signbit(roundTrip(t, math.Copysign(0, -1))))
	assert.True(t, math.IsNaN(roundTrip(t, math.NaN())))
	roundTrip(t, [0]int{})
}

func TestEmbeddedMethodsDoNotHideOtherFields(t *testing.T) {
	type reading struct {
		time.Time
		value int
	}
	v := reading{time.Unix(5, 0).UTC(), 7}
	assert.Equal(t, v, roundTrip(t, v))
}

func hasNoCodec[T any](t *testing.T) {
	t.Helper()
	var zero T
	_, err := encode(codec.For[T](), zero)
	assert.ErrorIs(t, err, snapshot.ErrNoCodec)
	_, err = decode(codec.For[T](), []byte{0})
	assert.ErrorIs(t, err, snapshot.ErrNoCodec)
}

func TestOtherTypesHaveNoCodec(t *testing.T) {
	type tree struct{ _ []tree }
	type nest map[string]nest
	hasNoCodec[*int](t)
	hasNoCodec[*time.Time](t)
	hasNoCodec[struct{ *time.Time }](t)
	hasNoCodec[[]any](t)
	hasNoCodec[map[int]func()](t)
	hasNoCodec[tree](t)
	hasNoCodec[nest](t)
}

func TestALayoutIgnoresNamesButNotStructure(t *testing.T) {
	type celsius float64
	layout := codec.For[struct{ A float64 }]().Layout
	assert.Equal(t, layout, codec.For[struct{ B celsius }]().Layout)
	assert.NotEqual(t, layout, codec.For[struct{ A int64 }]().Layout)
	assert.NotEqual(t, layout, codec.For[struct{ A, B float64 }]().Layout)
}

func isCorrupt[T any](t *testing.T, data ...byte) {
	t.Helper()
	_, err := decode(codec.For[T](), data)
	assert.ErrorIs(t, err, snapshot.ErrCorrupt)
}

func TestValuesThatDoNotFitAreCorrupt(t *testing.T) {
	isCorrupt[bool](t, 2)
	isCorrupt[int8](t, 0x80, 0x02)
	isCorrupt[uint8](t, 0x80, 0x02)
	isCorrupt[int](t, 0x80)
	isCorrupt[float64](t, 1, 2, 3)
	isCorrupt[[2]int](t, 1, 0)
	isCorrupt[[]int](t, 0xff, 0xff, 0xff, 0xff, 0x7f)
	isCorrupt[netip.Addr](t, 1, 0)
}

func TestAUsersCodec(t *testing.T) {
	negative := errors.New("negative")
	c := codec.FromFuncs(func(n int) ([]byte, error) {
		if n < 0 {
			return nil, negative
		}
		return []byte(strconv.Itoa(n)), nil
	}, func(data []byte) (int, error) { return strconv.Atoi(string(data)) })

	data, err := encode(c, 42)
	require.NoError(t, err)
	back, err := decode(c, data)
	require.NoError(t, err)
	assert.Equal(t, 42, back)
	_, err = encode(c, -1)
	assert.ErrorIs(t, err, negative)
	_, err = decode(c, []byte("\x01x"))
	assert.ErrorIs(t, err, snapshot.ErrCorrupt)
	assert.ErrorIs(t, err, strconv.ErrSyntax)
}

func TestTimesSurvive(t *testing.T) {
	for _, at := range []eventtime.Time{eventtime.MinTime, -1, 0, eventtime.MaxTime} {
		var e codec.Encoder
		e.Time(at)
		data, _ := e.Finish()
		assert.Equal(t, at, codec.NewDecoder(data).Time())
	}
}

func FuzzDecode(f *testing.F) {
	type record struct {
		Plain []plain
		Hosts map[netip.Addr][]string
	}
	c := codec.For[record]()
	seed, _ := encode(c, record{[]plain{{Text: "a", Nested: map[string]map[int16]float64{"b": {1: 2}}}}, map[netip.Addr][]string{{}: {"c"}}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		if v, err := decode(c, data); err != nil {
			require.ErrorIs(t, err, snapshot.ErrCorrupt)
		} else {
			roundTrip(t, v)
		}
	})
}
