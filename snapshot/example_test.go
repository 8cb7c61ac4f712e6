package snapshot_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// The error says whether to fall back on an older snapshot, or to fix the job.
func Example() {
	newOperator := func(size time.Duration) *slicer.Operator[string, int64, int64] {
		op, err := slicer.New[string](aggregate.Sum[int64](), slicer.Config{
			Windows: []windowtypes.Definition{windowtypes.Tumbling(size)},
		})
		if err != nil {
			log.Fatal(err)
		}
		return op
	}
	var saved bytes.Buffer
	if err := newOperator(time.Minute).Snapshot(&saved); err != nil {
		log.Fatal(err)
	}
	whole, half := saved.Bytes(), saved.Bytes()[:saved.Len()/2]

	err := newOperator(time.Minute).Restore(bytes.NewReader(half))
	fmt.Println("truncated:", errors.Is(err, snapshot.ErrTruncated))
	err = newOperator(time.Hour).Restore(bytes.NewReader(whole))
	fmt.Println("another job:", errors.Is(err, snapshot.ErrOtherJob))
	// Output:
	// truncated: true
	// another job: true
}
