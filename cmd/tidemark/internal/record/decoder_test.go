package record_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
)

func newDecoder(t testing.TB, o record.Options) *record.Decoder {
	t.Helper()
	d, err := record.NewDecoder(o)
	require.NoError(t, err)
	return d
}

func decode(d *record.Decoder, message string) string {
	events, err := d.Decode(0, []partition.Message{{Value: []byte(message)}})
	if err != nil {
		return err.Error()
	}
	return showEvent(events.At(0), events.Cells(0))
}

func TestRunsOfMessagesReadAsSingleOnesDo(t *testing.T) {
	odd := []string{
		`{"t":1714564800000,"k":"a","v":1}`, `{"t":"2024-10-27 02:30:00","k":"a","v":1}`, `{"t":"2024-10-27 02:10:00","k":"a","v":1}`,
		`{"t":"01/02/2024","k":"a","v":1}`, `{"t":"13/02/2024","k":"a","v":1}`, `{"T":1714564800,"K":"a","V":1}`, `{"t":1714564800,"k":"\u00e9","v":"1,5"}`,
		`{"t":1714564800,"k":"a","v":"1.5"}`, `{"t":1714564800,"k":"a","v":"x"}`, `{"t":1714564800,"v":null}`, `{"T":1,`, ``,
	}
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	inRuns := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		options := with(func(o *record.Options) { o.Zone, o.Keys = berlin, []string{"k", "_broker.offset"} })
		together, alone, rarity := newDecoder(t, options), newDecoder(t, options), 20+random.IntN(500)
		messages := make([]partition.Message, 1000)
		var want, got []string
		for i := range messages {
			text := fmt.Sprintf(`{"t":%d,"k":"key %d","v":%d}`, 1714564800+i, random.IntN(5), i)
			if random.IntN(rarity) == 0 {
				text = odd[random.IntN(len(odd))]
			}
			messages[i].Value = []byte(text)
			want = append(want, decode(alone, text))
		}
		for len(got) < len(messages) {
			rest := messages[len(got):]
			events, err := together.Decode(0, rest[:min(len(rest), 1+random.IntN(300))])
			if err != nil {
				got = append(got, err.Error())
				continue
			}
			for i := range events.Len() {
				got = append(got, showEvent(events.At(i), events.Cells(i)))
			}
			inRuns += events.Len() - 1
		}
		require.Equal(t, want, got, "seed %d", seed)
		require.Equal(t, alone.State(), together.State(), "seed %d", seed)
	}
	require.Greater(t, inRuns, 10_000)
}

func TestADecoderGoesOnAfterAnyBadMessage(t *testing.T) {
	d := newDecoder(t, with(func(o *record.Options) { o.MaxLine = 200 }))
	for message, want := range map[string]string{
		"":                                   "not a JSON object",
		"[" + object1 + "]":                  "not a JSON object",
		object1[:20]:                         "cut short",
		object1 + object2:                    "text follows the JSON object",
		`{"k":"a"}`:                          `column "t": the record has no time`,
		`{"t":"01/02/2024"}`:                 "--date-order",
		`{"t":1714564800,"v":"x"}`:           `column "v": "x": not a number`,
		"{" + strings.Repeat(" ", 200) + "}": "--max-line",
	} {
		assert.Contains(t, decode(d, message), want)
		assert.Equal(t, cleanRows[0], decode(d, " "+object1+"\n"))
	}
}

func TestADecoderWarnsOnceOfAColumnThatMayBeMisspelled(t *testing.T) {
	d := newDecoder(t, with(func(o *record.Options) { o.Keys = []string{"key"} }))
	decode(d, object1)
	assert.Equal(t, []string{`in this record there is no column "key"; the columns are "k", "t", "v"`}, d.Warnings())
	decode(d, object1)
	assert.Empty(t, d.Warnings())
}

func TestARestoredDecoderKnowsWhatTheFirstHadLearned(t *testing.T) {
	first, second := newDecoder(t, tkv()), newDecoder(t, tkv())
	decode(first, `{"t":"13/02/2024","k":"a","v":"1,5"}`)
	require.NoError(t, second.Restore(first.State()))
	assert.Equal(t, "2024-02-01T00:00:00Z  1234", decode(second, `{"t":"01/02/2024","K":"other","v":"1.234"}`))
	assert.Error(t, second.Restore([]byte("nonsense")))
}

func TestAStoredDecoderOfVersion2Opens(t *testing.T) {
	d := newDecoder(t, tkv())
	require.NoError(t, d.Restore(fixture.Bytes(t, "decoder-v2.bin", func() []byte {
		first := newDecoder(t, tkv())
		for range 100 {
			decode(first, `{"t":"13/02/2024","k":"a","v":"1,5"}`)
		}
		return first.State()
	})))
	assert.Contains(t, decode(d, `{"t":"02/13/2024","k":"a","v":"1,5"}`), "--date-order")
	assert.Equal(t, "2024-02-01T00:00:00Z  1234", decode(d, `{"t":"01/02/2024","K":"other","v":"1.234"}`))
}

// Each odd message is in one format, and the usual one of its kind in another.
var oddMessages = []struct {
	odd, usual, advice string
	follow             func(*record.Options)
}{
	{`{"t":1714564800,"k":"a","v":1}`, `{"t":1714564800000,"k":"a","v":2.5}`, "--time-format", func(o *record.Options) { o.TimeFormat = "unix_ms" }},
	{`{"t":1714564800,"k":"a","v":1}`, `{"t":"202405011200","k":"a","v":2.5}`, "--time-format", func(o *record.Options) { o.TimeFormat = "%Y%m%d%H%M" }},
	{`{"T":1714564800,"k":"a","v":1}`, `{"t":1714564800,"k":"a","v":2.5}`, "--exact-names", func(o *record.Options) { o.ExactNames = true }},
	{`{"t":"05/13/2024","k":"a","v":1}`, `{"t":"13/05/2024","k":"a","v":2.5}`, "--date-order", func(o *record.Options) { o.DateOrder = "dmy" }},
	{`{"t":1714564800,"k":"a","v":"1,5"}`, `{"t":1714564800,"k":"a","v":"2.5"}`, "--decimal", func(o *record.Options) { o.Decimal = "point" }},
}

func TestAnOddFirstMessageFixesNothing(t *testing.T) {
	for _, test := range slices.Delete(slices.Clone(oddMessages), 1, 2) { // that one needs its layout
		want := decode(newDecoder(t, tkv()), test.usual)
		require.Regexp(t, `^2024-05-.* a 2.5f$`, want)
		first, second := newDecoder(t, tkv()), newDecoder(t, tkv())
		decode(first, test.odd)
		require.NoError(t, second.Restore(first.State()))
		for range 3 {
			assert.Equal(t, want, decode(first, test.usual))
			assert.Equal(t, want, decode(second, test.usual))
		}
	}
}

func TestARejectedMessageTeachesNothing(t *testing.T) {
	d := newDecoder(t, tkv())
	before := d.State()
	assert.Contains(t, decode(d, `{"T":1714564800,"k":"a","v":"x"}`), "not a number")
	assert.Equal(t, before, d.State())
}

func TestTheFlagThatAnErrorAdvisesOverrulesWhatWasLearned(t *testing.T) {
	for _, test := range oddMessages {
		first, same, told := newDecoder(t, tkv()), newDecoder(t, tkv()), newDecoder(t, with(test.follow))
		for range 100 {
			decode(first, test.odd)
		}
		require.NoError(t, same.Restore(first.State()))
		require.NoError(t, told.Restore(first.State()))
		assert.Contains(t, decode(same, test.usual), test.advice)
		assert.Regexp(t, `^2024-05-.* a 2.5f$`, decode(told, test.usual))
	}
}

// A decoder compares a message with the shape of earlier ones, which must change no answer.
func TestAMessageIsReadAsIfItWereTheOnlyOne(t *testing.T) {
	const usual = `{"t":1714564800,"x":true,"k":"a","v":1.5}`
	seasoned := newDecoder(t, tkv())
	for i := len(`{"t":1714564800,"x"`); i <= len(usual); i++ {
		for _, insert := range []string{"", "0", "e", `\`, `\n`, `"`, " ", "\n", "}", "é"} {
			for _, message := range []string{usual[:i] + insert + usual[i:], usual[:i] + insert + usual[min(i+1, len(usual)):]} {
				fresh := newDecoder(t, tkv())
				for range 3 {
					decode(seasoned, usual)
				}
				require.NoError(t, fresh.Restore(seasoned.State()))
				require.Equal(t, decode(fresh, message), decode(seasoned, message), message)
			}
		}
	}
}

func TestTheBrokersColumns(t *testing.T) {
	m := partition.Message{
		Key: []byte("east"), Value: []byte(`{"v":2}`), Position: 7, Time: eventtime.UnixMilli(1714564800123),
		Headers: []partition.Header{{Name: "trace-id", Value: "old"}, {Name: "trace-id", Value: "x"}, {Name: "n", Value: "5"}},
	}
	show := func(change func(*record.Options)) string {
		o := tkv()
		o.Time = "_broker.time"
		change(&o)
		events, err := newDecoder(t, o).Decode(3, []partition.Message{m})
		if err != nil {
			return err.Error()
		}
		return strings.Join(job.SplitKey(showEvent(events.At(0), events.Cells(0)), 9), "|")
	}
	const at = "2024-05-01T12:00:00.123Z"
	assert.Equal(t, at+" east|x||3|"+at+" 2", show(func(o *record.Options) {
		o.Keys = []string{"_broker.key", "_broker.headers.trace-id", "_broker.headers.none", "_broker.partition", "_broker.time"}
	}))
	m.Value = []byte("no column of it is read")
	assert.Equal(t, at+"  35", show(func(o *record.Options) { o.Keys, o.Lets = nil, []string{"v=_broker.offset * _broker.headers.n"} }))
	m.Time = eventtime.MinTime
	assert.Contains(t, show(func(o *record.Options) { o.Keys, o.Columns = nil, nil }), "has no time")
}
