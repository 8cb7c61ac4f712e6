package eventtime

import (
	"fmt"
	"time"
)

// String formats t in RFC 3339, in UTC. [MinTime] is "-inf", and [MaxTime] is "+inf".
func (t Time) String() string {
	switch t {
	case MinTime:
		return "-inf"
	case MaxTime:
		return "+inf"
	}
	return t.Time().Format(time.RFC3339Nano)
}

// MarshalText returns the text of [Time.String], which is also t's form in JSON.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads an RFC 3339 time, "-inf" or "+inf".
func (t *Time) UnmarshalText(text []byte) error {
	for _, infinity := range []Time{MinTime, MaxTime} {
		if string(text) == infinity.String() {
			*t = infinity
			return nil
		}
	}
	parsed, err := time.Parse(time.RFC3339Nano, string(text))
	if err != nil {
		return fmt.Errorf("%q is not an RFC 3339 time, such as 2024-05-01T12:00:00Z", text)
	}
	*t = FromTime(parsed)
	return nil
}
