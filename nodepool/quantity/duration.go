package quantity

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// MaxDuration is about a century, so that a time plus two durations cannot overflow.
const MaxDuration = Duration(36500 * day)

var durationUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day,
	"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
}

// spelledUnits are the units that String uses, largest first.
var spelledUnits = [...]struct {
	name   string
	length time.Duration
}{
	{"d", day}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second},
	{"ms", time.Millisecond}, {"us", time.Microsecond}, {"ns", time.Nanosecond},
}

// ParseDuration reads a duration such as 90s, 1h30m, 1.5h or 2d. Only 0 may go without a unit.
func ParseDuration(text string) (Duration, error) {
	text = strings.TrimSpace(text)
	if number, rest, err := cutDecimal(text); err == nil && rest == "" {
		if number.digits == 0 {
			return 0, nil
		}
		return 0, refuse(text, "has no unit: use %.24[1]ss, %.24[1]sm, %.24[1]sh or %.24[1]sd", text)
	}
	total, err := sumDurations(strings.ToLower(text))
	switch {
	case err == nil:
		return total, nil
	case errors.Is(err, errNegative):
		return 0, refuse(text, "is negative: use a duration such as 90s, 1h30m or 2d")
	case errors.Is(err, errTooLarge):
		return 0, refuse(text, "is too long: the most is %s", MaxDuration)
	}
	return 0, refuse(text, "is not a duration: use one such as 90s, 1h30m or 2d")
}

func sumDurations(text string) (total Duration, err error) {
	for {
		number, rest, err := cutDecimal(text)
		if err != nil {
			return 0, err
		}
		end := strings.IndexAny(rest, "0123456789. ")
		if end < 0 {
			end = len(rest)
		}
		unit, known := durationUnits[rest[:end]]
		if !known {
			return 0, errSyntax
		}
		part, err := number.times(int64(unit))
		if err != nil {
			return 0, err
		}
		if total += Duration(part); total > MaxDuration {
			return 0, errTooLarge
		}
		if text = strings.TrimSpace(rest[end:]); text == "" {
			return total, nil
		}
	}
}

// String spells the duration exactly: 90s, 5m, 1h30m, 2d.
func (d Duration) String() string { return string(d.append(make([]byte, 0, 32))) }

func (d Duration) append(b []byte) []byte {
	left := time.Duration(d)
	if left == 0 {
		return append(b, "0s"...)
	}
	if left < 0 {
		b, left = append(b, '-'), left.Abs()
	}
	inSeconds := time.Minute < left && left < 2*time.Minute // 90s reads better than 1m30s
	for _, unit := range spelledUnits {
		if left >= unit.length && (!inSeconds || unit.length <= time.Second) {
			b = append(strconv.AppendInt(b, int64(left/unit.length), 10), unit.name...)
			left %= unit.length
		}
	}
	return b
}

// MarshalText spells the duration as String does.
func (d Duration) MarshalText() ([]byte, error) { return d.append(make([]byte, 0, 16)), nil }

// UnmarshalText reads the duration as ParseLength does.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseLength(string(text))
	return asError("", err)
}

// Truncate rounds down to a whole number of units.
func (d Duration) Truncate(unit time.Duration) Duration {
	return Duration(time.Duration(d).Truncate(unit))
}

// Rough spells a length of time in at most two units, for reading at a glance.
func Rough(d time.Duration) string {
	if d < time.Second {
		return "<1s"
	}
	return Duration(d.Truncate(roughUnit(d))).String()
}

// RoughUp is Rough for a bound, which must not be understated.
func RoughUp(d time.Duration) string { return Rough(d + roughUnit(d) - 1) }

func roughUnit(d time.Duration) time.Duration {
	switch {
	case d >= day:
		return time.Hour
	case d >= 10*time.Minute:
		return time.Minute
	}
	return time.Second
}
