package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/model"
)

// Logs writes a job's output as text. It loses and repeats nothing when the server fails over. If part
// cannot be had, it writes the rest with a line in that part's place, and returns a *MissingOutput.
func (c *Client) Logs(ctx context.Context, id int64, q LogQuery, w io.Writer) error {
	return c.LogsApart(ctx, id, q, w, nil)
}

// LogsApart is Logs, with an attached job's standard error, and Berth's own lines, sent to stderr unless that is nil.
func (c *Client) LogsApart(ctx context.Context, id int64, q LogQuery, stdout, stderr io.Writer) error {
	return WriteLogs(ctx, q, LogSource{
		Page: func(q OutputQuery) (Output, error) { return c.Output(ctx, id, q) },
		File: func(serial int32, q FileQuery) (Excerpt, error) { return c.OutputFile(ctx, id, serial, q) },
	}, stdout, stderr)
}

// LogSource is where WriteLogs reads one job's output.
type LogSource struct {
	Page func(OutputQuery) (Output, error)
	File func(serial int32, q FileQuery) (Excerpt, error)
}

// MissingOutput says that some of a job's output could not be had.
type MissingOutput struct {
	Bytes int64
	Why   string // of the first part that was missing
}

func (m *MissingOutput) Error() string {
	return fmt.Sprintf("%d bytes of output are missing: %s", m.Bytes, m.Why)
}

const (
	// followStep is how often the follower of an attached job tells the machine how far it has read.
	// It must be no more than the machine's smallest file, or a command would wait for what has been read.
	followStep = 1 << 20
	agentPause = 250 * time.Millisecond
	// bulk is the size from which a chunk is taken to have been cut anywhere.
	bulk = 1024
)

// WriteLogs turns pages into text, with an empty Write to stdout for an empty page. It
// fills gaps from the machines' files and, where several processes write, begins each line with the
// task and index of its own.
func WriteLogs(ctx context.Context, q LogQuery, source LogSource, stdout, stderr io.Writer) error {
	l := logs{ctx: ctx, query: q, source: source, tailed: q.Tail > 0, next: map[streamID]int64{}, held: map[streamID]Chunk{}}
	l.outputs[Stdout] = &logText{Writer: bufio.NewWriter(stdout)}
	if l.outputs[Stderr] = l.outputs[Stdout]; stderr != nil {
		l.outputs[Stderr] = &logText{Writer: bufio.NewWriter(stderr)}
	}
	for q, first := (OutputQuery{LogQuery: q}), true; ; q.Tail, first = 0, false {
		page, err := source.Page(q)
		if err != nil {
			return err
		}
		l.several, l.tasks, l.attached, q.After = page.Several, page.Tasks, page.Attached, page.Cursor
		if first && page.Elsewhere != "" {
			_, _ = fmt.Fprintf(l.outputs[Stderr], "[berth: %s]\n", page.Elsewhere) // flush reports it
		}
		if l.query.Follow {
			l.query.Tail = q.Tail // what comes after the first page is wanted whole
		}
		for _, chunk := range page.Chunks {
			if err := l.add(chunk); err != nil {
				return err
			}
		}
		if len(page.Chunks) == 0 || page.Done {
			l.release()
		}
		if len(page.Chunks) == 0 {
			_, err = stdout.Write(nil)
		}
		switch err = cmp.Or(err, l.flush()); {
		case err == nil && page.Done && l.missing != nil:
			return l.missing
		case err != nil || page.Done:
			return err
		}
	}
}

type streamID struct {
	serial int32
	stream Stream
}

type logs struct {
	ctx            context.Context
	query          LogQuery
	source         LogSource
	several, tasks bool // see Output
	attached       bool
	tailed         bool // no stream is wanted from its beginning

	outputs [2]*logText
	next    map[streamID]int64 // the offset after the last byte shown
	held    map[streamID]Chunk // the start of a line whose end is still to come
	missing *MissingOutput
}

func (l *logs) flush() error { return cmp.Or(l.outputs[Stdout].Flush(), l.outputs[Stderr].Flush()) }

func (l *logs) add(chunk Chunk) error {
	id := streamID{chunk.Serial, chunk.Stream}
	if _, begun := l.next[id]; !begun && l.tailed && len(chunk.Data) > 0 {
		l.skip(chunk, chunk.Offset, "")
	} else if l.query.Tail > 0 {
		l.skip(chunk, max(l.next[id], chunk.Offset-l.query.Tail), "")
	}
	for l.next[id] < chunk.Offset {
		if err := l.fill(chunk); err != nil {
			return err
		}
	}
	was := l.next[id]
	l.show(chunk)
	if l.attached && l.query.Follow && was/followStep != l.next[id]/followStep {
		_, _ = l.source.File(chunk.Serial, FileQuery{Stream: chunk.Stream, Offset: l.next[id], Follow: true}) // a later one will do
	}
	return nil
}

// fill shows some of what comes before a chunk, or says that it is missing.
func (l *logs) fill(chunk Chunk) error {
	if err := l.flush(); err != nil {
		return err
	}
	from := l.next[streamID{chunk.Serial, chunk.Stream}]
	excerpt, err := l.source.File(chunk.Serial, FileQuery{Stream: chunk.Stream, Offset: from, Limit: min(chunk.Offset-from, MaxExcerpt), Follow: l.query.Follow})
	switch status := StatusOf(err); {
	case status == http.StatusConflict && l.query.Follow:
		return sleep(l.ctx, agentPause)
	case status == http.StatusConflict || status == http.StatusGone:
		l.skip(chunk, chunk.Offset, err.Error())
	case err != nil:
		return err
	case len(excerpt.Data) == 0 || excerpt.Offset > from:
		to := chunk.Offset
		if len(excerpt.Data) > 0 {
			to = min(to, excerpt.Offset)
		}
		l.skip(chunk, to, excerpt.File+" does not have them: the machine's disk or its budget for output was full, or the file was deleted")
	default:
		chunk.Offset, chunk.Data = excerpt.Offset, excerpt.Data
		l.show(chunk)
	}
	return nil
}

// skip moves a chunk's stream on to an offset. With a reason, the bytes are missing and not just unwanted.
func (l *logs) skip(chunk Chunk, to int64, why string) {
	id := streamID{chunk.Serial, chunk.Stream}
	count := to - l.next[id]
	if l.next[id] = to; count == 0 {
		return
	}
	if why != "" {
		l.missing = cmp.Or(l.missing, &MissingOutput{Why: why})
		l.missing.Bytes += count
		why = ": " + why
	}
	l.release()
	l.outputs[Stderr].endLine()
	_, _ = fmt.Fprintf(l.outputs[Stderr], "%s[berth: output truncated, %d bytes left out%s]\n", l.prefix(chunk), count, why) // flush reports it
}

func (l *logs) prefix(chunk Chunk) string {
	var parts []string
	if l.tasks {
		parts = append(parts, strconv.Itoa(int(chunk.Task)))
	}
	if l.several && chunk.Index == model.DriverIndex {
		parts = append(parts, "driver")
	} else if l.several {
		parts = append(parts, strconv.Itoa(int(chunk.Index)))
	}
	if parts == nil {
		return ""
	}
	return "[" + strings.Join(parts, ".") + "] "
}

// show writes what is new in a chunk, which must not begin after the stream's next byte.
func (l *logs) show(chunk Chunk) {
	id := streamID{chunk.Serial, chunk.Stream}
	data := chunk.Data[min(l.next[id]-chunk.Offset, int64(len(chunk.Data))):]
	l.next[id] += int64(len(data))
	if before, held := l.held[id]; held {
		data = slices.Concat(before.Data, data)
		delete(l.held, id)
	}
	// Output in bulk is cut anywhere. A little with no newline is a prompt or a progress bar, and must be seen now.
	if end := bytes.LastIndexByte(data, '\n') + 1; (l.several || l.tasks) && len(data) >= bulk && 0 < end && end < len(data) {
		data, chunk.Data = data[:end], data[end:]
		l.held[id] = chunk
	}
	l.outputs[chunk.Stream&1].write(chunk.Serial, l.prefix(chunk), data)
}

// release writes the lines that have been held back.
func (l *logs) release() {
	for _, chunk := range slices.SortedFunc(maps.Values(l.held), func(a, b Chunk) int {
		return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Index, b.Index))
	}) {
		l.outputs[chunk.Stream&1].write(chunk.Serial, l.prefix(chunk), chunk.Data)
	}
	clear(l.held)
}

// logText keeps different processes' text on lines of their own. Its errors come out when it is flushed.
type logText struct {
	*bufio.Writer
	midLine int32 // the serial of the process that has left a line open, or 0
}

func (t *logText) endLine() {
	if t.midLine != 0 {
		_ = t.WriteByte('\n')
		t.midLine = 0
	}
}

func (t *logText) write(serial int32, prefix string, data []byte) {
	if len(data) > 0 && t.midLine != serial {
		t.endLine()
	}
	for len(data) > 0 {
		end := len(data)
		if i := bytes.IndexByte(data, '\n'); i >= 0 && prefix != "" {
			end = i + 1
		}
		if t.midLine == 0 {
			_, _ = t.WriteString(prefix)
		}
		_, _ = t.Write(data[:end])
		if t.midLine = serial; data[end-1] == '\n' {
			t.midLine = 0
		}
		data = data[end:]
	}
}
