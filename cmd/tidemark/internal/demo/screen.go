package demo

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/slicer"
)

// The timeline has ten minutes of six characters.
const (
	minutes        = 10
	stepsPerMinute = 6
	steps          = minutes * stepsPerMinute
)

// Terminal styles. Blue and red stay apart for colour-blind readers, and each has a sign of its own.
const (
	bold = "1"
	blue = "1;34"
	red  = "1;31"
)

// StreamFlags make tidemark generate write the stream that the story is about.
const StreamFlags = "--events 6000 --rate 10 --trouble offline"

const next = `  tidemark generate ` + StreamFlags + ` --out o.csv
  tidemark tune o.csv --time time --arrival arrival --window 1m --report o.html`

func (s *story) step(t eventtime.Time) int {
	return int(t.Sub(s.start) / (time.Minute / stepsPerMinute))
}

type screen struct {
	*story
	color bool
}

func (s screen) String() string {
	text := eventtime.FormatDuration
	m, wrong := s.minutes, s.minutes.Wrong
	return strings.Join([]string{
		fmt.Sprintf("We count readings from ten devices, minute by minute. A count waits %s for", text(delay)),
		fmt.Sprintf("stragglers (the delay), and can be corrected for %s more (the lateness).", text(lateness)),
		s.styled(bold, fmt.Sprintf("At %s %s goes offline. At %s it uploads its backlog.",
			clock(s.backlog[0].Time), s.device, clock(s.backlog[0].Arrival))),
		"",
		s.byMinute("", func(t eventtime.Time) (string, string) { return clock(t)[:5], "" }),
		s.row(s.device, s.timeline()),
		s.byMinute("on-time count", func(t eventtime.Time) (string, string) { return plain.Number(s.first[t]), "" }),
		s.byMinute("late correction", func(t eventtime.Time) (string, string) { return ifChanged(s.first[t], s.final[t]), blue }),
		s.byMinute("wrong; should be", func(t eventtime.Time) (string, string) { return ifChanged(s.final[t], s.true[t]), red }),
		s.row("", fmt.Sprintf("%s %s on time   %s %s late, but kept   %s %s dropped", s.sign(slicer.OnTime), plain.Number(m.OnTime),
			s.sign(slicer.Late), plain.Number(m.Late), s.sign(slicer.Dropped), plain.Number(m.Dropped))),
		"",
		fmt.Sprintf("Its session (gap %s) is emitted at %s, and retracted at %s:", text(gap), clock(s.emittedAt), clock(s.retractedAt)),
		s.row("split by outage", s.bars(s.split)),
		s.row("merged again", s.bars(s.merged)),
		"",
		s.styled(bold, fmt.Sprintf("%s came after their minute had expired, so %s %s wrong.",
			plain.Count(m.Dropped, "reading"), plain.Count(wrong, "count"), plain.Choose(wrong, "stays", "stay"))),
		fmt.Sprintf("%s would have kept them all, as corrections.", s.styled(bold, "--lateness "+text(m.LatenessNeeded))),
		fmt.Sprintf("%s would too, but then every count waits that long.", s.styled(bold, "--delay "+text(s.delayNeeded))),
		"",
		"Next, get advice and charts for this stream, and then for a file of your own:",
		next,
	}, "\n")
}

func clock(t eventtime.Time) string { return t.Time().Format(time.TimeOnly) }

func ifChanged(from, to int64) string {
	if from == to {
		return ""
	}
	return plain.Number(to)
}

func (s screen) styled(style, text string) string {
	if !s.color || style == "" || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s screen) row(label, cells string) string {
	return strings.TrimRight(fmt.Sprintf("  %-17s%s", label, cells), " ")
}

func (s screen) byMinute(label string, cell func(start eventtime.Time) (text, style string)) string {
	var cells strings.Builder
	for minute := range minutes {
		text, style := cell(s.start.Add(time.Duration(minute) * time.Minute))
		cells.WriteString(s.styled(style, text) + strings.Repeat(" ", max(stepsPerMinute-len(text), 0)))
	}
	return s.row(label, cells.String())
}

func (s screen) sign(outcome slicer.Outcome) string {
	switch outcome {
	case slicer.OnTime:
		return "."
	case slicer.Late:
		return s.styled(blue, "o")
	}
	return s.styled(red, "x")
}

func (s screen) timeline() string {
	var line strings.Builder
	for step := range steps {
		if outcome, sent := s.outcomes[step]; sent {
			line.WriteString(s.sign(outcome))
		} else {
			line.WriteByte(' ')
		}
	}
	return line.String()
}

func (s screen) bars(sessions []eventtime.Interval) string {
	line := []byte(strings.Repeat(" ", steps))
	for _, session := range sessions {
		from, to, end := s.step(session.Start), s.step(session.End), byte(']')
		if to >= steps {
			to, end = steps-1, '>'
		}
		copy(line[from:], "["+strings.Repeat("=", to-from-1))
		line[to] = end
	}
	return string(line)
}
