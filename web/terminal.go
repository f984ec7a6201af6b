package web

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A screen plays output as a terminal would, as far as colours and progress bars need. Whatever else a program
// sends, such as a link or a title, is dropped: all that reaches the page is text, and classes from a fixed set.
type screen struct {
	rows        [][]glyph
	row, column int
	pen         pen
	// shared says that several processes write, each line after its own label. None may then draw over a label, or
	// over another's line.
	shared bool
}

type glyph struct {
	letter rune
	pen    pen
}

// A pen's colours are 1 to 8, for black, red, green, yellow, blue, magenta, cyan and white; 0 is the default.
type pen struct {
	ink, paper             uint8
	bold, faint, underline bool
}

// A textRun is text in one pen.
type textRun struct{ Class, Text string }

// escape matches a control sequence, with its parameters and final letter; a string such as a title; or a short sequence.
// One that the end of the text cuts short matches too.
var escape = regexp.MustCompile(`\x1b(?:\[([0-?]*)[ -/]*([@-~]|\z)|[\]P_^X][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~]?)`)

// colons reads 38:2::r:g:b as 38;2;r;g;b.
var colons = strings.NewReplacer("::", ";", ":", ";")

// mostRuns bounds the page's size. Before the last so many changes of pen, text is plain.
const mostRuns = 1500

func terminalRuns(output string, shared bool) []textRun {
	if shared {
		output = lastDrawn(output)
	}
	s, from := screen{rows: make([][]glyph, 1), shared: shared}, 0
	for _, at := range escape.FindAllStringSubmatchIndex(output, -1) {
		if s.write(output[from:at[0]]); at[2] >= 0 {
			s.control(output[at[2]:at[3]], output[at[4]:at[5]])
		}
		from = at[1]
	}
	s.write(output[from:])
	return s.runs()
}

// lastDrawn keeps only the latest drawing of each process's progress bar. Where several write at once, each drawing is
// given a line of its own, which begins with the label and a carriage return.
func lastDrawn(output string) string {
	lines, bars := strings.SplitAfter(output, "\n"), map[string]int{} // by label, the line of a bar that is still being drawn
	for i, line := range lines {
		label, text, _ := strings.Cut(line, " ")
		last, drawing := bars[label]
		delete(bars, label)
		if text == "\n" || text == "\r\n" {
			if drawing { // it only ends the bar's line
				lines[i] = ""
			}
		} else if strings.HasPrefix(text, "\r") {
			if bars[label] = i; drawing {
				lines[last] = ""
			}
		}
	}
	return strings.Join(lines, "")
}

func (s *screen) write(text string) {
	for _, letter := range text {
		switch row := &s.rows[s.row]; {
		case letter == '\n':
			if s.row, s.column = s.row+1, 0; s.row == len(s.rows) {
				s.rows = append(s.rows, nil)
			}
		case letter == '\r':
			s.column = s.margin()
		case letter == '\b':
			s.column = max(s.column-1, s.margin())
		case letter != '\t' && unicode.IsControl(letter):
		case s.column < len(*row):
			(*row)[s.column], s.column = glyph{letter, s.pen}, s.column+1
		default: // a cursor that was past the end comes back to it, so that few bytes cannot make a long page
			*row = append(*row, glyph{letter, s.pen})
			s.column = len(*row)
		}
	}
}

// margin is where the present line's own text begins.
func (s *screen) margin() int {
	if !s.shared {
		return 0
	}
	return slices.IndexFunc(s.rows[s.row], func(g glyph) bool { return g.letter == ' ' }) + 1
}

func (s *screen) control(parameters, final string) {
	var numbers []int
	for text := range strings.SplitSeq(colons.Replace(parameters), ";") {
		n, _ := strconv.ParseUint(text, 10, 15) // an empty one is 0
		numbers = append(numbers, int(n))
	}
	row, steps := &s.rows[s.row], max(numbers[0], 1)
	if s.shared && strings.Contains("ABF", final) {
		return
	}
	switch final {
	case "m":
		s.pen.set(numbers)
	case "K":
		switch numbers[0] {
		case 0:
			*row = (*row)[:min(s.column, len(*row))]
		case 2:
			*row = (*row)[:s.margin()]
		}
	case "G":
		s.column = s.margin() + steps - 1
	case "D":
		s.column = max(s.column-steps, s.margin())
	case "F":
		s.row, s.column = max(s.row-steps, 0), 0
	case "A":
		s.row = max(s.row-steps, 0)
	case "B":
		s.row = min(s.row+steps, len(s.rows)-1)
	}
}

func (p *pen) set(codes []int) {
	for len(codes) > 0 {
		code := codes[0]
		switch codes = codes[1:]; {
		case code == 0:
			*p = pen{}
		case code == 1:
			p.bold = true
		case code == 2:
			p.faint = true
		case code == 22:
			p.bold, p.faint = false, false
		case code == 4 || code == 24:
			p.underline = code == 4
		case code/10 == 3 || code/10 == 9:
			p.ink, codes = colourOf(code%10, codes)
		case code/10 == 4 || code/10 == 10:
			p.paper, codes = colourOf(code%10, codes)
		}
	}
}

// colourOf takes the last digit of a code, and for an 8 the codes that spell its colour. It gives the nearest of the
// eight colours, which the themes keep readable.
func colourOf(digit int, codes []int) (colour uint8, rest []int) {
	nearest := func(levels ...int) (colour uint8) {
		for bit, level := range levels {
			if 3*level > 2*slices.Max(levels) {
				colour |= 1 << bit
			}
		}
		return colour + 1
	}
	switch {
	case digit < 8:
		return uint8(digit) + 1, codes
	case digit == 9:
		return 0, codes
	case len(codes) >= 4 && codes[0] == 2:
		return nearest(codes[1:4]...), codes[4:]
	case len(codes) < 2:
		return 0, nil
	case codes[1] < 16:
		return uint8(codes[1]%8) + 1, codes[2:]
	case codes[1] < 232:
		cube := codes[1] - 16
		return nearest(cube/36, cube/6%6, cube%6), codes[2:]
	}
	return 1, codes[2:] // a grey
}

func (p pen) class() string {
	var names []string
	for _, part := range []struct {
		name string
		on   bool
	}{{"i" + strconv.Itoa(int(p.ink)), p.ink > 0}, {"p" + strconv.Itoa(int(p.paper)), p.paper > 0}, {"b", p.bold}, {"f", p.faint}, {"u", p.underline}} {
		if part.on {
			names = append(names, part.name)
		}
	}
	return strings.Join(names, " ")
}

func (s *screen) runs() (runs []textRun) {
	var text strings.Builder
	var current pen
	flush := func() {
		if text.Len() > 0 {
			runs = append(runs, textRun{current.class(), text.String()})
			text.Reset()
		}
	}
	for i, row := range s.rows {
		if i > 0 {
			text.WriteByte('\n')
		}
		for _, g := range row {
			if g.pen != current {
				flush()
				current = g.pen
			}
			text.WriteRune(g.letter)
		}
	}
	flush()
	if plain := len(runs) - mostRuns; plain > 0 {
		for _, run := range runs[:plain] {
			text.WriteString(run.Text)
		}
		runs = slices.Replace(runs, 0, plain, textRun{Text: text.String()})
	}
	return runs
}

// lastOf returns about the last so many bytes of some runs, and whether there were more.
func lastOf(runs []textRun, size int) ([]textRun, bool) {
	for i, run := range slices.Backward(runs) {
		if size -= len(run.Text); size < 0 {
			runs[i].Text = strings.ToValidUTF8(run.Text[-size:], "")
			return runs[i:], true
		}
	}
	return runs, false
}
