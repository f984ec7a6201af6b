package quantity

import (
	"errors"
	"math/bits"
	"strconv"
	"strings"
)

// The units of size.
const (
	KiB = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// sizeUnits[i] is 1024^i bytes.
var sizeUnits = [...]string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}

// ParseSize reads a size such as 28G, 28 gb, 28Gi or 1.5GiB. Units are binary and case-blind, and
// only 0 may go without one.
func ParseSize(text string) (Size, error) {
	text = strings.TrimSpace(text)
	number, suffix, err := cutDecimal(text)
	if errors.Is(err, errNegative) {
		return 0, refuse(text, "is negative: use a size of 0 or more, such as 28GiB")
	}
	unit, known := sizeUnit(suffix)
	switch {
	case err == nil && suffix == "":
		return 0, refuseBare(text, number)
	case err != nil || !known:
		return 0, refuse(text, "is not a size: use a number and a unit (B, KiB, MiB, GiB, TiB), such as 28GiB or 1.5GiB")
	}
	bytes, err := number.times(unit)
	switch {
	case errors.Is(err, errTooLarge):
		return 0, refuse(text, "is too large: a size must be under %s", Size(Max+1))
	case err != nil:
		step := max(unit/1024, 1)
		return 0, refuse(text, "is not a whole number of bytes: use %s", Size(bytes/step*step+step))
	}
	return Size(bytes), nil
}

// refuseBare explains a number that has no unit, unless it is 0.
func refuseBare(text string, number decimal) error {
	bytes, err := number.times(1)
	switch {
	case number.digits == 0:
		return nil
	case errors.Is(err, errTooLarge):
		return refuse(text, "is too large and has no unit: use a size under %s, such as 28GiB", Size(Max+1))
	case err != nil:
		return refuse(text, "has no unit: use a size such as %.24sGiB", text)
	case bytes >= 16*MiB:
		return refuse(text, "has no unit: if it is bytes, use %s", Size(bytes))
	}
	return refuse(text, "has no unit: use %dGiB or %dMiB", bytes, bytes)
}

func sizeUnit(suffix string) (bytes int64, known bool) {
	for i, name := range sizeUnits {
		if suffix == "" || suffix[0]|0x20 != name[0]|0x20 {
			continue
		}
		tail := suffix[1:]
		known = tail == "" || i > 0 && (strings.EqualFold(tail, "iB") || strings.EqualFold(tail, "B") || strings.EqualFold(tail, "i"))
		return 1 << (10 * i), known
	}
	return 0, false
}

// String spells the size exactly, in the largest unit that divides it.
func (s Size) String() string { return string(s.append(make([]byte, 0, 24))) }

func (s Size) append(b []byte) []byte {
	unit := 0
	if s != 0 {
		unit = bits.TrailingZeros64(uint64(s)) / 10
	}
	return append(strconv.AppendInt(b, int64(s)>>(10*unit), 10), sizeUnits[unit]...)
}

// MarshalText spells the size as String does.
func (s Size) MarshalText() ([]byte, error) { return s.append(make([]byte, 0, 24)), nil }

// UnmarshalText reads the size as ParseSize does.
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return asError("", err)
}
