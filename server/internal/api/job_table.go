package api

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/berth/berth/client"
)

// tablePages are written whole, which costs far less than a write for each 4KiB.
var tablePages = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (a *API) jobTable(c *call, q client.TableQuery, _ none) (written, error) {
	rows, next, err := a.ops.JobRows(c.ctx, c.caller, q)
	if err != nil {
		return written{}, err
	}
	page := tablePages.Get().(*bytes.Buffer)
	defer tablePages.Put(page)
	page.Reset()
	if err := q.WriteRows(page, rows); err != nil {
		return written{}, err
	}
	header := c.w.Header()
	header.Set("Content-Type", "text/csv; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(page.Len()))
	if next != "" {
		header.Set(client.CursorHeader, next)
	}
	_, _ = page.WriteTo(c.w) // it fails only if the caller has gone
	return written{}, nil
}
