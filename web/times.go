package web

import (
	"errors"
	"regexp"
	"time"
	_ "time/tzdata" // the reader's zone, on a server that has no zone files

	"github.com/berth/berth/nodepool/quantity"
)

// Pages give times in UTC, each in a <time> element, which page.js puts in the reader's zone.

func stamp(t time.Time) string   { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") }
func instant(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// relative is "5m ago" or "in 2h".
func relative(t time.Time) string {
	if d := time.Until(t); d > time.Second {
		return "in " + quantity.Rough(d)
	}
	return quantity.Rough(time.Since(t)) + " ago"
}

// latest is relative for a time by which something will have happened.
func latest(t time.Time) string {
	if d := time.Until(t); d > 0 {
		return "in " + quantity.RoughUp(d)
	}
	return "now"
}

// A phrase is part of a sentence, and the time that follows it, if any.
type phrase struct {
	Text string
	Time *time.Time
}

var rawTime = regexp.MustCompile(`\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// phrases picks the times out of one of the scheduler's sentences.
func phrases(sentence string) (all []phrase) {
	from := 0
	for _, at := range rawTime.FindAllStringIndex(sentence, -1) {
		if t, err := time.Parse(time.RFC3339, sentence[at[0]:at[1]]); err == nil {
			all, from = append(all, phrase{sentence[from:at[0]], &t}), at[1]
		}
	}
	return append(all, phrase{Text: sentence[from:]})
}

// zone is the reader's, as their browser has last told; UTC if it has not.
func (v *visit) zone() *time.Location {
	if cookie, err := v.Cookie("berth_zone"); err == nil {
		if zone, err := time.LoadLocation(cookie.Value); err == nil {
			return zone
		}
	}
	return time.UTC
}

const typedTime = "2006-01-02 15:04"

// asTyped is the plainest text that timeAfter reads as exactly t. In an hour that the clocks repeat, that may need an offset.
func asTyped(t time.Time, zone *time.Location) string {
	for _, layout := range []string{typedTime, time.DateTime + ".999999999"} {
		text := t.In(zone).Format(layout)
		if read, _ := time.ParseInLocation(layout, text, zone); read.Equal(t) {
			return text
		}
	}
	return t.In(zone).Format(time.RFC3339Nano)
}

// timeAfter reads a time in a zone, or a length of time after start.
func timeAfter(start time.Time, zone *time.Location) func(string) (time.Time, error) {
	return func(text string) (time.Time, error) {
		for _, layout := range []string{typedTime, "2006-01-02T15:04", time.DateTime, time.DateOnly, time.RFC3339} {
			if t, err := time.ParseInLocation(layout, text, zone); err == nil {
				return t, nil
			}
		}
		length, err := quantity.ParseDuration(text)
		if err != nil {
			return start, errors.New("write a time, such as 2030-05-01 18:00, or a length of time, such as 4h")
		}
		return start.Add(time.Duration(length)), nil
	}
}
