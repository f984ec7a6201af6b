package ducc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"
	"unicode"

	unicodetext "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// read returns a file's text, with \n for each line end. Its errors leave the path out.
func (im *importer) read(path string) (string, error) {
	var data []byte
	file, err := im.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		text := transform.NewReader(file, unicodetext.BOMOverride(unicodetext.UTF8.NewDecoder()))
		data, err = io.ReadAll(io.LimitReader(text, config.MaxBytes+1))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	}
	if len(data) > config.MaxBytes {
		return "", fmt.Errorf("it is larger than %s", quantity.Size(config.MaxBytes))
	}
	return lineEnds.Replace(string(data)), err
}

// readOptional returns the text of a file that a site need not have.
func (im *importer) readOptional(path string) string {
	text, err := im.read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		im.fault(Position{File: path}, "cannot read the file: %v", err)
	}
	return text
}

// lines yields a file's lines that hold anything, without their comments and outer spaces.
func (im *importer) lines(path, text string) iter.Seq2[Position, string] {
	return func(yield func(Position, string) bool) {
		at := Position{File: path}
		for line := range strings.Lines(text) {
			at.Line++
			line, _, _ = strings.Cut(line, "#")
			if strings.ContainsFunc(line, isGarbled) {
				im.fault(at, "the line holds a control character or is not UTF-8: save the file as UTF-8 text")
				return
			}
			if line = strings.TrimSpace(line); line != "" && !yield(at, line) {
				return
			}
		}
	}
}

func isGarbled(c rune) bool {
	return c == unicode.ReplacementChar || unicode.IsControl(c) && !unicode.IsSpace(c)
}
