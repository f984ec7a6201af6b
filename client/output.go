package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/berth/berth/nodepool"
)

// LogQuery chooses some of a job's output.
type LogQuery struct {
	Process string `query:"process" doc:"Only that of the process with this index, or of the driver"`
	Tail    int64  `query:"tail" minimum:"0" doc:"Only about this many of the last bytes"`
	Follow  bool   `query:"follow" doc:"Wait for more until the job has finished"`
}

// OutputQuery asks for a page of output.
type OutputQuery struct {
	LogQuery
	After int64 `query:"after" minimum:"0" doc:"The cursor of the page before"`
}

// Output is a page of what a job's processes wrote to standard output and standard error, in the order it was stored.
type Output struct {
	Chunks  []Chunk `json:"chunks"`
	Several bool    `json:"several,omitzero" doc:"More than one process may write"`
	Cursor  int64   `json:"cursor"`
	Done    bool    `json:"done" doc:"There is no more: for now, or with follow, for good"`
}

// Chunk is some of one process's output.
type Chunk struct {
	Serial int32  `json:"serial"`
	Index  int32  `json:"index"`
	Offset int64  `json:"offset" doc:"Where it begins in all that the process wrote; a gap was not kept"`
	Data   []byte `json:"data"`
}

// Output returns one page.
func (c *Client) Output(ctx context.Context, id int64, q OutputQuery) (page Output, err error) {
	path := jobPath(id) + "/output" + query("process", q.Process, "tail", text(q.Tail), "follow", text(q.Follow), "after", text(q.After))
	err = c.Call(ctx, Call{Method: http.MethodGet, Path: Prefix + path, Timeout: heldTimeout}, &page)
	return page, err
}

// Logs writes a job's output as text. It loses and repeats nothing when the server fails over.
func (c *Client) Logs(ctx context.Context, id int64, q LogQuery, w io.Writer) error {
	return WriteLogs(w, q, func(q OutputQuery) (Output, error) { return c.Output(ctx, id, q) })
}

// WriteLogs turns pages into text, with one Write for each, even if it is empty. It marks what
// is missing and, where several processes write, begins each line with the index of its own.
func WriteLogs(w io.Writer, q LogQuery, read func(OutputQuery) (Output, error)) error {
	text := logText{next: make(map[int32]int64)}
	for q := (OutputQuery{LogQuery: q}); ; q.Tail = 0 {
		page, err := read(q)
		if err != nil {
			return err
		}
		for _, chunk := range page.Chunks {
			text.add(chunk, page.Several)
		}
		if _, err := w.Write(text.Bytes()); err != nil || page.Done {
			return err
		}
		text.Reset()
		q.After = page.Cursor
	}
}

type logText struct {
	bytes.Buffer
	next    map[int32]int64 // by serial, the offset after the last byte shown
	midLine int32           // the serial of the process that has left a line open, or 0
}

func (t *logText) add(chunk Chunk, several bool) {
	prefix := ""
	if several && chunk.Index == nodepool.DriverIndex {
		prefix = "[driver] "
	} else if several {
		prefix = fmt.Sprintf("[%d] ", chunk.Index)
	}
	missing := chunk.Offset - t.next[chunk.Serial]
	if t.midLine != 0 && (t.midLine != chunk.Serial || missing > 0) {
		t.WriteByte('\n')
		t.midLine = 0
	}
	if missing > 0 {
		fmt.Fprintf(&t.Buffer, "%s[berth: output truncated, %d bytes left out]\n", prefix, missing)
	}
	for line := range bytes.Lines(chunk.Data) {
		if t.midLine == 0 {
			t.WriteString(prefix)
		}
		t.Write(line)
		if t.midLine = chunk.Serial; line[len(line)-1] == '\n' {
			t.midLine = 0
		}
	}
	t.next[chunk.Serial] = chunk.Offset + int64(len(chunk.Data))
}
