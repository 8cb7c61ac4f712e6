package run

import (
	"bufio"
	"io"
	"os"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
)

// output is a destination that is known only after its writer is made: a
// checkpoint restores the writer before the file may be touched.
type output struct{ io.Writer }

// open readies the outputs, and resumes if there is a checkpoint. It returns
// what must be closed, also with an error.
func (r *runner) open() (opened []io.Closer, err error) {
	out, dropped := &output{r.Stdout}, new(output)
	r.rows = rows.NewWriter(out, r.Format, r.Rows)
	var paths []string
	var targets []*output
	if r.Out != "" {
		paths, targets = append(paths, r.Out), append(targets, out)
	}
	if r.Dropped != "" {
		paths, targets = append(paths, r.Dropped), append(targets, dropped)
		r.dropped = &droppedLog{out: bufio.NewWriter(dropped)}
	}
	if r.Checkpoint.Dir != "" {
		return r.resume(paths, targets)
	}
	for i, path := range paths {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		if err != nil {
			return opened, err
		}
		opened, targets[i].Writer = append(opened, file), file
	}
	return opened, nil
}
