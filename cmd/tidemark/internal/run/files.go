package run

import (
	"bufio"
	"io"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/checkpoint"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
)

// output is a writer whose destination is set later. The row writer must exist for a checkpoint to restore it, and
// the file is opened only after that has succeeded.
type output struct{ io.Writer }

// open opens the outputs, and resumes if there is a checkpoint. The caller must close what it returns, even after
// an error.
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
		r.dropped = &droppedLog{out: bufio.NewWriter(dropped), input: r.Input}
	}
	if r.Checkpoint.Dir != "" {
		opened, err = r.resume(paths)
	} else {
		r.files, err = checkpoint.Replace(paths)
	}
	for i, file := range r.files {
		opened, targets[i].Writer = append(opened, file), file
	}
	return opened, err
}

// claimFiles truncates the outputs to which nothing was written, so that a successful run leaves no old content.
func (r *runner) claimFiles() error {
	for _, file := range r.files {
		if err := file.Claim(); err != nil {
			return err
		}
	}
	return nil
}
