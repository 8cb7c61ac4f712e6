package fault_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func errorOf[T any](_ T, err error) error { return err }

func TestABadSettingMatchesEveryErrConfig(t *testing.T) {
	sum := aggregate.Sum[int]()
	for name, err := range map[string]error{
		"slicer":      errorOf(slicer.New[string](sum, slicer.Config{})),
		"aggstore":    errorOf(aggstore.New(sum, 0)),
		"rolling":     errorOf(rolling.New(sum, rolling.Config{Count: -1})),
		"tracker":     errorOf(watermark.NewTracker(watermark.Config{Idle: -1}, nil)),
		"strategy":    errorOf(watermark.Parse("soon")),
		"windowtypes": errorOf(windowtypes.Parse("hopping:1m")),
		"generate":    errorOf(generate.Stream(generate.Config{Events: -1})),
	} {
		for _, want := range []error{slicer.ErrConfig, aggstore.ErrConfig, rolling.ErrConfig, watermark.ErrConfig, generate.ErrConfig} {
			assert.ErrorIs(t, err, want, name)
		}
	}
}

func TestErrTimeRangeIsOneError(t *testing.T) {
	assert.ErrorIs(t, aggstore.ErrTimeRange, slicer.ErrTimeRange)
}

func TestAsConfigKeepsTheTextAndTheCause(t *testing.T) {
	err := fault.AsConfig(io.EOF)
	assert.EqualError(t, err, io.EOF.Error())
	assert.ErrorIs(t, err, io.EOF)
}
