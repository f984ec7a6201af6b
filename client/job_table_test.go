package client_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

func TestRowsAgreeWithJobs(t *testing.T) {
	t.Parallel()
	server, ctx := servertest.Start(t), t.Context()
	c := server.User("ann")
	must(server.Admin.PutMachine(ctx, client.MachineSpec{Name: "n1", Resources: must(quantity.ParseList([]string{"memory=5GiB", "cpu=8"}))}))
	must(c.SubmitBatch(ctx, []client.Request{
		{Name: `=SUM(1,"2")`, Processes: 2, Nice: -3, TimeLimit: quantity.Duration(time.Hour), Team: "'quoted"},
		{Name: " é", Array: "0-9,20-9000020:10", MaxRunning: 2},
		{Name: "'", Resources: must(quantity.ParseList([]string{"gpu=0.5", "licence=2"}))},
		{Name: "gone"},
	}))
	must(c.Cancel(ctx, 4))
	must(c.CancelTasks(ctx, 2, "5,40"))

	var rows []client.JobRow
	require.NoError(t, c.EachJobRow(ctx, client.TableQuery{JobQuery: client.JobQuery{Page: client.Page{Limit: 3}}}, func(row *client.JobRow) error {
		rows = append(rows, *row)
		return nil
	}))
	require.Len(t, rows, 4)
	for i, job := range must(c.AllJobs(ctx, client.JobQuery{})) {
		row := rows[i]
		assert.Equal(t, []any{job.ID, job.Name, job.Team, job.State, job.Effective, job.TimeLimit, job.Nice, len(job.Allocations), job.SubmittedAt, job.End, job.Cause},
			[]any{row.ID, row.Name, row.Team, row.State, row.Each, row.TimeLimit, row.Nice, row.Held, row.SubmittedAt, row.End, row.Cause})
		if job.Deferral != nil {
			assert.Equal(t, job.Deferral.Message, row.Message)
		}
	}
	assert.Equal(t, []string{"n1"}, rows[0].Machines)
	assert.Equal(t, "2-4,6-9,20-30:10,50-9000020:10", rows[1].Waiting)
	assert.Equal(t, 2, rows[1].Tasks.Cancelled)

	var sheet strings.Builder
	require.NoError(t, client.TableQuery{}.WriteRows(&sheet, func(yield func(*client.JobRow) bool) { yield(&rows[0]) }))
	assert.Contains(t, sheet.String(), `1,"'=SUM(1,""2"")",ann`)

	named, _, err := c.JobRows(ctx, client.TableQuery{IDs: "4,99,1,4"})
	require.NoError(t, err)
	assert.Equal(t, []client.JobRow{rows[0], rows[3]}, named)
	_, _, err = c.JobRows(ctx, client.TableQuery{IDs: "1,x"})
	assert.Equal(t, http.StatusUnprocessableEntity, client.StatusOf(err))

	named, _, err = c.JobRows(ctx, client.TableQuery{IDs: "1", Columns: "nice,user"})
	require.NoError(t, err)
	assert.Equal(t, []client.JobRow{{ID: 1, User: "ann", Nice: -3}}, named)
	_, _, err = c.JobRows(ctx, client.TableQuery{Columns: "nope"})
	assert.Equal(t, http.StatusUnprocessableEntity, client.StatusOf(err))

	enough := errors.New("enough")
	assert.Equal(t, enough, c.EachJobRow(ctx, client.TableQuery{}, func(*client.JobRow) error { return enough }))
}
