package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/snapshot"
)

func frameOf(t *testing.T, text string) []byte {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, codec.Write(&out, "job", 1, func(e *codec.Encoder) { e.String(text) }))
	return out.Bytes()
}

func read(r io.Reader) (text string, err error) {
	err = codec.Read(r, "job", func(d *codec.Decoder) { text = d.String() })
	return text, err
}

func sealed(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func header(version uint32, length uint64) []byte {
	return sealed(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32([]byte("TIDEMARK"), version), length))
}

func TestTheFrameOfVersion1(t *testing.T) {
	assert.Equal(t, slices.Concat(header(1, 7), sealed([]byte("\x03job\x02hi"))), frameOf(t, "hi"))
}

func TestFramesCanFollowEachOther(t *testing.T) {
	long := string(make([]byte, 5000))
	r := iotest.OneByteReader(bytes.NewReader(slices.Concat(frameOf(t, long), frameOf(t, "b"))))
	for _, want := range []string{long, "b"} {
		got, err := read(r)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestEveryCutAndEveryFlippedBitIsFound(t *testing.T) {
	frame := frameOf(t, "state")
	for i := range frame {
		for _, end := range []error{io.EOF, io.ErrUnexpectedEOF} { // a decompressor gives the second
			_, err := read(io.MultiReader(bytes.NewReader(frame[:i]), iotest.ErrReader(end)))
			assert.ErrorIs(t, err, snapshot.ErrTruncated, "cut at %d", i)
		}
		for bit := range 8 {
			damaged := slices.Clone(frame)
			damaged[i] ^= 1 << bit
			_, err := read(bytes.NewReader(damaged))
			assert.ErrorIs(t, err, snapshot.ErrCorrupt, "byte %d", i)
		}
	}
}

func TestErrorsSayWhatIsWrong(t *testing.T) {
	framed := func(payload string) []byte {
		return slices.Concat(header(1, uint64(len(payload))), sealed([]byte(payload)))
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"newer":         {slices.Concat(header(2, 0), sealed(nil)), snapshot.ErrNewer},
		"version 0":     {header(0, 0), snapshot.ErrCorrupt},
		"huge claim":    {header(1, 1<<60), snapshot.ErrTruncated},
		"absurd claim":  {header(1, math.MaxUint64), snapshot.ErrCorrupt},
		"no snapshot":   {[]byte("t,k"), snapshot.ErrCorrupt},
		"other job":     {framed("\x03jab\x00"), snapshot.ErrOtherJob},
		"no job":        {framed(""), snapshot.ErrCorrupt},
		"left over":     {framed("\x03job\x00\x00"), snapshot.ErrCorrupt},
		"length beyond": {framed("\x03job\x05hi"), snapshot.ErrCorrupt},
	} {
		_, err := read(bytes.NewReader(c.data))
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestFailuresArePassedOn(t *testing.T) {
	broken, frame := errors.New("broken"), frameOf(t, "state")
	for _, at := range []int{3, len(frame) - 1} {
		_, err := read(io.MultiReader(bytes.NewReader(frame[:at]), iotest.ErrReader(broken)))
		assert.ErrorIs(t, err, broken)
	}

	var out bytes.Buffer
	assert.ErrorIs(t, codec.Write(&out, "job", 1, func(e *codec.Encoder) { e.Fail(broken); e.Fail(nil) }), broken)
	assert.Zero(t, out.Len(), "a failed snapshot writes nothing")

	r, w := io.Pipe()
	r.CloseWithError(broken)
	assert.ErrorIs(t, codec.Write(w, "job", 1, func(*codec.Encoder) {}), broken)
}
