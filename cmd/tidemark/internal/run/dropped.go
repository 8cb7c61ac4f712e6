package run

import (
	"bufio"
	"fmt"
	"strconv"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

// droppedLog writes a JSON line for each event that some window did not get.
// A nil log writes nothing.
type droppedLog struct {
	out     *bufio.Writer
	input   *record.Reader
	failure error
}

func (l *droppedLog) write(from origin, outcome slicer.Outcome, reason string) {
	if l == nil {
		return
	}
	file, number := l.input.Locate(from.line)
	line := append(l.out.AvailableBuffer(), '{')
	if l.input.Several() {
		line = append(job.AppendString(append(line, `"file":`...), file), ',')
	}
	line = strconv.AppendInt(append(line, `"line":`...), number, 10)
	line = job.AppendString(append(line, `,"outcome":`...), outcome.String())
	line = job.AppendString(append(line, `,"reason":`...), reason)
	line = job.AppendString(append(line, `,"record":`...), from.record)
	_, l.failure = l.out.Write(append(line, "}\n"...)) // its errors stick
}

func (l *droppedLog) err() error {
	if l == nil {
		return nil
	}
	return l.failure
}

func (l *droppedLog) flush() error {
	if l == nil {
		return nil
	}
	return l.out.Flush()
}

func reason(t, watermark eventtime.Time, outcome slicer.Outcome, err error) string {
	if err != nil {
		return err.Error()
	}
	share := "all"
	if outcome == slicer.PartlyDropped {
		share = "some"
	}
	return fmt.Sprintf("%s of its windows had expired: it was %s behind the watermark, %s",
		share, eventtime.FormatDuration(watermark.Sub(t)), watermark)
}
