package systemtest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

// check ends the load, and compares what it was told with what the API now shows: first from the
// leader's memory, then after that has been read afresh from the database.
func (l *load) check(s *site) {
	t := l.t
	t.Helper()
	l.streams.awaitWhole()
	l.finish()
	l.working.Wait()
	admin := l.client(0, patience)
	l.updates.end()
	l.fleet.finish()
	l.streams.check()
	jobs := allJobs(t, admin)
	l.checkConfig(admin)

	leader, standby := s.roles()
	leader.stop()
	s.awaitTakeover(standby)
	admin = standby.client(adminToken)
	if !reflect.DeepEqual(allJobs(t, admin), jobs) {
		t.Error("the jobs in the database differ from those that were in memory")
	}
	delete(jobs, l.updates.job)
	l.pipelines.check(admin, jobs)
	l.fleet.checkCommands(admin, jobs)
	l.fleet.checkProcesses()
	l.checkJobs(jobs)
	events := l.checkEvents(admin)
	used := replayPlacements(t, jobs, events)
	checkReasons(t, admin, jobs, used)
	t.Logf("checked %d writes, %d jobs, %d unanswered submissions and %d events", l.writes.Load(), len(jobs), len(l.doubtful), len(events))
}

// allJobs returns every job by id.
func allJobs(t testing.TB, c *client.Client) map[int64]client.Job {
	t.Helper()
	list, err := c.AllJobs(t.Context(), client.JobQuery{})
	must(t, err)
	jobs := make(map[int64]client.Job, len(list))
	for _, job := range list {
		if _, twice := jobs[job.ID]; twice {
			t.Errorf("id %d is listed twice", job.ID)
		}
		jobs[job.ID] = job
	}
	return jobs
}

// checkJobs finds each acknowledged write exactly once, and nothing that was not sent.
func (l *load) checkJobs(jobs map[int64]client.Job) {
	t := l.t
	seen := map[string]int64{}
	for id, job := range jobs {
		if other, twice := seen[job.Name]; twice {
			t.Errorf("%s was submitted once, and is both job %d and job %d", job.Name, other, id)
		}
		seen[job.Name] = id
		if _, known := l.accepted[job.Name]; !known && !l.doubtful[job.Name] {
			t.Errorf("job %d, %s, was never sent", id, job.Name)
		}
		if want, ended := l.ended[id]; ended && job.State != want || !ended && job.State.Ended() {
			t.Errorf("job %d is %s, but the end that was acknowledged is %q", id, job.State, want)
		}
	}
	for name, told := range l.accepted {
		job := jobs[told.ID]
		if job.Name != name {
			t.Errorf("%s was acknowledged as job %d, which is now %q", name, told.ID, job.Name)
		}
		if (told.State == nodepool.Deferred) != (told.Deferral != nil) {
			t.Errorf("job %d was acknowledged as %s with the deferral %v", told.ID, told.State, told.Deferral)
		}
		if told.State == nodepool.Running && !job.State.Ended() && !reflect.DeepEqual(job.Allocations, told.Allocations) {
			t.Errorf("job %d was given %v, and now has %v", told.ID, told.Allocations, job.Allocations)
		}
	}
}

func (l *load) checkConfig(admin *client.Client) {
	const setUp = 2 // the default document, and loadConfig
	t := l.t
	current, err := admin.Config(t.Context())
	must(t, err)
	if want := int64(setUp + len(l.versions)); current.Version != want {
		t.Errorf("the configuration is at version %d after %d acknowledged versions", current.Version, want)
	}
	for version, mark := range l.versions {
		stored, err := admin.ConfigVersion(t.Context(), version)
		must(t, err)
		if class, _ := config.Find(stored.Document.Classes, pausable); class.MaxProcesses == nil || *class.MaxProcesses != mark {
			t.Errorf("version %d is not the change that was acknowledged as it", version)
		}
	}
}

// checkEvents compares the stream that was followed through the faults with a replay of the stored one.
func (l *load) checkEvents(admin *client.Client) []client.Event {
	t := l.t
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	// A change that can start nothing marks the end.
	final, err := admin.PutUser(ctx, config.User{Name: "nobody", Allotment: new(quantity.Size(0))}, 0)
	must(t, err)
	stream, err := admin.Events(ctx, client.EventQuery{After: new(int64(0))})
	must(t, err)
	defer stream.Close()
	var stored []client.Event
	for len(stored) == 0 || stored[len(stored)-1].ConfigVersion != final.Version {
		event, err := stream.Next()
		must(t, err)
		if stored = append(stored, event); event.ID != int64(len(stored)) {
			t.Fatalf("event %d comes after %d", event.ID, len(stored)-1)
		}
	}

	var followed []client.Event
	servertest.Eventually(t, "the follower to catch up", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		followed = slices.Clone(l.events)
		return len(followed) >= len(stored) || t.Failed()
	})
	for i := range min(len(stored), len(followed)) {
		if !reflect.DeepEqual(followed[i], stored[i]) {
			t.Fatalf("the follower got %+v where the record has %+v", followed[i], stored[i])
		}
	}
	return stored
}

// usage is what is held on each machine.
type usage map[string]quantity.List

func (u usage) add(machine string, job client.Job, sign int64) {
	for _, amount := range job.Resources {
		u[machine] = u[machine].With(amount.Name, u[machine].Get(amount.Name)+sign*amount.Value)
	}
}

// fits reports whether a machine has room for so much more.
func (u usage) fits(machine client.MachineSpec, more quantity.List) bool {
	return !slices.ContainsFunc(machine.Resources, func(has quantity.Amount) bool {
		return u[machine.Name].Get(has.Name)+more.Get(has.Name) > has.Value
	})
}

// replayPlacements checks that no commit ever overcommitted a machine, and that the events lead to the present.
func replayPlacements(t testing.TB, jobs map[int64]client.Job, events []client.Event) usage {
	used, placed, starts := usage{}, map[int64]string{}, 0
	for i, event := range events {
		switch _, plain := jobs[event.Job]; {
		case plain && event.Kind == nodepool.EventStarted:
			if _, twice := placed[event.Job]; twice {
				t.Errorf("job %d started twice", event.Job)
			}
			starts++
			placed[event.Job] = strings.TrimPrefix(event.Text, "started on ")
			used.add(placed[event.Job], jobs[event.Job], 1)
		case plain && event.Kind == nodepool.EventEnded:
			if machine, ran := placed[event.Job]; ran {
				used.add(machine, jobs[event.Job], -1)
				delete(placed, event.Job)
			}
		}
		if i+1 < len(events) && events[i+1].At.Equal(event.At) {
			continue // the same commit
		}
		for _, machine := range plainMachines {
			if !used.fits(machine, nil) {
				t.Fatalf("at event %d, %s holds %s of %s", event.ID, machine.Name, used[machine.Name], machine.Resources)
			}
		}
	}
	if starts == 0 {
		t.Error("no job ever started")
	}
	for id, job := range jobs {
		var machine string
		for _, allocation := range job.Allocations {
			machine += allocation.Machine
		}
		if machine != placed[id] {
			t.Errorf("job %d is on %q, but its events leave it on %q", id, machine, placed[id])
		}
	}
	return used
}

// checkReasons works out each job's deferral code for itself.
func checkReasons(t testing.TB, admin *client.Client, jobs map[int64]client.Job, used usage) {
	class, err := admin.Class(t.Context(), pausable)
	must(t, err)
	paused := class.Paused != nil && *class.Paused
	for id, job := range jobs {
		fitsSomewhere := func(u usage) bool {
			return slices.ContainsFunc(loadMachines, func(m client.MachineSpec) bool { return u.fits(m, job.Resources) })
		}
		var got, want nodepool.Code
		if job.Deferral != nil {
			got = job.Deferral.Code
		}
		switch {
		case job.State != nodepool.Deferred:
		case !fitsSomewhere(usage{}):
			want = nodepool.NoHostLargeEnough
		case paused && job.Class == pausable:
			want = nodepool.ClassPaused
		case !fitsSomewhere(used):
			want = nodepool.HostsBusy
		default:
			t.Errorf("job %d waits with %s, but there is room for it", id, got)
			continue
		}
		if got != want {
			t.Errorf("job %d is %s with the reason %q, and the true one is %q", id, job.State, got, want)
		}
	}
}
