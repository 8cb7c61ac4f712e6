package record_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
)

func newDecoder(t *testing.T, o record.Options) *record.Decoder {
	t.Helper()
	d, err := record.NewDecoder(o)
	require.NoError(t, err)
	return d
}

func decode(d *record.Decoder, message string) string {
	event, cells, err := d.Decode([]byte(message))
	if err != nil {
		return err.Error()
	}
	return showEvent(event, cells)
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
