package slicer

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func agreesWithAMap[K comparable](t *testing.T, keyOf func(int) K) {
	random := rand.New(rand.NewPCG(1, 2))
	table, ids := newKeyTable[K](), map[K]keyID{}
	var free []keyID
	for step := range 60_000 {
		key := keyOf(random.IntN(1 + step/5))
		got, err := table.find(key)
		want, live := ids[key]
		if !live {
			want = noKey
		}
		if got != want || err != nil {
			require.FailNow(t, "wrong id", "step %d, key %v: got %d and %v, want %d", step, key, got, err, want)
		}
		if live {
			table.remove(got)
			delete(ids, key)
			free = append(free, got)
			continue
		}
		id := keyID(len(ids))
		if n := len(free); n > 0 {
			id, free = free[n-1], free[:n-1]
		}
		table.insert(key, id)
		ids[key] = id
	}
}

func TestTheKeyTableAgreesWithAMap(t *testing.T) {
	agreesWithAMap(t, func(i int) int32 { return int32(i) })
	agreesWithAMap(t, func(i int) uint64 { return uint64(i) << 40 })
	agreesWithAMap(t, func(i int) uint8 { return uint8(i) })
	agreesWithAMap(t, func(i int) string { return strings.Repeat(strconv.Itoa(i), i%4) })
	agreesWithAMap(t, func(i int) [2]float64 { return [2]float64{0, float64(i)} })
}
