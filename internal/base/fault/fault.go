// Package fault holds the errors that several public packages export, so that
// errors.Is matches them by any of their names.
package fault

import (
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/snapshot"
)

// The packages that export these document them.
var (
	ErrConfig    = errors.New("bad configuration")
	ErrLimit     = errors.New("limit reached")
	ErrTimeRange = errors.New("event time out of range")
	ErrZone      = errors.New("unusable time zone")
)

// ErrPaused means that a snapshot cannot be adopted, because it was taken in the middle of an advance.
var ErrPaused = fmt.Errorf("%w: it was taken with many results still due, so its own job must restore it and deliver them first", snapshot.ErrOtherJob)

// ErrWatermark is an ErrConfig for the watermark's settings.
var ErrWatermark = AsConfig(errors.New("bad watermark setting"))

// ErrKeysAreSources refuses sources in a job that has a watermark for each key.
var ErrKeysAreSources = fmt.Errorf("%w: with a watermark for each key, sources cannot be named too, because each key follows only its own events", ErrWatermark)

// TooMany returns the ErrLimit for one key or slice too many.
func TooMany(what string, limit int) error {
	return fmt.Errorf("%w: a new %s would be one more than the %d that may be live", ErrLimit, what, limit)
}

// AsConfig returns err with the same text, as an ErrConfig too.
func AsConfig(err error) error { return configError{err} }

type configError struct{ error }

func (e configError) Unwrap() []error { return []error{ErrConfig, e.error} }
