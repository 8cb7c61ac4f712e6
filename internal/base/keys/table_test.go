package keys

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func agreesWithAMap[K comparable](t *testing.T, keyOf func(int) K) {
	random := rand.New(rand.NewPCG(1, 2))
	table, live := NewTable[K](), map[K]ID{}
	expect := func(key K, got ID) {
		if want, ok := live[key]; ok != table.IsLive(got) || ok && (got != want || table.Key(got) != key) {
			require.FailNow(t, "wrong number", "key %v has %d, want %d (live: %t)", key, got, want, ok)
		}
	}
	var batch []K
	for step := range 30_000 {
		key := keyOf(random.IntN(1 + step/2))
		id := table.Find(key)
		if expect(key, id); table.IsLive(id) {
			table.Forget(id)
			delete(live, key)
		} else {
			live[key] = table.Admit()
			table.Name(key)
		}
		if again := table.Again(key); again != None {
			expect(key, again)
		}
		if batch = append(batch, key); len(batch) == MostAtOnce {
			ids := make([]ID, len(batch))
			table.FindEach(batch, ids)
			for i, key := range batch {
				expect(key, ids[i])
			}
			batch = batch[:0]
		}
		if step%7000 == 0 {
			n := table.Renumber(step%2000 == 0)
			require.True(t, slices.IsSorted(n.Old))
			require.EqualValues(t, len(live), table.Top())
			for key, old := range live {
				live[key] = n.New[old]
			}
		}
	}
}

func TestTheTableAgreesWithAMap(t *testing.T) {
	agreesWithAMap(t, func(i int) int32 { return int32(i) })
	agreesWithAMap(t, func(i int) uint64 { return uint64(i) << 40 })
	agreesWithAMap(t, func(i int) uint8 { return uint8(i) })
	agreesWithAMap(t, func(i int) string { return strings.Repeat(strconv.Itoa(i), i%7) })
	agreesWithAMap(t, func(i int) [2]float64 { return [2]float64{0, float64(i)} })
}

func TestEveryByteOfAStringCounts(t *testing.T) {
	table := NewTable[string]()
	for n := range 20 {
		zeros := strings.Repeat("\x00", n)
		variants := []string{zeros}
		for i := range n {
			variants = append(variants, zeros[:i]+"\x80"+zeros[i+1:])
		}
		for _, key := range variants {
			require.Equal(t, None, table.Find(key), "%q", key)
			table.Admit()
			table.Name(key)
		}
	}
}

func TestKeysWithOneHashAreToldApart(t *testing.T) {
	table, long := NewTable[string](), strings.Repeat("x", 16)
	table.Admit()
	table.Name(long + "a")
	table.keys[0] = long + "b" // as if that had the same hash
	require.Equal(t, None, table.Find(long+"a"))
	id, ids := table.Admit(), make([]ID, 1)
	table.Name(long + "a")
	table.FindEach([]string{long + "a"}, ids)
	require.Equal(t, []ID{id, id}, append(ids, table.Find(long+"a")))
}

// BenchmarkFind looks up keys that each have their own bytes, as a decoder gives them.
func BenchmarkFind(b *testing.B) {
	for _, n := range []int{100, 10_000, 1_000_000} {
		random, table, builtin := rand.New(rand.NewPCG(1, 2)), NewTable[string](), map[string]ID{}
		stream, ids := make([]string, 1<<21), make([]ID, MostAtOnce)
		for i := range stream {
			if stream[i] = fmt.Sprintf("user-%07d", random.IntN(n)); table.Find(stream[i]) == None {
				builtin[stream[i]] = table.Admit()
				table.Name(stream[i])
			}
		}
		for _, way := range []struct {
			name string
			find func([]string)
		}{
			{"FindEach", func(keys []string) { table.FindEach(keys, ids) }},
			{"Find", func(keys []string) {
				for i, key := range keys {
					ids[i] = table.Find(key)
				}
			}},
			{"map", func(keys []string) {
				for i, key := range keys {
					ids[i] = builtin[key]
				}
			}},
		} {
			b.Run(fmt.Sprint(n, "/", way.name), func(b *testing.B) {
				for b.Loop() {
					for keys := range slices.Chunk(stream, MostAtOnce) {
						way.find(keys)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(stream)), "ns/key")
			})
		}
	}
}
