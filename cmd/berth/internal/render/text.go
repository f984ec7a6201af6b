// Package render turns the API's answers into text for people.
//
// Everything that it prints passes through Text, so no name, label or reason can move the cursor,
// change colours or forge a line.
package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s on one line, with every character that a terminal would obey spelt as an escape.
func Text(s string) string {
	if plain(s) || utf8.ValidString(s) && !strings.ContainsFunc(s, obeyed) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if obeyed(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// plain is the quick test for printable ASCII, which nearly all text is.
func plain(s string) bool {
	for i := range len(s) {
		if s[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

func obeyed(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line prints one line, whatever its arguments hold. A failed write is for the caller's buffer to report.
func Line(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, Text(fmt.Sprintf(format, args...))+"\n")
}

// Document prints text that has lines of its own, such as a configuration or a difference.
func Document(w io.Writer, text string) {
	for line := range strings.Lines(text) {
		Line(w, "%s", strings.TrimRight(line, "\r\n"))
	}
}
