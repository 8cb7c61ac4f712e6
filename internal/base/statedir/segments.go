package statedir

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/snapshot"
)

const (
	segmentFormat = "log.%08d"
	// recordOverhead is about what a frame adds.
	recordOverhead = 48
)

func segmentName(segment uint64) string { return fmt.Sprintf(segmentFormat, segment) }

// segments returns the numbers of the log's segment files, in order.
func (j *Journal) segments() (numbers []uint64, err error) {
	names, err := j.dir.folder.List()
	for _, name := range names {
		var number uint64
		if _, err := fmt.Sscanf(name, "log.%d", &number); err == nil && name == segmentName(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// writeRecord writes a record as a frame whose subject is the file's name. The last record of a segment is
// flagged, so a reader can detect that the next segment is missing.
func writeRecord(w io.Writer, segment uint64, record []byte, endsSegment bool) error {
	return codec.Write(w, segmentName(segment), 1, func(e *codec.Encoder) {
		e.Bool(endsSegment)
		e.Bytes(record)
	})
}

// Records returns the records of the log. Call Load first. If the log is intact except for a last record that a
// kill has torn, Records truncates that record. If it is damaged in any other way, Records changes no file.
func (j *Journal) Records() (records [][]byte, err error) {
	existing, err := j.segments()
	if err != nil {
		return nil, err
	}
	whole, size := 0, 0
	for ended := j.segment > 0; ended; {
		if !slices.Contains(existing, j.segment) {
			return nil, fmt.Errorf("%w: the file %s is missing", snapshot.ErrCorrupt, segmentName(j.segment))
		}
		data, err := j.read(j.segment)
		if err != nil {
			return nil, err
		}
		if records, whole, ended, err = appendRecords(records, j.segment, data); err != nil {
			return nil, fmt.Errorf("the file %s, at byte %d: %w", segmentName(j.segment), whole, err)
		}
		if size = len(data); ended {
			j.segment++
		}
	}
	if err := j.checkUnused(existing); err != nil || j.segment == 0 {
		return nil, err
	}
	return records, j.resume(int64(whole), int64(size))
}

// read also syncs the segment, since a killed process may not have.
func (j *Journal) read(segment uint64) ([]byte, error) {
	file, err := j.dir.folder.Open(segmentName(segment), os.O_RDWR)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return data, cmp.Or(err, file.Sync())
}

// appendRecords reads a segment. It returns the length of its whole records, and whether the last of them ends it.
func appendRecords(records [][]byte, segment uint64, data []byte) (_ [][]byte, whole int, ended bool, err error) {
	for rest := bytes.NewReader(data); rest.Len() > 0; whole = len(data) - rest.Len() {
		if ended {
			return nil, whole, false, fmt.Errorf("%w: bytes follow its last record", snapshot.ErrCorrupt)
		}
		frame, err := codec.Open(rest)
		// Only the last record can be torn. If its header is unreadable too, treat it as the last if no other
		// header follows.
		if err != nil && (rest.Len() == 0 || !codec.HasHeader(data[whole:])) {
			break
		}
		if err == nil {
			err = frame.Decode(segmentName(segment), func(d *codec.Decoder) { ended, records = d.Bool(), append(records, d.Bytes()) })
		}
		if err != nil {
			return nil, whole, false, err
		}
	}
	return records, whole, ended, nil
}

// checkUnused makes sure that the only segment after the log's end is the empty one that was made ahead of time.
func (j *Journal) checkUnused(existing []uint64) error {
	for _, segment := range existing {
		if segment <= j.segment {
			continue
		}
		data, err := j.read(segment)
		switch {
		case err != nil:
			return err
		case segment == j.segment+1 && len(data) == 0:
		case j.segment == 0:
			return fmt.Errorf("%w: there is a file %s, but the file %s that it follows is missing", snapshot.ErrCorrupt, segmentName(segment), baseName)
		default:
			return fmt.Errorf("%w: the file %s has lost its end, since %s follows it", snapshot.ErrCorrupt, segmentName(j.segment), segmentName(segment))
		}
	}
	return nil
}

// resume opens the last segment for more records.
func (j *Journal) resume(whole, size int64) error {
	file, err := j.dir.folder.Open(segmentName(j.segment), os.O_RDWR)
	if err != nil {
		return err
	}
	j.current = file
	if _, err := file.Seek(whole, io.SeekStart); err != nil || whole == size {
		return err
	}
	slog.Warn("tidemark: the log's last record is incomplete, as after a kill during a push, and is cut off", "file", segmentName(j.segment), "bytes", size-whole)
	return cmp.Or(file.Truncate(whole), file.Sync())
}
