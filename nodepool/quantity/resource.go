package quantity

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Limits on resource lists.
const (
	MaxResources  = 64 // in one list
	MaxNameLength = 63
)

// Error is a refused quantity.
type Error struct {
	Resource string // the key in a List; empty for a Size, a Duration or the List as a whole
	Message  string // what is wrong, and the spelling to use
}

func (e *Error) Error() string {
	if e.Resource == "" {
		return e.Message
	}
	return e.Resource + ": " + e.Message
}

func asError(resource string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{resource, err.Error()}
}

// CheckName reports whether name may name a resource.
func CheckName(name string) error {
	valid := name != "" && len(name) <= MaxNameLength
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = 'a' <= c && c <= 'z' || isDigit(c) || i > 0 && strings.IndexByte("_-./", c) >= 0
	}
	if !valid {
		return refuse(name, "is not a resource name: use up to %d lower-case letters, digits and _ - . /, starting with a letter or digit", MaxNameLength)
	}
	return nil
}

// Parse reads an amount of the named resource: a size for memory and disk, thousandths for cpu and gpu,
// and a whole count for any other.
func Parse(name, text string) (int64, error) {
	switch name {
	case Memory, Disk:
		size, err := ParseSize(text)
		return int64(size), err
	case CPU:
		return parseThousandths(text, "CPU", "2, 0.5 or 100m")
	case GPU:
		return parseThousandths(text, "GPU", "2 or 0.5")
	}
	return parseCount(strings.TrimSpace(text))
}

func parseThousandths(text, unit, examples string) (int64, error) {
	var value int64
	text = strings.TrimSpace(text)
	number, suffix, err := cutDecimal(text)
	switch {
	case err != nil:
	case suffix == "":
		value, err = number.times(1000)
	case suffix == "m":
		value, err = number.times(1)
	default:
		err = errSyntax
	}
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, errInexact):
		return 0, refuse(text, "is finer than 0.001 of a %s: use %s or %s", unit, Format(CPU, value), Format(CPU, value+1))
	case errors.Is(err, errTooLarge):
		return 0, refuse(text, "is too large: the most is %s", Format(CPU, Max))
	case errors.Is(err, errNegative):
		return 0, refuse(text, "is negative: use 0 or more %ss, such as %s", unit, examples)
	}
	return 0, refuse(text, "is not a number of %ss: use one such as %s", unit, examples)
}

func parseCount(text string) (int64, error) {
	var value int64
	number, suffix, err := cutDecimal(text)
	if err == nil && suffix != "" {
		return 0, refuse(text, "is not a whole count: use a number such as 2; only memory and disk take a unit")
	}
	if err == nil {
		value, err = number.times(1)
	}
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, errInexact):
		return 0, refuse(text, "is not a whole count: use %d or %d", value, value+1)
	case errors.Is(err, errTooLarge):
		return 0, refuse(text, "is too large: the most is %d", int64(Max))
	case errors.Is(err, errNegative):
		return 0, refuse(text, "is negative: use a whole count of 0 or more")
	}
	return 0, refuse(text, "is not a whole count: use a number such as 2")
}

// ParseAmount reads a resource's name, in any letter case, and its amount. Its errors are *Error.
func ParseAmount(name, text string) (Amount, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if err := CheckName(name); err != nil {
		return Amount{}, asError("", err)
	}
	value, err := Parse(name, text)
	return Amount{name, value}, asError(name, err)
}

// NewList sorts amounts, in place, into a List. Its errors are *Error.
func NewList(amounts []Amount) (List, error) {
	if len(amounts) > MaxResources {
		return nil, errTooManyResources
	}
	slices.SortFunc(amounts, func(a, b Amount) int { return CompareNames(a.Name, b.Name) })
	for i := 1; i < len(amounts); i++ {
		if amounts[i].Name == amounts[i-1].Name {
			return nil, &Error{amounts[i].Name, "is given twice: keep one"}
		}
	}
	return amounts, nil
}

var errTooManyResources = &Error{Message: fmt.Sprintf("there are too many resources: the most is %d", MaxResources)}

// Format spells an amount of the named resource exactly: 28GiB, 0.5, 2.
func Format(name string, value int64) string {
	return string(appendValue(make([]byte, 0, 24), name, value))
}

func appendValue(b []byte, name string, value int64) []byte {
	switch name {
	case Memory, Disk:
		return Size(value).append(b)
	case CPU, GPU:
		return appendThousandths(b, value)
	}
	return strconv.AppendInt(b, value, 10)
}

func appendThousandths(b []byte, value int64) []byte {
	magnitude := uint64(value)
	if value < 0 {
		b, magnitude = append(b, '-'), -magnitude
	}
	b = strconv.AppendUint(b, magnitude/1000, 10)
	if magnitude%1000 != 0 {
		b = append(b, '.')
	}
	for fraction := magnitude % 1000; fraction != 0; fraction = fraction % 100 * 10 {
		b = append(b, '0'+byte(fraction/100))
	}
	return b
}

// String reads as "28GiB memory" or "0.5 cpu".
func (a Amount) String() string { return string(a.append(make([]byte, 0, 48))) }

func (a Amount) append(b []byte) []byte {
	return append(append(appendValue(b, a.Name, a.Value), ' '), a.Name...)
}

// String reads as "28GiB memory, 0.5 cpu", and is empty for an empty list.
func (l List) String() string {
	b := make([]byte, 0, 96)
	for i, a := range l {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = a.append(b)
	}
	return string(b)
}

// ParseList reads amounts as people type them, each like gpu=2.
func ParseList(pairs []string) (List, error) {
	amounts := make([]Amount, len(pairs))
	for i, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, refuse(pair, "has no amount: write it like gpu=2")
		}
		var err error
		if amounts[i], err = ParseAmount(strings.TrimSpace(name), text); err != nil {
			return nil, err
		}
	}
	return NewList(amounts)
}

// CheckProcessGPUs refuses an amount that one process cannot have: it takes part of one device, or whole ones.
func CheckProcessGPUs(value int64) error {
	if whole := value / WholeGPU; whole > 0 && value%WholeGPU != 0 {
		return fmt.Errorf("is %s, but a process takes part of one GPU or whole ones; use %d, %d or an amount below 1", Format(GPU, value), whole, whole+1)
	}
	return nil
}
