package option

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// ParseLength reads MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]. 0 is no limit.
func ParseLength(text string) (quantity.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "unlimited" || text == "infinite" || text == "-1" {
		return 0, nil
	}
	if colons := strings.Count(text, ":"); colons < 2 && !strings.Contains(text, "-") {
		text = "0:" + text + strings.Repeat(":0", 1-colons)
	}
	length, err := quantity.ParseLength(text)
	if err != nil || strings.Trim(text, "0123456789:-") != "" {
		return 0, errors.New("is not a length of time, up to 100 years: write minutes, MM:SS, HH:MM:SS or D-HH[:MM[:SS]]")
	}
	return length, nil
}

// ParseSize reads a size whose unit is K, M, G or T, all binary, and M unless stated.
func ParseSize(text string) (int64, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(text, "KMGTIB")
	unit := text[len(number):]
	size, err := quantity.ParseSize(number + cmp.Or(unit, "M")[:1] + "iB")
	if err != nil || len(unit) > 1 && unit[1:] != "B" && unit[1:] != "IB" {
		return 0, errors.New("is not a size: write it like 500 (megabytes), 500M or 8G")
	}
	return int64(size), nil
}

// ParseSignal reads a name or a number, and returns one of model.SignalNames.
func ParseSignal(text string) (string, error) {
	if number, err := strconv.Atoi(text); err == nil {
		text = unix.SignalName(syscall.Signal(number))
	}
	if name := model.SignalName(text); name != "" {
		return name, nil
	}
	return "", errors.New("is not a signal that can be sent: use " + prose.ListUpTo(model.SignalNames, "or", len(model.SignalNames)))
}

// Direction says what a time of day with no date means.
type Direction int

// The directions.
const (
	Today Direction = iota
	Ahead           // tomorrow's, if today's has passed
)

var (
	fromNow    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^now(?:([+-]\d{1,9}) ?([a-z]*))?$`) })
	namedTimes = map[string]string{"midnight": "00:00", "elevenses": "11:00", "noon": "12:00", "fika": "15:00", "teatime": "16:00"}
	timeUnits  = map[string]int64{"": 1, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}

	clockLayouts = []string{"15:04", "15:04:05", "3:04pm", "3:04:05pm", "3:04 pm", "3:04:05 pm"}
	dateLayouts  = []string{
		"2006-01-02", "2006-01-02t15:04", "2006-01-02t15:04:05", "2006-01-02-15:04:05", "2006-01-02 15:04", "2006-01-02 15:04:05",
		"01/02/06", "01/02/06-15:04", "01/02/06-15:04:05", "010206",
	}
)

// ParseTime reads a moment in now's zone: a date, a time of day, a word such as tomorrow, or a distance such as now+2hours.
func ParseTime(text string, now time.Time, direction Direction) (time.Time, error) {
	now, text = cmp.Or(now, time.Now()), strings.ToLower(strings.TrimSpace(text))
	year, month, day := now.Date()
	if days, found := map[string]int{"today": 0, "tomorrow": 1}[text]; found {
		return time.Date(year, month, day+days, 0, 0, 0, 0, now.Location()), nil
	}
	if parts := fromNow().FindStringSubmatch(text); parts != nil {
		count, _ := strconv.ParseInt(parts[1], 10, 64)
		if unit := timeUnits[strings.TrimSuffix(parts[2], "s")]; unit > 0 && max(count, -count)*unit < 100*365*86400 {
			return now.Add(time.Duration(count*unit) * time.Second), nil
		}
	}
	for _, layout := range clockLayouts {
		if clock, err := time.Parse(layout, cmp.Or(namedTimes[text], text)); err == nil {
			at := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if direction == Ahead && at.Before(now) {
				at = at.AddDate(0, 0, 1)
			}
			return at, nil
		}
	}
	for _, layout := range dateLayouts {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("is not a time: write it like 16:00, now+2hours, tomorrow or 2030-06-01T18:00")
}

// Ref is a job, or some tasks of an array.
type Ref struct {
	Job   int64
	Tasks string // their indices; empty for the whole job
}

// rawDigits is how many digits the index has in a task's raw id. Slurm gives each task a number of its own, with which
// scripts name their scratch directories and do arithmetic, so task 7 of job 41 is 410000000007.
const (
	rawDigits = 10
	rawBase   = 10_000_000_000
)

// RawID returns the number that stands for one task of an array.
func RawID(job int64, index int32) int64 { return job*rawBase + int64(index) }

// ParseRef reads 41, 41_7, 41_[3-5%2], 41_* or a raw id.
func ParseRef(text string) (Ref, error) {
	id, tasks, some := strings.Cut(strings.TrimSpace(text), "_")
	number, err := strconv.ParseUint(id, 10, 63)
	ref := Ref{Job: int64(number)}
	if number >= rawBase && !some {
		ref.Job, tasks, some = int64(number/rawBase), strconv.FormatUint(number%rawBase, 10), true
	}
	if err == nil && some && tasks != "*" {
		var indices model.Array
		tasks, _, _ = strings.Cut(strings.Trim(tasks, "[]"), "%")
		indices, err = model.ParseArray(tasks)
		ref.Tasks = indices.String()
	}
	if err != nil || ref.Job >= rawBase {
		return Ref{}, fmt.Errorf("Invalid job id %s", prose.Clip(text, 80)) //nolint:staticcheck // Slurm's words
	}
	return ref, nil
}

func (r Ref) String() string { return strings.TrimSuffix(fmt.Sprintf("%d_%s", r.Job, r.Tasks), "_") }

// FillPattern rewrites the fields of a file's name, such as %j and %4a. One for which fill returns false is text.
func FillPattern(pattern string, literal func(string) string, fill func(field byte, width int) (string, bool)) string {
	if strings.Contains(pattern, `\`) { // which turns the fields off
		return literal(strings.ReplaceAll(pattern, `\`, ""))
	}
	var name strings.Builder
	for {
		before, rest, found := strings.Cut(pattern, "%")
		if name.WriteString(before); !found {
			return name.String()
		}
		after := strings.TrimLeft(rest, "0123456789")
		width, _ := strconv.Atoi(rest[:len(rest)-len(after)])
		value, known := "", false
		if after != "" {
			value, known = fill(after[0], min(width, 10))
		}
		if known {
			name.WriteString(value)
			pattern = after[1:]
		} else {
			name.WriteString(literal("%"))
			pattern = strings.TrimPrefix(rest, "%")
		}
	}
}

func parseNodes(v string) ([]string, error) {
	if v == "" {
		return nil, nil
	}
	names, err := hostlist.Expand(v)
	if err != nil {
		return nil, fmt.Errorf("is not a list of nodes: %w", err)
	}
	return names, nil
}

// mostCount keeps every product of counts within 64 bits.
const mostCount = math.MaxInt32 >> 10

func parseWhole(v string) (int, error) {
	if n, err := strconv.Atoi(strings.TrimSpace(v)); err == nil && n >= 0 && n <= mostCount {
		return n, nil
	}
	return 0, fmt.Errorf("is not a whole number up to %d", mostCount)
}

func parseCount(v string) (int, error) {
	if n, err := parseWhole(v); err != nil || n > 0 {
		return n, err
	}
	return 0, errors.New("must be at least 1")
}
