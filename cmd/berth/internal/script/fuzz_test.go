package script

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// FuzzClean checks that a script reads the same however an editor saves it, and that each directive is the line that it names.
func FuzzClean(f *testing.F) {
	f.Add([]byte("#!/bin/sh\r\n  #BERTH -n 2 # two\n\nwork <<E\n#SBATCH -x\nE\n"))
	f.Add([]byte("#!/bin/sh\n#BERTH -n 2\rwork\r"))
	f.Add([]byte("\uFEFF\uFEFF#!/bin/bash\nwork"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Clean(data)
		if err != nil {
			return
		}
		require.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00") && !strings.HasPrefix(text, "\uFEFF"))
		require.LessOrEqual(t, len(text), 2*len(data))
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		for _, saved := range []string{windows, "\uFEFF" + windows, wide} {
			again, err := Clean([]byte(saved))
			require.NoError(t, err)
			require.Equal(t, text, again)
		}
		lines, late := strings.Split(text, "\n"), false
		for _, line := range lines {
			late = late || isCommand(strings.TrimSpace(line))
			require.True(t, late || !strings.Contains(line, "\r"), "a command would be lost in a comment")
		}
		for _, d := range Directives(text) {
			require.True(t, strings.EqualFold(strings.TrimSpace(lines[d.Line-1]), string(d.Dialect)+d.Text))
		}
	})
}

// FuzzWords checks that quoted words come back whole, whatever comment follows them.
func FuzzWords(f *testing.F) {
	f.Add(`-o 'a #b' "c\" #d" e\ #f g#h`, `it's "open`)
	f.Add("'"+strings.Repeat(" #", 50_000), "")
	f.Fuzz(func(t *testing.T, text, remark string) {
		words, err := Directive{Text: text}.Words()
		if err != nil {
			return
		}
		require.LessOrEqual(t, len(strings.Join(words, "")), len(text))
		quoted := make([]string, len(words))
		for i, word := range words {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		again, err := Directive{Text: " " + strings.Join(quoted, " ") + " #" + remark}.Words()
		require.NoError(t, err)
		require.True(t, slices.Equal(words, again), "%q and %q", words, again)
		if !strings.ContainsAny(text, "#\u00A0") {
			want, _ := shellquote.Split(text)
			require.Equal(t, want, words)
		}
	})
}
