package flow

import (
	"io"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/fault"
)

const frame = "stream"

// Save implements changelog.Source. It writes the flow's own frame, and then those of the gate, the shards and the operators.
func (f *Flow[K, V, R, T]) Save(w io.Writer, layer codec.Layer) error {
	f.Rest()
	err := codec.Write(w, frame, 3, func(e *codec.Encoder) {
		e.Int(f.rejected)
		f.encodeRows(e)
	})
	if err == nil {
		err = f.Gate.Save(w)
	}
	if g, ok := f.player.(*group[K, V, R, T]); ok && err == nil {
		err = g.save(w)
	}
	for i := 0; i < len(f.operators) && err == nil; i++ {
		err = f.operators[i].Save(w, layer)
	}
	return err
}

// stored is the part of a snapshot that precedes the operators' state.
type stored[K comparable, V, R, T any] struct {
	version  int
	rejected int64
	rows     []storedRow[K, V, T]
	held     Batch[K, V, T]
	// For a job with shards: the number of the last row, and each shard's position.
	number uint64
	shards []storedShard[K, R]
}

func (f *Flow[K, V, R, T]) loadHead(from io.Reader, shards int, adopt bool) (*stored[K, V, R, T], error) {
	s := new(stored[K, V, R, T])
	decoder := func(version int) func(*codec.Decoder) {
		return func(d *codec.Decoder) {
			if s.version, s.rejected = version, d.Int(); version > 1 {
				s.rows = decodeRows[K, V, T](d, version)
			}
		}
	}
	err := codec.Read(from, frame, decoder(1), decoder(2), decoder(3))
	if err == nil {
		err = f.Gate.Load(from, adopt, &s.held)
	}
	if err == nil && shards > 1 {
		err = s.loadShards(from, shards)
	}
	return s, err
}

// Load implements changelog.Source.
func (f *Flow[K, V, R, T]) Load(from codec.Layers) error {
	s, err := f.loadHead(from, len(f.operators), false)
	for i := 0; i < len(f.operators) && err == nil; i++ {
		err = f.operators[i].Load(from)
	}
	if err != nil {
		return err
	}
	return f.resume(s)
}

// Adopt is Load for a snapshot with the given number of shards, from a job whose watermark,
// lateness and windows may differ. It returns the new index of each old definition, or -1 if it was
// removed.
func (f *Flow[K, V, R, T]) Adopt(from codec.Layers, shards int) (indexes []int, err error) {
	s, err := f.loadHead(from, shards, true)
	if err != nil {
		return nil, err
	}
	if len(s.rows) > 0 || slices.ContainsFunc(s.shards, func(s storedShard[K, R]) bool { return len(s.made.Runs) > 0 }) {
		return nil, fault.ErrPaused
	}
	stacks, agreed := make([]codec.Stack, shards), eventtime.MinTime
	for i := range stacks {
		if stacks[i], err = from.Open(); err != nil {
			return nil, err
		}
	}
	for _, stream := range f.streams {
		agreed = max(agreed, stream.Status().Agreed)
	}
	adoption, err := f.operators[0].Adopt(stacks, agreed, f.operators, f.player.shardOf)
	if err != nil {
		return nil, err
	}
	s.number, s.shards = max(s.number, adoption.NextBirth)+1, nil
	return adoption.Indexes, f.resume(s)
}

func (f *Flow[K, V, R, T]) resume(s *stored[K, V, R, T]) error {
	unread := &Batch[K, V, T]{Watermarks: []eventtime.Time{eventtime.MinTime}}
	if g, ok := f.player.(*group[K, V, R, T]); ok {
		if err := g.resume(s, unread); err != nil {
			return err
		}
	} else {
		unread.Watermarks[0], _ = f.operators[0].Watermarks()
		for i := range s.rows {
			unread.restore(&s.rows[i])
		}
	}
	w := unread.Watermarks[unread.Len()]
	for _, op := range f.operators {
		present, _ := op.Watermarks()
		w = max(w, present)
	}
	for i := 0; i < len(f.windowers) && s.version < 3; i++ {
		f.recount(f.windowers[i].Keys)
	}
	if f.Resume(w, s.rejected); unread.Len() > 0 || slices.ContainsFunc(f.operators, Operator[K, V, R].Paused) || len(s.shards) > 0 {
		f.player.take(unread)
	}
	f.valid = f.operators[0].Valid()
	f.Step(&s.held)
	return nil
}
