package quantity

import (
	"fmt"
	"math/big"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzDurations holds each way of writing one to exact arithmetic, and to Go's own parser where both accept a text.
func FuzzDurations(f *testing.F) {
	for _, seed := range []string{"1h30m", "1.5h", "1-12:00:00", "01:30:00", "1:30", "36500d", "0.000000001s", "2 Days 3 hrs"} {
		f.Add(seed, uint32(36499), uint32(23), uint32(59), uint32(61))
	}
	f.Fuzz(func(t *testing.T, text string, days, hours, minutes, seconds uint32) {
		length, err := ParseLength(text)
		if err != nil {
			require.True(t, utf8.ValidString(err.Error()) && len(err.Error()) < 1000, "%q", err)
		} else {
			require.True(t, 0 <= length && length <= MaxDuration)
			again, err := ParseLength(length.String())
			require.NoError(t, err)
			require.Equal(t, length, again)
			if theirs, err := time.ParseDuration(text); err == nil {
				require.InDelta(t, theirs, time.Duration(length), float64(len(text))) // it rounds each part
			}
		}

		want := (((int64(days)*24+int64(hours))*60)+int64(minutes))*60 + int64(seconds)
		for _, format := range []string{"%d-%02d:%02d:%02d", "%dd%dh%dm%ds", "%d Days %d hr %dMIN %d s"} {
			length, err := ParseLength(fmt.Sprintf(format, days, hours, minutes, seconds))
			if require.Equal(t, want <= int64(MaxDuration)/1e9, err == nil, err); err == nil {
				require.EqualValues(t, want*1e9, length)
			}
		}
	})
}

// FuzzNumbers checks that an amount is exact, or refused, wherever its point and whatever its exponent.
func FuzzNumbers(f *testing.F) {
	f.Add(uint64(4), uint64(611686018427387903), uint8(18), int8(18), uint8(0))
	f.Add(uint64(0), uint64(9765625), uint8(10), int8(0), uint8(1))
	f.Fuzz(func(t *testing.T, whole, fraction uint64, width uint8, exponent int8, kind uint8) {
		units := []struct {
			resource, suffix string
			value            int64
		}{{"licence", "", 1}, {Memory, " KiB", KiB}, {Memory, "g", GiB}, {Memory, "E", 1 << 60}, {CPU, "", 1000}, {GPU, "m", 1}}
		unit, number := units[int(kind)%len(units)], fmt.Sprintf("%d.%0*de%d", whole, width%40, fraction, exponent)
		want, _ := new(big.Rat).SetString(number)
		want.Mul(want, big.NewRat(unit.value, 1))
		value, err := Parse(unit.resource, number+unit.suffix)
		if err == nil {
			require.Equal(t, want.RatString(), fmt.Sprint(value), number)
			require.LessOrEqual(t, value, int64(Max))
		} else if len(fmt.Sprint(whole))+max(int(width%40), len(fmt.Sprint(fraction))) <= maxDigits {
			require.False(t, want.IsInt() && want.Cmp(big.NewRat(Max, 1)) <= 0, "%s: %v", number, err)
		}
	})
}
