package live

import (
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// heading precedes the snapshot in a durable service's checkpoint. It has what is needed to replay
// the log that follows.
type heading struct {
	offset int64    `tidemark:"1"`
	given  int64    `tidemark:"2"` // less than offset if the last results were those of a removed definition
	layout string   `tidemark:"3"` // of the log's keys and values
	job    settings `tidemark:"4"`
}

func (h *heading) isOf(job settings) bool { return reflect.DeepEqual(h.job, job) }

const headingFrame = "service"

func (p *Pipeline[E, K, R]) heading() *heading {
	layout, _ := p.input.layout() // recovery has already checked the error
	return &heading{p.Offset(), p.given, layout, p.job.settings()}
}

func (h *heading) write(w io.Writer) error {
	return codec.Write(w, headingFrame, 1, func(e *codec.Encoder) { codec.For[heading]().Encode(e, h) })
}

func (h *heading) read(r io.Reader) error {
	return codec.Read(r, headingFrame, func(d *codec.Decoder) { codec.For[heading]().Decode(d, h) })
}

// settings are the parts of a job that may differ after a restore or an adoption.
type settings struct {
	windows      []string         `tidemark:"1"`
	lateness     time.Duration    `tidemark:"2"`
	evictAfter   time.Duration    `tidemark:"3"`
	limits       [3]int           `tidemark:"4"`
	early        time.Duration    `tidemark:"5"`
	earlyChanged bool             `tidemark:"6"`
	correctEvery time.Duration    `tidemark:"7"`
	alertAfter   time.Duration    `tidemark:"8"`
	shards       int              `tidemark:"9"`
	zoned        bool             `tidemark:"10"`
	answersOnly  bool             `tidemark:"11"`
	streams      []streamSettings `tidemark:"12"`
}

type streamSettings struct {
	strategy        string        `tidemark:"1"`
	perKey          bool          `tidemark:"2"`
	idle            time.Duration `tidemark:"3"`
	sources         []string      `tidemark:"4"`
	sourceIdle      time.Duration `tidemark:"5"`
	maxAhead        time.Duration `tidemark:"6"`
	confirm         int           `tidemark:"7"`
	maxAheadOfClock time.Duration `tidemark:"8"`
	named           bool          `tidemark:"9"`
	punctuated      bool          `tidemark:"10"`
}

func (j *Job[E]) settings() settings {
	op := &j.Operator
	s := settings{
		nil, op.Lateness, op.EvictAfter, [...]int{op.Limits.Keys, op.Limits.Slices, op.Limits.WindowsPerEvent},
		j.Early, j.EarlyChanged, j.CorrectEvery, j.AlertAfter, j.Shards, j.Zoned, j.AnswersOnly, nil,
	}
	for _, window := range op.Windows {
		s.windows = append(s.windows, window.String())
	}
	for _, m := range j.Streams {
		s.streams = append(s.streams, streamSettings{
			m.Strategy.String(), m.PerKey, m.Idle, append([]string(nil), m.Sources...), m.SourceIdle, m.MaxAhead, m.Confirm, m.MaxAheadOfClock,
			m.Source != nil, m.Punctuation != nil,
		})
	}
	return s
}

// formerJob returns job with the stored settings. Its accessors are stubs, so it can only replay a
// log, which needs none.
func formerJob[E any](job Job[E], s settings) (_ Job[E], err error) {
	known := append(slices.Clone(job.Operator.Windows), windowtypes.Marker())
	op := &job.Operator
	op.Lateness, op.EvictAfter, op.Limits = s.lateness, s.evictAfter, slicer.Limits{Keys: s.limits[0], Slices: s.limits[1], WindowsPerEvent: s.limits[2]}
	job.Pacing = flow.Pacing{Early: s.early, EarlyChanged: s.earlyChanged, CorrectEvery: s.correctEvery, AlertAfter: s.alertAfter}
	job.Shards, job.Zoned, job.AnswersOnly = s.shards, s.zoned, s.answersOnly
	op.Windows, job.Streams = make([]windowtypes.Definition, len(s.windows)), make([]flow.Stream[E], len(s.streams))
	for i, text := range s.windows {
		if at := slices.IndexFunc(known, func(d windowtypes.Definition) bool { return d.String() == text }); at >= 0 {
			op.Windows[i] = known[at]
		} else if op.Windows[i], err = windowtypes.Parse(text); err != nil {
			return job, err
		}
	}
	for i, m := range s.streams {
		stream := &job.Streams[i]
		stream.Config = watermark.Config{
			PerKey: m.perKey, Idle: m.idle, Sources: m.sources, SourceIdle: m.sourceIdle, MaxAhead: m.maxAhead, Confirm: m.confirm, MaxAheadOfClock: m.maxAheadOfClock,
		}
		if stream.Strategy, err = watermark.Parse(m.strategy); err != nil {
			return job, err
		}
		if m.named {
			stream.Source = func(E) string { return "" }
		}
		if m.punctuated {
			stream.Punctuation = func(E) eventtime.Time { return eventtime.MinTime }
		}
	}
	return job, nil
}

// matchWindows returns the index in present of each former definition, or -1 if it was removed.
func matchWindows(former, present []windowtypes.Definition) []int {
	texts, indexes := make([]string, len(present)), make([]int, len(former))
	for i, window := range present {
		texts[i] = window.String()
	}
	for i, window := range former {
		if indexes[i] = slices.Index(texts, window.String()); indexes[i] >= 0 {
			texts[indexes[i]] = "" // in case it comes twice
		}
	}
	return indexes
}
