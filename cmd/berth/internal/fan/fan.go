// Package fan lets several commands share one input and one output.
package fan

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// Out copies a source to each input, at the pace of the slowest command that is still running. It closes the inputs
// only at the source's end, so that part of it never passes for all.
func Out[W io.WriteCloser](source io.Reader, inputs []W) error {
	for buffer := make([]byte, 64<<10); ; {
		n, err := source.Read(buffer)
		for _, input := range inputs {
			if n > 0 {
				_, _ = input.Write(buffer[:n]) // its command may have ended
			}
			if errors.Is(err, io.EOF) {
				_ = input.Close()
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// longestLine is how much of a line is held back for its end.
const longestLine = 1 << 20

// Lines writes whole lines to a place that others share. With no label it adds nothing to them.
type Lines struct {
	To    io.Writer
	Turn  *sync.Mutex // of all that share the place
	Label string

	pending []byte
}

func (l *Lines) Write(data []byte) (int, error) {
	l.pending = append(l.pending, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		return len(data), l.emit(len(l.pending) - len(data) + end + 1)
	} else if len(l.pending) >= longestLine {
		return len(data), l.Flush()
	}
	return len(data), nil
}

// Flush writes a line that has no end yet.
func (l *Lines) Flush() error { return l.emit(len(l.pending)) }

func (l *Lines) emit(length int) error {
	if length == 0 {
		return nil
	}
	text := l.pending[:length]
	if l.Label != "" {
		text = nil
		for line := range bytes.Lines(l.pending[:length]) {
			text = append(append(append(text, l.Label...), bytes.TrimSuffix(line, []byte("\n"))...), '\n')
		}
	}
	l.Turn.Lock()
	defer l.Turn.Unlock()
	_, err := l.To.Write(text)
	l.pending = append(l.pending[:0], l.pending[length:]...)
	return err
}
