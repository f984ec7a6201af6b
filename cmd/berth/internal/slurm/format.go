package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// field is something that a listing can show of a T.
type field[T any] struct {
	letter byte   // in --format; 0 for none
	names  string // in lists of fields, with spaces between
	header string
	of     func(T) string
}

// column is a field as a format places it.
type column[T any] struct {
	*field[T]
	width         int // 0 is as wide as it comes
	right, uncut  bool
	before, after string
}

// widest keeps a typing slip from filling the memory.
const widest = 10_000

func fieldNamed[T any](fields []field[T], name string) (*field[T], error) {
	var known []string
	for i := range fields {
		for spelt := range strings.FieldsSeq(fields[i].names) {
			if known = append(known, spelt); strings.EqualFold(spelt, name) {
				return &fields[i], nil
			}
		}
	}
	return nil, fmt.Errorf("the field %s is not supported: there are %s", prose.Quote(name), strings.Join(known, " "))
}

func fieldLettered[T any](fields []field[T], letter byte) (*field[T], error) {
	if i := slices.IndexFunc(fields, func(f field[T]) bool { return f.letter == letter && letter != 0 }); i >= 0 {
		return &fields[i], nil
	}
	var known []byte
	for _, f := range fields {
		if f.letter != 0 {
			known = append(known, ' ', '%', f.letter)
		}
	}
	return nil, fmt.Errorf("the field %%%c is not supported: there are%s", letter, known)
}

// cutWidth reads the .18 that may begin a text.
func (c *column[T]) cutWidth(text string) (rest string) {
	text, c.right = strings.CutPrefix(text, ".")
	rest = strings.TrimLeft(text, "0123456789")
	width, _ := strconv.Atoi(text[:len(text)-len(rest)])
	c.width = min(width, widest)
	return rest
}

// parseFormat reads such as "%.18i %t".
func parseFormat[T any](fields []field[T], format string) (columns []column[T], err error) {
	before, rest, more := strings.Cut(format, "%")
	for ; more; before = "" {
		c := column[T]{before: before}
		if rest = c.cutWidth(rest); rest == "" {
			return nil, fmt.Errorf("the format %s ends within a field", prose.Quote(format))
		} else if c.field, err = fieldLettered(fields, rest[0]); err != nil {
			return nil, err
		}
		c.after, rest, more = strings.Cut(rest[1:], "%")
		columns = append(columns, c)
	}
	if columns == nil {
		return nil, fmt.Errorf("the format %s has no field, such as %%%c", prose.Quote(format), fields[0].letter)
	}
	return columns, nil
}

// parseLongFormat reads such as "JobID,Name:.30|".
func parseLongFormat[T any](fields []field[T], format string) (columns []column[T], err error) {
	for entry := range strings.SplitSeq(strings.Trim(format, ","), ",") {
		name, spec, sized := strings.Cut(entry, ":")
		c := column[T]{width: 20}
		if c.field, err = fieldNamed(fields, strings.TrimSpace(name)); err != nil {
			return nil, err
		} else if sized {
			c.after = c.cutWidth(spec)
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// columnsOf returns those of --Format or --format, or of the variables for them, or else of the usual format.
func columnsOf[T any](fields []field[T], options stated, env variables, prefix, usual string) ([]column[T], error) {
	long, short := options.last("Format"), options.last("format")
	if long+short == "" && !options.has("long") {
		long, short = env[prefix+"_FORMAT2"], env[prefix+"_FORMAT"]
	}
	if long != "" {
		return parseLongFormat(fields, long)
	}
	return parseFormat(fields, cmp.Or(short, usual))
}

// appendCell cuts or pads a value to the column's width.
func (c *column[T]) appendCell(line []byte, value string) []byte {
	value = render.Text(value)
	spare := c.width - utf8.RuneCountInString(value)
	if c.width > 0 && spare < 0 && !c.uncut {
		value = string([]rune(value)[:c.width])
	}
	if line = append(line, c.before...); !c.right {
		line = append(line, value...)
	}
	for range spare {
		line = append(line, ' ')
	}
	if c.right {
		line = append(line, value...)
	}
	return append(line, c.after...)
}

func appendLine[T any](line []byte, columns []column[T], item T) []byte {
	for i := range columns {
		line = columns[i].appendCell(line, columns[i].of(item))
	}
	return append(line, '\n')
}

func header[T any](columns []column[T]) (line []byte) {
	for i := range columns {
		line = columns[i].appendCell(line, columns[i].header)
	}
	return append(line, '\n')
}

// sorter gathers lines by the values of some fields, and keeps the order in which those that tie came.
type sorter[T any] struct {
	keys   []*field[T]
	signs  []int
	groups map[string]*[]byte // by the values, each with a NUL after it
	key    []byte
}

// newSorter reads such as "P,-t".
func newSorter[T any](fields []field[T], order string) (*sorter[T], error) {
	s := &sorter[T]{groups: map[string]*[]byte{}}
	for _, entry := range entriesOf([]string{order}) {
		letter := strings.TrimLeft(entry, "+-#")
		key, err := fieldNamed(fields, letter)
		if len(letter) == 1 {
			key, err = fieldLettered(fields, letter[0])
		}
		if err != nil {
			return nil, fmt.Errorf("--sort: %w", err)
		}
		s.keys, s.signs = append(s.keys, key), append(s.signs, map[bool]int{false: 1, true: -1}[entry[0] == '-'])
	}
	return s, nil
}

func (s *sorter[T]) add(columns []column[T], item T) {
	s.key = s.key[:0]
	for _, key := range s.keys {
		s.key = append(append(s.key, key.of(item)...), 0)
	}
	lines := s.groups[string(s.key)]
	if lines == nil {
		lines = new([]byte)
		s.groups[string(s.key)] = lines
	}
	*lines = appendLine(*lines, columns, item)
}

func (s *sorter[T]) sorted() (lines [][]byte) {
	var all [][]string
	for key := range s.groups {
		all = append(all, strings.Split(key, "\x00"))
	}
	slices.SortFunc(all, func(a, b []string) (order int) {
		for i := 0; order == 0 && i < len(s.keys); i++ {
			order = s.signs[i] * compareValues(a[i], b[i])
		}
		return order
	})
	return each(all, func(values []string) []byte { return *s.groups[strings.Join(values, "\x00")] })
}

// compareValues goes by number where both begin with a digit: a length of time has more parts the longer it is.
func compareValues(a, b string) int {
	const digits = "0123456789"
	numberA, numberB := len(a)-len(strings.TrimLeft(a, digits)), len(b)-len(strings.TrimLeft(b, digits))
	if numberA == 0 || numberB == 0 {
		return cmp.Compare(a, b)
	}
	parts := func(value string) int { return strings.Count(value, ":") + strings.Count(value, "-") }
	scale := func(value string) int { return strings.Index("KMGT", value[len(value)-1:]) }
	if strings.Contains(a+b, "_") { // the ids of tasks
		return cmp.Or(cmp.Compare(numberA, numberB), cmp.Compare(a[:numberA], b[:numberB]), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	}
	return cmp.Or(cmp.Compare(parts(a), parts(b)), cmp.Compare(scale(a), scale(b)), cmp.Compare(numberA, numberB), cmp.Compare(a, b))
}

// clock spells a length of time as [D-]HH:MM:SS.
func clock(d time.Duration) string {
	seconds := int64(d / time.Second)
	text := make([]byte, 0, 16)
	if seconds >= 86400 {
		text = append(strconv.AppendInt(text, seconds/86400, 10), '-')
	}
	for _, part := range [...]int64{seconds / 3600 % 24, seconds / 60 % 60, seconds % 60} {
		text = append(text, byte('0'+part/10), byte('0'+part%10), ':')
	}
	return string(text[:len(text)-1])
}

// shortClock leaves out the zeros before M:SS.
func shortClock(d time.Duration) string {
	text := clock(d)
	if d >= 24*time.Hour {
		return text
	}
	return strings.TrimPrefix(strings.TrimPrefix(text, "00:"), "0")
}

// moment spells a time in the local zone.
func moment(t time.Time, unknown string) string {
	if t.IsZero() {
		return unknown
	}
	return t.Local().Format("2006-01-02T15:04:05")
}

// size spells bytes in the largest of M, G and T that is exact, or else rounded up to M.
func size(bytes int64) string {
	amount, units := (bytes+quantity.MiB-1)/quantity.MiB, "MGT"
	for amount > 0 && amount%1024 == 0 && len(units) > 1 {
		amount, units = amount/1024, units[1:]
	}
	return strconv.FormatInt(amount, 10) + units[:1]
}

func orNull(text string) string { return cmp.Or(text, "(null)") }

// always is the field of something that Berth does not have.
func always[T any](text string) func(T) string { return func(T) string { return text } }

const dateLine = "Mon Jan 02 15:04:05 2006"
