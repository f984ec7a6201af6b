package render

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// JSON prints a value as indented JSON.
func JSON[T any](w io.Writer, value T) error { return writeJSON(w, value, jsontext.WithIndent("  ")) }

// JSONLine prints a value as JSON on one line.
func JSONLine[T any](w io.Writer, value T) error {
	return writeJSON(w, value, jsontext.Multiline(false))
}

func writeJSON[T any](w io.Writer, value T, layout json.Options) error {
	data, err := json.Marshal(value, layout, json.Deterministic(true))
	if err != nil {
		return err
	}
	// JSON escapes only the control characters below the space. The others can occur only inside strings.
	var safe bytes.Buffer
	for {
		at := bytes.IndexFunc(data, func(r rune) bool { return r > '~' && obeyed(r) })
		if at < 0 {
			break
		}
		r, size := utf8.DecodeRune(data[at:])
		fmt.Fprintf(&safe, `%s\u%04x`, data[:at], r)
		data = data[at+size:]
	}
	_, err = fmt.Fprintf(w, "%s%s\n", &safe, data)
	return err
}
