package api

import (
	"bytes"
	"strconv"

	"github.com/berth/berth/client"
)

func (a *API) jobTable(c *call, q client.TableQuery, _ none) (written, error) {
	rows, next, err := a.ops.JobRows(c.ctx, c.caller, q)
	if err != nil {
		return written{}, err
	}
	var page bytes.Buffer // one write costs far less than one for each 4KiB
	if err := client.WriteJobRows(&page, rows); err != nil {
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
