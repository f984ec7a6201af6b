package quantity

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/prose"
)

// maxDigits is how many decimal digits always fit in a uint64.
const maxDigits = 19

var (
	errSyntax   = errors.New("not a number")
	errNegative = errors.New("negative")
	errTooLarge = errors.New("too large")
	errInexact  = errors.New("inexact")
)

// decimal is digits × 10^exponent.
type decimal struct {
	digits   uint64
	exponent int
	// cut records that digits past maxDigits were dropped, and not all were 0.
	cut bool
}

// cutDecimal reads a number such as 28, 1.5, .5 or 1e3 from the start of text.
func cutDecimal(text string) (d decimal, rest string, err error) {
	if strings.HasPrefix(text, "-") {
		return d, "", errNegative
	}
	i, kept, point, seen := 0, 0, false, false
	for ; i < len(text); i++ {
		c := text[i]
		if c == '.' && !point {
			point = true
			continue
		}
		if !isDigit(c) {
			break
		}
		seen = true
		if point {
			d.exponent--
		}
		if kept == maxDigits {
			d.exponent++
			d.cut = d.cut || c != '0'
		} else if d.digits = d.digits*10 + uint64(c-'0'); d.digits > 0 {
			kept++
		}
	}
	if !seen {
		return d, "", errSyntax
	}
	exponent, rest := cutExponent(text[i:])
	d.exponent += exponent
	return d, strings.TrimSpace(rest), nil
}

// cutExponent reads e3 or E-2. An E with no digits after it is a unit, and is left.
func cutExponent(text string) (exponent int, rest string) {
	if len(text) < 2 || text[0] != 'e' && text[0] != 'E' {
		return 0, text
	}
	end := 2
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	n, err := strconv.ParseInt(text[1:end], 10, 16)
	if err != nil {
		return 0, text
	}
	return int(n), text[end:]
}

// times returns d × unit. With errInexact it returns the product rounded down.
func (d decimal) times(unit int64) (int64, error) {
	hi, lo := bits.Mul64(d.digits, uint64(unit))
	inexact := d.cut
	for e := d.exponent; e < 0 && hi|lo != 0; e++ {
		var remainder uint64
		lo, remainder = bits.Div64(hi%10, lo, 10)
		hi /= 10
		inexact = inexact || remainder != 0
	}
	for e := d.exponent; e > 0 && hi == 0 && lo != 0; e-- {
		hi, lo = bits.Mul64(lo, 10)
	}
	switch {
	case hi != 0 || lo > Max:
		return 0, errTooLarge
	case inexact:
		return int64(lo), errInexact
	}
	return int64(lo), nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// refuse words an error about text, which is quoted and cut short since it is the user's.
func refuse(text, format string, args ...any) error {
	return fmt.Errorf("%s %s", prose.Quote(text), fmt.Sprintf(format, args...))
}
