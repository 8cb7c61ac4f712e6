package main

import (
	"errors"

	"github.com/tidemark/tidemark/internal/spec/job"
)

// topFlags ask for the stage that ranks the keys.
type topFlags struct {
	Top *int   `group:"Job" placeholder:"N" help:"Emit only the N keys of each window that have the greatest value of --by, greatest first. Of keys with equal values, the one that sorts first wins."`
	By  string `group:"Job" placeholder:"AGG" help:"The aggregate in --agg by which --top ranks the keys. It may be left out if there is only one."`
}

// top returns nil without --top.
func (f *topFlags) top(j *job.Job, keys []string) (top *job.Top, err error) {
	switch {
	case f.Top == nil && f.By != "":
		err = errors.New("--by needs --top N, which says how many keys to keep")
	case f.Top != nil && len(keys) == 0:
		err = errors.New("--top ranks keys, so it needs --key")
	case f.Top != nil:
		top, err = j.ParseTop(*f.Top, f.By)
	}
	return top, usageError(err)
}
