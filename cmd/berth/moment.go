package main

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// moment is a time as typed: exact, or as a distance from now.
type moment struct {
	at       time.Time
	distance time.Duration
}

// momentLayouts is a date, and perhaps a time, seconds and a zone, as programs print them.
var momentLayouts = func() []string {
	layouts := []string{time.DateOnly}
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			layouts = append(layouts, time.DateOnly+clock+zone)
		}
	}
	return layouts
}()

var timeOfDay = regexp.MustCompile(`^\d\d?(:\d\d){1,2}$`)

func (m *moment) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	for _, layout := range momentLayouts {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(typed), time.Local); err == nil {
			*m = moment{at: at}
			return nil
		}
	}
	distance, err := quantity.ParseDuration(typed)
	if timeOfDay.MatchString(typed) {
		return fmt.Errorf("%q could be a time of day or a distance from now: give its date, like \"%s %[1]s\", or units, like 1h30m", typed, time.Now().Format(time.DateOnly))
	} else if err != nil {
		return fmt.Errorf("%q is not a time: write it like 2030-06-01, \"2030-06-01 18:00\" or 2030-06-01T18:00:00Z, or as a distance from now, like 2d", typed)
	}
	*m = moment{distance: time.Duration(distance)}
	return nil
}

// ahead takes a distance to lie in the future. A flag that was not given is the zero time.
func (m *moment) ahead() time.Time { return m.resolve(1) }

// ago takes a distance to lie in the past.
func (m *moment) ago() time.Time { return m.resolve(-1) }

func (m *moment) resolve(direction int64) time.Time {
	switch {
	case m == nil:
		return time.Time{}
	case m.at.IsZero():
		return time.Now().Add(time.Duration(direction * int64(m.distance))).UTC()
	}
	return m.at.UTC()
}
