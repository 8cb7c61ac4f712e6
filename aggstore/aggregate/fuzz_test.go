package aggregate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/snapshot"
)

// FuzzDecode checks that any bytes are refused, or give a slice that can be used.
func FuzzDecode(f *testing.F) {
	entries, e := catalogue(), event{3, 0.5, 1}
	open := func(which int) column.Column[event, []float64] {
		c := column.Ref[event, []float64](entries[which%len(entries)].fn).Recipe().New()
		c.Grow(2)
		return c
	}
	for which := range entries {
		var encoder codec.Encoder
		c := open(which)
		c.Add(0, 7, e)
		c.Encode(&encoder, 0)
		data, err := encoder.Finish()
		require.NoError(f, err)
		f.Add(uint8(which), data)
		f.Add(uint8(which), data[1:])
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		c, d := open(int(which)), codec.NewDecoder(data)
		c.Decode(d, 0)
		if err := d.Finish(); err != nil {
			require.ErrorIs(t, err, snapshot.ErrCorrupt)
			return
		}
		c.Add(0, 0, e)
		c.Fold(1, []column.Slot{0, 0})
		c.Enter(1, 0)
		if _, err := c.Result(1); err != nil {
			require.ErrorIs(t, err, column.ErrOverflow)
		}
		c.Leave(1, 0)
	})
}
