package slicer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/marks"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// Adopt implements drive.Core. It restores each shard under the old job's configuration, and adds and removes
// definitions there until they match this job's. It then moves each key to its new shard, its heir, by encoding
// and decoding the key as a snapshot would.
func (d *driver[K, V, R]) Adopt(
	shards []codec.Stack, believed eventtime.Time, heirs []drive.Core[K, V, R, Outcome, Stats], heirOf func(K) int,
) (adoption drive.Adoption, err error) {
	olds, newest, ahead := make([]*machine[K, V, R], len(shards)), believed, eventtime.MinTime
	for i, stack := range shards {
		if olds[i], err = d.m.loadOther(stack); err != nil {
			return adoption, err
		}
		newest, adoption.NextBirth = max(newest, olds[i].state.Newest), max(adoption.NextBirth, olds[i].table.NextBirth)
		ahead = max(ahead, olds[i].state.Ahead)
	}
	var order []int32
	stored := len(olds[0].state.All)
	for i, old := range olds {
		if shards[i][0].Subject != shards[0][0].Subject || len(old.state.All) != stored {
			return adoption, fmt.Errorf("%w: its shards are of different jobs", snapshot.ErrCorrupt)
		}
		old.state.Ahead = ahead // so that the windows which a new definition leaves out do not depend on sharding
		old.parts.KeepHorizons()
		old.parts.Believe(newest)
		if order, err = old.redefine(d.m.config.Windows); err != nil {
			return adoption, fmt.Errorf("%w: %w", snapshot.ErrOtherJob, err)
		}
	}
	indexes := make([]int, len(olds[0].state.All))
	for i := range indexes {
		indexes[i] = slices.Index(order, int32(i))
	}
	adoption.Indexes = indexes[:stored]

	into := make([]*restoration[K, V, R], len(heirs))
	for i := range into {
		if into[i], err = d.m.newHeir(olds, order); err != nil {
			return adoption, err
		}
		into[i].nextBirth = adoption.NextBirth
	}
	for _, old := range olds {
		if err := old.bequeath(into, heirOf); err != nil {
			return adoption, err
		}
	}
	for i, heir := range into {
		heir.sortKeys()
		for _, old := range olds {
			heir.m.state.InheritOwed(&old.state, indexes)
			heir.m.parts.Inherit(&old.parts, i == 0)
		}
		heir.m.parts.Adopted()
		heir.m.parts.Resume()
		heirs[i].(*driver[K, V, R]).m = heir.m
	}
	return adoption, nil
}

// loadOther restores a snapshot into a machine with the snapshot's own configuration. It fails if that differs
// from m's in a way that Adopt does not allow.
func (m *machine[K, V, R]) loadOther(stack codec.Stack) (*machine[K, V, R], error) {
	subject := stack[0].Subject
	settings, perKey := strings.CutSuffix(subject, perKeySubject)
	config, err := m.otherConfig(settings)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", snapshot.ErrOtherJob, err)
	}
	// This machine only passes on its keys' watermarks and silences, so it does not need the old settings for
	// them.
	former := tuning[K]{allByKey: m.tuning.allByKey, Options: drive.Options[K]{Silences: drive.Silences{Show: 1, Alert: 1, Evict: 1}}}
	if perKey {
		former.PerKey = cmp.Or(m.tuning.PerKey, new(marks.Rule))
	}
	r := newRestoration(newMachine(m.recipe, config, former))
	err = r.read(stack, subject, func(_ int, text string) (windowtypes.Definition, error) {
		for _, window := range append(slices.Clip(m.config.Windows), windowtypes.Marker()) {
			if window.String() == text {
				return window, nil
			}
		}
		text, zoned := strings.CutSuffix(text, shape.ZonedSuffix)
		if window, err := windowtypes.Parse(text); err == nil && zoned {
			return windowtypes.Definition(shape.Ref(window).Zoned()), nil
		} else if err == nil {
			return window, nil
		}
		// This is a custom definition that the new job lacks, so it is about to be removed. Any fixed definition
		// serves as a placeholder.
		return windowtypes.Band(0, 1), nil
	})
	if err == nil && r.m.parts.Paused() {
		err = fault.ErrPaused
	}
	return r.m, err
}

// otherConfig parses the settings in a snapshot's subject, except the windows, and checks that Adopt can accept
// them.
func (m *machine[K, V, R]) otherConfig(subject string) (c Config, err error) {
	if head, _, _ := strings.Cut(subject, "; windows "); !strings.HasPrefix(subject, m.subjectHead()) {
		ours, _, _ := strings.Cut(m.subjectHead(), "; windows ")
		return c, fmt.Errorf("the key type and the function cannot change: it is for %q, and this is %q", head, ours)
	}
	var lateness, evict string
	tail := subject[max(strings.LastIndex(subject, "; lateness "), 0):]
	_, err = fmt.Sscanf(strings.ReplaceAll(tail, ";", " "), strings.ReplaceAll(subjectTail, ";", " "), &lateness, &c.Final, &c.EmptyWindows, &evict)
	duration := func(text string) time.Duration {
		d, parseErr := eventtime.ParseDuration(text)
		err = cmp.Or(err, parseErr)
		return d
	}
	switch c.Lateness, c.EvictAfter = duration(lateness), duration(evict); {
	case err != nil || c.Lateness < 0 || c.EvictAfter < 0:
		return c, errors.Join(fmt.Errorf("its settings cannot be read: %q", tail), err)
	case c.Final != m.config.Final:
		return c, fmt.Errorf("the setting Final cannot change: it was %t", c.Final)
	case c.EmptyWindows != m.config.EmptyWindows:
		return c, fmt.Errorf("the setting EmptyWindows cannot change: it was %d", c.EmptyWindows)
	case !strings.HasSuffix(tail, "; evict "+evict+m.config.rareSettings()):
		return c, fmt.Errorf("the settings ClosedRight and Silent cannot change: it had %q", strings.TrimPrefix(tail, "; "))
	}
	c.Limits, c.ClosedRight, c.Silent = m.config.Limits, m.config.ClosedRight, m.config.Silent
	return c, nil
}

// redefine adds and removes definitions until exactly the given windows are in use. It returns the index of each.
func (m *machine[K, V, R]) redefine(windows []windowtypes.Definition) (order []int32, err error) {
	op, stored := &Operator[K, V, R]{m: m}, m.state.All
	for _, window := range windows {
		index := slices.IndexFunc(stored, func(d *layout.Definition) bool {
			return !d.Removed && d.Window.String() == window.String() && !slices.Contains(order, d.Index)
		})
		if index < 0 {
			if index, err = op.AddWindow(window); err != nil {
				return nil, err
			}
		}
		order = append(order, int32(index))
	}
	for _, d := range stored {
		if !d.Removed && !slices.Contains(order, d.Index) {
			if err := op.RemoveWindow(int(d.Index)); err != nil {
				return nil, err
			}
		}
	}
	m.parts.Reindex(order)
	return order, nil
}

// newHeir returns a machine of this job that has the old shards' watermark, and no keys yet.
func (m *machine[K, V, R]) newHeir(olds []*machine[K, V, R], order []int32) (*restoration[K, V, R], error) {
	heir := newRestoration(newMachine(m.recipe, m.config, m.tuning))
	for i, window := range m.config.Windows {
		if _, err := heir.m.state.Define(window, olds[0].state.All[order[i]].Since); err != nil {
			return nil, err
		}
	}
	heir.m.parts.Arrange()
	for _, old := range olds {
		heir.m.state.InheritTime(&old.state)
	}
	return heir, nil
}

// bequeath copies each of m's keys to its heir, and adds m's counters to the first heir.
func (m *machine[K, V, R]) bequeath(heirs []*restoration[K, V, R], heirOf func(K) int) (err error) {
	heirs[0].m.state.InheritCounters(&m.state)
	for outcome, n := range m.outcomes {
		heirs[0].m.outcomes[outcome] += n
	}
	encodeErr := m.eachRecord(m.table.Each, codec.Alone, func(id keys.ID, record []byte) {
		if err == nil {
			err = heirs[heirOf(m.table.Key(id))].decodeRecord(record, m.table.Birth(id))
		}
	})
	return cmp.Or(encodeErr, err)
}
