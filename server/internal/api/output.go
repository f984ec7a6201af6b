package api

import (
	"context"
	"net/http"

	"github.com/berth/berth/client"
)

// outputCost is a page of output, as it is read and as it is written.
const outputCost = 1 << 20

type logsParams struct {
	ID int64 `path:"id"`
	client.LogQuery
}

type outputParams struct {
	ID int64 `path:"id"`
	client.OutputQuery
}

type fileParams struct {
	ID     int64 `path:"id"`
	Serial int32 `path:"serial" doc:"From a chunk of the job's output"`
	client.FileQuery
}

func (a *API) outputRoutes() {
	const tag = "Jobs"
	// They draw on the budget of streams, so that followers do not shut out requests.
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/logs", ID: "get-logs", Tag: tag, Urgent: true, Summary: "Get a job's output as text"}, a.logs)
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/output", ID: "get-output", Tag: tag, Urgent: true,
		Summary: "Get a page of a job's output, with a cursor to go on from; follow waits up to 15 s for some"},
		func(c *call, p outputParams, _ none) (page client.Output, err error) {
			err = a.readingOutput(c, p.Follow, func(ctx context.Context) error {
				page, err = a.ops.Output(ctx, c.caller, p.ID, p.OutputQuery)
				return err
			})
			return page, err
		})
	add(a, route{Method: http.MethodGet, Path: "/jobs/{id}/processes/{serial}/output", ID: "get-output-file", Tag: tag, Cost: 3 * client.MaxExcerpt,
		Summary: "Get output that the database lacks from the machine that keeps it"},
		func(c *call, p fileParams, _ none) (client.Excerpt, error) {
			ctx, done := a.untilClosing(c)
			defer done()
			return a.ops.OutputFile(ctx, c.caller, p.ID, p.Serial, p.FileQuery)
		})
	add(a, route{Method: http.MethodDelete, Path: "/jobs/{id}/output", ID: "delete-output", Tag: tag, Summary: "Delete a finished job's output from the database"},
		func(c *call, p jobPath, _ none) (none, error) {
			return none{}, a.ops.DeleteOutput(c.ctx, c.caller, p.ID)
		})
}

func (a *API) readingOutput(c *call, follow bool, read func(context.Context) error) error {
	cost := int64(outputCost)
	if follow {
		cost = 4 * smallCost // followers mostly wait
	}
	if err := a.limits.streams.charge(c, cost); err != nil {
		return err
	}
	ctx, done := a.untilClosing(c)
	defer done()
	return read(ctx)
}

func (a *API) logs(c *call, p logsParams, _ none) (written, error) {
	p.Follow = p.Follow && c.r.Method != http.MethodHead
	w := &textStream{w: c.w}
	err := a.readingOutput(c, p.Follow, func(ctx context.Context) error { return a.ops.Logs(ctx, c.caller, p.ID, p.LogQuery, w) })
	if err != nil && w.begun {
		panic(http.ErrAbortHandler) // part of the output must not pass for all of it
	}
	return written{}, err
}

// textStream sends each write at once, and drops a reader that stalls.
type textStream struct {
	w     http.ResponseWriter
	begun bool
}

func (s *textStream) Write(text []byte) (int, error) {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	return writeNow(s.w, text)
}
