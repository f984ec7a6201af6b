package model

import (
	"math"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// Time is microseconds since the Unix epoch, which is what Postgres keeps. 0 means "not set".
type Time int64

// Never is later than every real time.
const Never Time = math.MaxInt64

// TimeOf converts from the standard library's form.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// UTC converts to the standard library's form; an unset time gives the zero time.
func (t Time) UTC() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}

// Optional is UTC, but nil for a time that is unset or never comes.
func (t Time) Optional() *time.Time {
	if t == 0 || t == Never {
		return nil
	}
	return new(t.UTC())
}

// Add returns the time d after t.
func (t Time) Add(d quantity.Duration) Time {
	if t == Never {
		return Never
	}
	return t + Time(time.Duration(d).Microseconds())
}

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) quantity.Duration {
	return quantity.Duration(time.Duration(t-earlier) * time.Microsecond)
}

func (t Time) String() string { return t.UTC().Format(time.RFC3339) }

// Horizon is the latest time that is planned or foreseen at t, so that each can be subtracted from
// another and written with a four-digit year.
func (t Time) Horizon() Time { return t.Add(quantity.MaxDuration) }
