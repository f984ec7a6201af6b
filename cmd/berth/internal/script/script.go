// Package script reads a batch script: its text, and the directives in the comments at its top.
package script

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/kballard/go-shellquote"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Dialect is the word that begins a directive.
type Dialect string

// The dialects.
const (
	Berth Dialect = "#BERTH"
	Slurm Dialect = "#SBATCH"
)

// Directive is a comment that holds flags.
type Directive struct {
	Dialect Dialect
	Line    int
	Text    string // what follows the dialect's word
	Late    bool   // it comes after the first command
	Quoted  bool   // it comes after the start of a here-document, so it may be for a script that this one writes
}

// directive takes #berth too if a flag follows, which tells it from a command that has been turned off.
var directive = regexp.MustCompile(`^(?:(#BERTH|#SBATCH)\b(.*)|(?i:#berth)(\s+-.*))`)

// lineEnd is that of Windows, also in a file that has been converted twice.
var lineEnd = regexp.MustCompile(`\r+\n`)

// Clean returns a script as it would be had no editor added a byte order mark or carriage returns.
func Clean(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	text, number, top := lineEnd.ReplaceAllLiteralString(strings.TrimLeft(string(data), "\uFEFF"), "\n"), 0, true
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("line %d is not UTF-8 text: save a script as that, and run any other program after --", number)
		}
		// The rest of the script could be one comment, and succeed.
		if top = top && !isCommand(strings.TrimSpace(line)); (top || number == 1) && strings.Contains(line, "\r") {
			return "", fmt.Errorf("line %d ends in a bare carriage return: save it with Unix or Windows line endings", number)
		}
	}
	if body := strings.TrimSpace(text); body == "" {
		return "", errors.New("it is empty")
	} else if strings.HasPrefix(body, "#!") && !strings.HasPrefix(text, "#!") {
		return "", errors.New("its #! line is not at the very start, so /bin/sh would run it: remove the blank space before that")
	}
	return text, nil
}

// Directives returns those of a script, in order.
func Directives(text string) (all []Directive) {
	var at Directive
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		at.Line++
		line = strings.TrimSpace(line)
		if parts := directive.FindStringSubmatch(line); parts != nil {
			at.Dialect, at.Text = cmp.Or(Dialect(parts[1]), Berth), parts[2]+parts[3]
			all = append(all, at)
		} else if isCommand(line) {
			at.Late, at.Quoted = true, at.Quoted || strings.Contains(line, "<<")
		}
	}
	return all
}

// Miscased returns the lines before the first command that would be Slurm's directives, were #SBATCH in capitals.
func Miscased(text string) (lines []int) {
	number := 0
	for line := range strings.Lines(text) {
		if number++; isCommand(strings.TrimSpace(line)) {
			break
		} else if words := strings.Fields(line); len(words) > 1 && words[1][0] == '-' && words[0] != string(Slurm) && strings.EqualFold(words[0], string(Slurm)) {
			lines = append(lines, number)
		}
	}
	return lines
}

func isCommand(trimmed string) bool { return trimmed != "" && trimmed[0] != '#' }

// beforeComment matches up to the first # that begins a word outside quotes.
var beforeComment = regexp.MustCompile(`(?s)^((?:[^\\'"]|\\.|'[^']*'|"(?:[^\\"]|\\.)*")*?)[ \t]#`)

// Words splits the directive as a shell would, with nothing expanded, and leaves out a trailing comment.
func (d Directive) Words() ([]string, error) {
	d.Text = strings.ReplaceAll(d.Text, "\u00A0", " ") // as copied from a web page
	if parts := beforeComment.FindStringSubmatch(d.Text); parts != nil {
		d.Text = parts[1]
	}
	words, err := shellquote.Split(d.Text)
	if err != nil {
		return nil, errors.New("a quotation is left open, or the line ends in a backslash: each line must be whole by itself")
	}
	return words, nil
}
