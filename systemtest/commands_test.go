package systemtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

const (
	liveCommands = 5

	// commandScript notes in the file $0 what really happened. Told to stop, it exits 0 with its work undone.
	commandScript = `trap 'exit 0' TERM; ` + signIn + `echo start$BERTH_PROCESS_INDEX >>$0; sleep $1 & wait
		until [ ! -e $2 ]; do sleep 0.1; done; [ $BERTH_PROCESS_INDEX != "$DOOMED" ] || exit 3
		echo end$BERTH_PROCESS_INDEX >>$0; echo said$BERTH_PROCESS_INDEX`
)

// step submits a command if there is room for one: a fair-share job, or a gang that may preempt it, or may fail.
func (f *fleet) step(ctx context.Context) error {
	live, err := f.admin.Jobs(ctx, client.JobQuery{JobFilter: client.JobFilter{State: "live", Name: "command-"}})
	if err != nil || len(live.Jobs) >= liveCommands {
		return err
	}
	f.sent++
	name := fmt.Sprint("command-", f.sent)
	request := client.Request{
		Name: name, Class: "shared", Processes: 1 + f.random.IntN(3),
		Command: []string{"sh", "-c", commandScript, name, fmt.Sprintf("%.3f", f.random.Float32()/2), f.gate()},
	}
	if f.random.IntN(2) == 0 {
		request.Class, request.Requeue = "gang", f.random.IntN(2) == 0
		if f.sent%4 == 0 {
			request.Env = map[string]string{"DOOMED": fmt.Sprint(f.random.IntN(request.Processes))}
		}
	}
	_, err = f.submit(ctx, request)
	return err
}

func (f *fleet) submit(ctx context.Context, request client.Request) (client.Job, error) {
	request.User, request.Workdir, request.Resources = f.user, f.records, resources(1, 1)
	job, err := f.admin.Submit(ctx, request)
	f.commands.Store(job.ID, request.Name)
	return job, err
}

// checkCommands compares each command's outcome with what its processes noted, and takes it out of jobs.
func (f *fleet) checkCommands(admin *client.Client, jobs map[int64]client.Job) {
	t, harmed, succeeded := f.t, f.wasHarmed(), 0
	for id, name := range f.commands.Range {
		job := jobs[id.(int64)]
		delete(jobs, job.ID)
		switch runsAgain := job.Requeue || job.Class == "shared"; {
		case job.Name != name:
			t.Errorf("%s was acknowledged as job %d, which is now %q", name, id, job.Name)
		case job.Class == "probe":
		case job.State == nodepool.Succeeded:
			succeeded++
			f.checkSuccess(admin, job, runsAgain, harmed)
		case job.End == nodepool.EndMachineLost && harmed && !runsAgain:
		case job.Env["DOOMED"] == "" || job.State != nodepool.Failed || job.ExitCode == nil || *job.ExitCode != 3:
			t.Errorf("job %d is %s with no cause to be: %s", id, job.State, job.Cause)
		}
	}
	if succeeded == 0 {
		t.Error("no command succeeded")
	}
	t.Logf("%d of %d commands succeeded", succeeded, f.sent)
}

func (f *fleet) checkSuccess(admin *client.Client, job client.Job, runsAgain, harmed bool) {
	t, record := f.t, f.noted(job.Name)
	var output strings.Builder
	err := admin.Logs(t.Context(), job.ID, client.LogQuery{}, &output)
	// A disk that stays full for long loses output, but not in silence.
	excused := harmed && errors.As(err, new(*client.MissingOutput))
	if !excused {
		must(t, err)
	}
	for index := range job.Processes {
		start := fmt.Sprint("start", index)
		switch {
		case !slices.Contains(record, fmt.Sprint("end", index)):
			t.Errorf("job %d succeeded, but its process %d never ran to its end: %q", job.ID, index, record)
		case !runsAgain && slices.Contains(record[slices.Index(record, start)+1:], start):
			t.Errorf("job %d may not run twice, but its process %d did: %q", job.ID, index, record)
		case !excused && !strings.Contains(output.String(), fmt.Sprint("said", index, "\n")):
			t.Errorf("job %d lacks the output of its process %d: %q", job.ID, index, &output)
		}
	}
}
