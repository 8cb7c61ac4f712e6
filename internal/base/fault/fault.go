// Package fault holds the errors that several public packages export, so that
// errors.Is matches them by any of their names.
package fault

import "errors"

// The packages that export these document them.
var (
	ErrConfig    = errors.New("bad configuration")
	ErrLimit     = errors.New("limit reached")
	ErrTimeRange = errors.New("event time out of range")
)

// ErrWatermark is an ErrConfig that says where to look.
var ErrWatermark = AsConfig(errors.New("bad watermark setting"))

// AsConfig returns err with the same text, as an ErrConfig too.
func AsConfig(err error) error { return configError{err} }

type configError struct{ error }

func (e configError) Unwrap() []error { return []error{ErrConfig, e.error} }
