package render

import (
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Output passes a job's output to a terminal. It lets through what colours and progress bars need, and
// spells out every other control character, as Text does.
type Output struct {
	w       io.Writer
	pending string // the start of a character or sequence that the next write may finish
	styled  bool
}

var (
	harmless   = regexp.MustCompile(`[\n\r\t\x08]+|\x1b\[[0-9;:]{0,64}[mK]`)
	unfinished = regexp.MustCompile(`^\x1b(\[[0-9;:]{0,64})?$`)
)

// NewOutput returns an Output that writes to w.
func NewOutput(w io.Writer) *Output { return &Output{w: w} }

func (o *Output) Write(data []byte) (int, error) {
	text := o.pending + string(data)
	end := len(text)
	if i := strings.LastIndexByte(text, '\x1b'); i >= 0 && unfinished.MatchString(text[i:]) {
		end = i
	}
	for i := max(end-utf8.UTFMax+1, 0); i < end; i++ {
		if end == len(text) && !utf8.FullRuneInString(text[i:]) {
			end = i
		}
	}
	text, o.pending = text[:end], text[end:]

	var safe strings.Builder
	from := 0
	for _, span := range harmless.FindAllStringIndex(text, -1) {
		safe.WriteString(Text(text[from:span[0]]) + text[span[0]:span[1]])
		from, o.styled = span[1], o.styled || text[span[0]] == '\x1b'
	}
	_, err := io.WriteString(o.w, safe.String()+Text(text[from:]))
	return len(data), err
}

// Close leaves the terminal in its usual colours.
func (o *Output) Close() {
	last := Text(o.pending)
	if o.styled {
		last += "\x1b[m"
	}
	_, _ = io.WriteString(o.w, last)
}
