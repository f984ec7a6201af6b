package quantity

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	clockWithDays = regexp.MustCompile(`^(\d+)-(\d+)(?::(\d+)(?::(\d+))?)?$`)
	clockInThree  = regexp.MustCompile(`^()(\d+):(\d+):(\d+)$`)
	clockInTwo    = regexp.MustCompile(`^(\d+):(\d+)$`)
)

// ParseLength is ParseDuration, and also reads HOURS:MINUTES:SECONDS and DAYS-HOURS[:MINUTES[:SECONDS]]. It is not
// for text that could be a date or a time of day instead.
func ParseLength(text string) (Duration, error) {
	text = strings.TrimSpace(text)
	if parts := clockInTwo.FindStringSubmatch(text); parts != nil {
		long, longErr := ParseDuration(parts[1] + "h" + parts[2] + "m")
		short, _ := ParseDuration(parts[1] + "m" + parts[2] + "s")
		if longErr != nil {
			return 0, refuse(text, "is too long: the most is %s", MaxDuration)
		} else if long == 0 {
			return 0, nil
		}
		return 0, refuse(text, "could be hours and minutes, or minutes and seconds: write %s or %s", long, short)
	}
	for _, clock := range [...]*regexp.Regexp{clockWithDays, clockInThree} {
		if parts := clock.FindStringSubmatch(text); parts != nil {
			length, err := sumDurations(cmp.Or(parts[1], "0") + "d" + parts[2] + "h" + cmp.Or(parts[3], "0") + "m" + cmp.Or(parts[4], "0") + "s")
			if err != nil {
				return 0, refuse(text, "is too long: the most is %s", MaxDuration)
			}
			return length, nil
		}
	}
	return ParseDuration(text)
}
