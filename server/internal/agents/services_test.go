package agents_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store/pgtest"
)

func (p *peer) submitService(request client.Request) int64 {
	request.Name, request.User, request.Service = "web", "ann", &model.ServiceSpec{Health: &model.HealthCheck{Command: []string{"check", "--password=secret"}}}
	job, err := p.Admin.Submit(p.Context(), request)
	require.NoError(p, err)
	p.beat.Protocol = client.AgentProtocol
	return job.ID
}

func (p *peer) patch(id int64, patch string) {
	_, err := p.Admin.Patch(p.Context(), id, []byte(patch))
	require.NoError(p, err)
}

func TestEachProcessOfAServiceIsStartedFromItsOwnVersion(t *testing.T) {
	p := start(t)
	id := p.submitService(client.Request{Command: []string{"old"}, Stdout: "log"})
	p.patch(id, `{"command": ["new"]}`) // before the agent has heard of the first
	starts := p.orders().Start
	require.Len(t, starts, 2)
	for i, command := range []string{"old", "new"} {
		require.Equal(t, []string{command}, starts[i].Command)
		require.Equal(t, 3, starts[i].Check.Failures)
		require.Equal(t, client.Redirect{Path: "log", Truncate: i == 0}, starts[i].Processes[0].Stdout, "a replacement spares the file of the one that it replaces")
	}

	p.beat.Protocol = 0
	require.Contains(t, p.orders().Start[0].Command[0], "needs a newer berth agent")
}

func TestOthersLearnNothingOfAServicesCommand(t *testing.T) {
	p := start(t)
	id := p.submitService(client.Request{Command: []string{"old", "secret"}})
	old := p.orders().Start[0].Processes[0].ID
	p.report(client.ProcessReport{ID: old, Initialized: true})
	p.beat.Running = append(p.beat.Running, old)
	p.patch(id, `{"command": ["new", "secret"]}`)
	p.report(client.ProcessReport{ID: p.orders().Start[0].Processes[0].ID, Output: []byte("secret"), Unhealthy: "said secret"})

	shown := func(c *client.Client) string {
		service, serviceErr := c.Service(t.Context(), "web")
		list, listErr := c.Services(t.Context(), client.Page{})
		job, jobErr := c.Job(t.Context(), id)
		explanation, explainErr := c.Explain(t.Context(), id)
		history, historyErr := c.History(t.Context(), id)
		require.NoError(t, errors.Join(serviceErr, listErr, jobErr, explainErr, historyErr))
		require.NotNil(t, job.Service)
		text, err := json.Marshal([]any{service, list, job, explanation, history})
		require.NoError(t, err)
		return string(text)
	}
	require.NotContains(t, shown(p.User("bob")), "secret")
	ann := p.User("ann")
	require.Contains(t, shown(ann), `"cause":"process 0 on a said secret","output":"secret"`)

	explanation, err := ann.Explain(t.Context(), id)
	require.NoError(t, err)
	require.JSONEq(t, `{"service": {"roll_back": true}}`, string(explanation.Remedies[0].Steps.Patch))
	require.NoError(t, ann.ApplyRemedy(t.Context(), explanation.Remedies[0]))
	job, err := ann.Job(t.Context(), id)
	require.NoError(t, err)
	require.Equal(t, []string{"old", "secret"}, job.Command)
	require.False(t, job.Service.RollBack)
}

func TestADrainsPreviewSaysWhichJobsWouldMove(t *testing.T) {
	p := start(t)
	service := p.submitService(client.Request{Command: []string{"web"}})
	batch, err := p.Admin.Submit(p.Context(), client.Request{User: "ann", Command: []string{"work"}})
	require.NoError(t, err)
	plan, err := p.Admin.PlanDrain(p.Context(), "a", client.DrainRequest{})
	require.NoError(t, err)
	require.Equal(t, []int64{service, batch.ID}, plan.Running)
	require.Equal(t, []int64{service}, plan.Moves)
}

func TestAServiceKeepsOnlyItsLatestOutput(t *testing.T) {
	p := start(t)
	id := p.submitService(client.Request{Command: []string{"web"}})
	for run := range 40 {
		exit := &client.Exit{Kind: model.ExitLost} // which is replaced with no back-off
		p.report(client.ProcessReport{ID: p.orders().Start[0].Processes[0].ID, Output: fmt.Appendf(nil, "run %d\n", run), Exit: exit})
	}
	lines := strings.Split(strings.TrimSpace(p.logs(id, client.LogQuery{})), "\n")
	require.Equal(t, []string{"run 19", "run 39"}, []string{lines[0], lines[len(lines)-1]})
	pgtest.Exec(t, p.DatabaseURL, `DO $$ BEGIN
		ASSERT (SELECT sum(bytes) FROM output_use) = (SELECT sum(length(data) + 128) FROM job_output), 'the budget is not what is stored';
	END $$`)
}
