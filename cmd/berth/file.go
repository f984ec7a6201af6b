package main

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth/berth/nodepool/config"
)

// inputFile is the path of a file, or "-" for standard input.
type inputFile string

// readFile gives read the file in UTF-8, if a byte order mark says what it is in, and otherwise as it is.
func readFile[T any](ctx context.Context, f inputFile, read func(io.Reader) (T, error)) (T, error) {
	return interruptibly(ctx, func() (content T, err error) {
		file := os.Stdin
		if f != "-" {
			if file, err = os.Open(string(f)); err != nil {
				return content, err
			}
			defer func() { _ = file.Close() }()
		}
		return read(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	})
}

// readDocument stops one byte past the largest document, which is enough for it to be refused.
func readDocument(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, config.MaxBytes+1))
}

func (f inputFile) read(ctx context.Context) ([]byte, error) { return readFile(ctx, f, readDocument) }

func decodeFile[T any](ctx context.Context, f inputFile) (content T, err error) {
	data, err := f.read(ctx)
	if err != nil {
		return content, err
	}
	return content, f.blame(config.Unmarshal(data, &content))
}

// blame names the file in each line of an error about its content.
func (f inputFile) blame(err error) error {
	if err == nil {
		return nil
	}
	name := string(f) + ": "
	if f == "-" {
		name = "standard input: "
	}
	return errors.New(name + strings.ReplaceAll(err.Error(), "\n", "\n"+name))
}
