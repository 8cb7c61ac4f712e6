package flow

import (
	"fmt"
	"math"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

type (
	name string
	id   int16
	pair struct {
		a name
		b [2]float64
		_ int
		c bool
	}
)

func spreadsEvenly[K comparable](t *testing.T, key func(int) K) {
	t.Helper()
	hash := Hasher[K]()
	var counts [4]int
	for i := range 4000 {
		counts[hash(key(i))>>62]++
	}
	for _, count := range counts {
		assert.InDelta(t, 1000, count, 200, "%T", key(0))
	}
}

func TestKeysSpreadEvenly(t *testing.T) {
	spreadsEvenly(t, func(i int) int64 { return int64(i) << 20 })
	spreadsEvenly(t, func(i int) id { return id(i) })
	spreadsEvenly(t, func(i int) string { return fmt.Sprint("sensor-", i) })
	spreadsEvenly(t, func(i int) pair { return pair{a: "x", b: [2]float64{1, float64(i)}} })
	spreadsEvenly(t, func(i int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}) })
	spreadsEvenly(t, func(i int) any { return i })
}

func TestEqualKeysHashAlike(t *testing.T) {
	hash := Hasher[pair]()
	assert.Equal(t, hash(pair{}), hash(pair{b: [2]float64{math.Copysign(0, -1)}}))
}

// A snapshot does not name its key's type, and fixes each key's shard.
func TestHashesStayWhatTheyAre(t *testing.T) {
	assert.Equal(t, Hasher[string]()("a"), Hasher[name]()("a"))
	assert.Equal(t, Hasher[int32]()(-7), Hasher[id]()(-7))
	assert.Equal(t, "e3f258c0f411c72b dc8c4a783c12fa80 bfbaf97b160c46d5", fmt.Sprintf("%x %x %x", Hasher[string]()("a"), Hasher[int]()(-7), Hasher[pair]()(pair{a: "a", b: [2]float64{1, 2}, c: true})))
}
