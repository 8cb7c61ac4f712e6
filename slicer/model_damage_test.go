package slicer_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

// These tests damage a snapshot and then mend its checksums, so that the decoder
// has to cope. It may refuse it, or give an operator with wrong results, but
// nothing may panic, hang or take much memory.

// specimen is a snapshot from halfway through a script.
type specimen struct {
	state []byte // the payload after the job
	// try restores another state in its place, and plays the rest of the script.
	try func(state []byte) error
}

func newSpecimen(seed uint64) specimen {
	s, functions := shortScript(seed), checkedFunctions()
	if seed%25 == 0 { // for a key with several pages
		s = longScriptOf(seed, 200)
	}
	return functions[seed%uint64(len(functions))].specimen(s)
}

const frameHeader, frameSum = 24, 4

func reseal(header, payload []byte) []byte {
	seal := func(data []byte) []byte {
		return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
	}
	magicAndVersion := slices.Clone(header[:12])
	return slices.Concat(seal(binary.LittleEndian.AppendUint64(magicAndVersion, uint64(len(payload)))), seal(payload))
}

func (f checkedFunction[V, R]) specimen(s script) specimen {
	g, half := f.newGame(s), len(s.steps)/2
	for _, step := range s.steps[:half] {
		g.do(step)
	}
	var saved bytes.Buffer
	succeed(g.single.Snapshot(&saved))
	frame := saved.Bytes()
	payload := frame[frameHeader : len(frame)-frameSum]
	var job codec.Encoder
	job.String(codec.NewDecoder(payload).String())
	prefix, _ := job.Finish()

	return specimen{payload[len(prefix):], func(state []byte) (err error) {
		defer func() {
			if fault := recover(); fault != nil && fault != any(errEnough) {
				err = fmt.Errorf("%v\n%s", fault, debug.Stack())
			}
		}()
		op := g.blank(false)
		succeed(op.Restore(bytes.NewReader(frame)))
		before := allocated()
		err = op.Restore(bytes.NewReader(reseal(frame, slices.Concat(prefix, state))))
		must(allocated()-before < 32<<20, "%d bytes took %d to restore", len(state), allocated()-before)
		if err != nil {
			must(errors.Is(err, snapshot.ErrCorrupt) || errors.Is(err, snapshot.ErrOtherJob), "an error of no known kind: %v", err)
			var after bytes.Buffer
			succeed(op.Snapshot(&after))
			must(bytes.Equal(frame, after.Bytes()), "a failed restore changed the operator")
			return nil
		}
		f.playUnchecked(op, s.steps[half:])
		return nil
	}}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// errEnough ends a run, since damage can add a sound definition with millions of windows.
var errEnough = errors.New("enough results")

func (f checkedFunction[V, R]) playUnchecked(op *slicer.Operator[int, V, R], steps []step) {
	results := 0
	emit := func(slicer.Result[int, R]) {
		if results++; results > 100_000 {
			panic(errEnough)
		}
	}
	for _, s := range steps {
		switch s.call {
		case callAdd:
			for _, e := range s.events {
				_, _ = op.Add(s.key, e.time, f.value(e.value))
			}
		case callMark:
			_, _ = op.Mark(s.key, s.at)
		case callAdvance:
			op.Advance(s.at, emit)
		case callEarly:
			op.Early(emit)
		case callQuery:
			_, _, _ = op.Query(s.key, eventtime.Interval{Start: s.at, End: s.to})
		case callAddWindow:
			_, _ = op.AddWindow(s.window)
		case callRemoveWindow:
			_ = op.RemoveWindow(s.nth)
		case callRestore:
			succeed(op.Snapshot(new(bytes.Buffer)))
		}
	}
	op.Flush(emit)
}

// damage changes a byte a little or a lot, or puts an extreme number in its place.
func damage(random *rand.Rand, state []byte) []byte {
	state, at := slices.Clone(state), random.IntN(len(state))
	switch random.IntN(4) {
	case 0:
		state[at] ^= 1 << random.IntN(8)
	case 1:
		state[at] += byte(random.IntN(9) - 4)
	case 2:
		state[at] = byte(random.IntN(3))
	default:
		if _, size := binary.Uvarint(state[at:]); size > 0 {
			state = slices.Replace(state, at, at+size, binary.AppendUvarint(nil, (^uint64(0)>>random.IntN(3))-random.Uint64N(6))...)
		}
	}
	return state
}

func TestDamagedSnapshotsDoNoHarm(t *testing.T) {
	for i := range uint64(150 * *effort) {
		seed := *firstSeed + i
		s, random := newSpecimen(seed), rand.New(rand.NewPCG(seed, 0))
		for range 60 {
			state := damage(random, s.state)
			if err := s.try(state); err != nil {
				t.Fatalf("-model.seed=%d\nfrom %x\nto   %x\n%v", seed, s.state, state, err)
			}
		}
	}
}

func FuzzRestore(f *testing.F) {
	specimens := make([]specimen, 128)
	for i := range specimens {
		specimens[i] = newSpecimen(uint64(i))
		f.Add(uint8(i), specimens[i].state)
	}
	f.Fuzz(func(t *testing.T, which uint8, state []byte) {
		require.NoError(t, specimens[int(which)%len(specimens)].try(state))
	})
}
