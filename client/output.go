package client

import (
	"context"
	"fmt"
	"net/http"
)

// LogQuery chooses some of a job's output.
type LogQuery struct {
	Process string `query:"process" doc:"Only that of the process with this index, or of the driver"`
	Task    string `query:"task" doc:"Only that of the task with this index"`
	Tail    int64  `query:"tail" minimum:"0" doc:"Only about this many of the last bytes"`
	Follow  bool   `query:"follow" doc:"Wait for more until the job, or the task, has finished"`
}

// OutputQuery asks for a page of output.
type OutputQuery struct {
	LogQuery
	After int64 `query:"after" minimum:"0" doc:"The cursor of the page before"`
}

// Output is a page of what a job's processes wrote to standard output and standard error, in the order it was stored.
type Output struct {
	Chunks    []Chunk `json:"chunks"`
	Several   bool    `json:"several,omitzero" doc:"More than one process of a task may write"`
	Tasks     bool    `json:"tasks,omitzero" doc:"More than one task of an array may write"`
	Elsewhere string  `json:"elsewhere,omitzero" doc:"Says which files the job writes to instead, if it has any"`
	Attached  bool    `json:"attached,omitzero" doc:"The job's own field: its processes wait for a follower"`
	Cursor    int64   `json:"cursor"`
	Done      bool    `json:"done" doc:"There is no more: for now, or with follow, for good"`
}

// Stream is one of a process's two outputs.
type Stream int16

// The streams. Only an attached job uses Stderr; other jobs' standard error is in Stdout.
const (
	Stdout Stream = iota
	Stderr
)

// Chunk is some of one process's output. One with no data says only how far the stream has got.
type Chunk struct {
	Serial int32  `json:"serial"`
	Task   int32  `json:"task,omitzero" doc:"Its index, in an array"`
	Index  int32  `json:"index"`
	Stream Stream `json:"stream,omitzero" doc:"1 for the standard error of an attached job"`
	Offset int64  `json:"offset" doc:"Where it begins in all that the process wrote to the stream; a gap is in a file on its machine"`
	Data   []byte `json:"data"`
}

// MaxExcerpt is the largest FileQuery.Limit.
const MaxExcerpt = 2 << 20

// FileQuery asks for part of the file in which a machine keeps one stream of a process.
type FileQuery struct {
	Stream Stream `json:"stream,omitzero" query:"stream" minimum:"0" maximum:"1"`
	Offset int64  `json:"offset" query:"offset" minimum:"0"`
	Limit  int64  `json:"limit" query:"limit" minimum:"0" maximum:"2097152"`
	Follow bool   `json:"follow,omitzero" query:"follow" doc:"The follower of an attached job has had all that is before offset"`
}

// Excerpt is part of an output file.
type Excerpt struct {
	Offset int64  `json:"offset" doc:"Later than asked if the bytes between are gone"`
	Data   []byte `json:"data" doc:"Empty if there is none from the offset asked for on"`
	File   string `json:"file,omitzero" doc:"MACHINE:PATH"`
}

// Output returns one page.
func (c *Client) Output(ctx context.Context, id int64, q OutputQuery) (page Output, err error) {
	path := jobPath(id) + "/output" + query("process", q.Process, "task", q.Task, "tail", text(q.Tail), "follow", text(q.Follow), "after", text(q.After))
	err = c.Call(ctx, Call{Method: http.MethodGet, Path: Prefix + path, Timeout: heldTimeout}, &page)
	return page, err
}

// OutputFile fetches output that the database lacks from the process's machine. It is refused with 409
// while that machine's agent is away, and with 410 if the machine is down or gone; both name the file.
func (c *Client) OutputFile(ctx context.Context, id int64, serial int32, q FileQuery) (Excerpt, error) {
	path := fmt.Sprintf("%s/processes/%d/output", jobPath(id), serial)
	return fetch[Excerpt](ctx, c, http.MethodGet,
		path+query("stream", text(int(q.Stream)), "offset", text(q.Offset), "limit", text(q.Limit), "follow", text(q.Follow)), nil)
}

// DeleteOutput deletes a finished job's output from the database, which makes room in its user's budget.
func (c *Client) DeleteOutput(ctx context.Context, id int64) error {
	return c.Do(ctx, http.MethodDelete, Prefix+jobPath(id)+"/output", nil, nil)
}
