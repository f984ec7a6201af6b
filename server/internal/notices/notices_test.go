package notices_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net/mail"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/servertest"
)

var all = []model.Occasion{model.AtStart, model.AtEnd, model.AtFailure, model.AtActionNeeded}

// rig is a server with one machine. Its command keeps each notice in $n and runs some shell, and then adds it to a file.
type rig struct {
	*testing.T
	*servertest.Server
	dir string
	ann *client.Client
}

func start(t *testing.T, shell string, configure ...func(*server.Options)) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir()}
	r.Server = servertest.Start(t, append([]func(*server.Options){func(o *server.Options) {
		o.Interval, o.NotifyCommand = 20*time.Millisecond, r.command(shell)
	}}, configure...)...)
	r.ann = r.User("ann")
	_, err := r.Admin.PutMachine(t.Context(), client.MachineSpec{Name: "a", Resources: memory(64).With(quantity.CPU, 1000_000)})
	require.NoError(t, err)
	return r
}

func (r *rig) command(shell string) string {
	return fmt.Sprintf("cd '%s'; n=$(cat)\n%s\nprintf '%%s\\n' \"$n\" >>sent", r.dir, shell)
}

func memory(gib int64) quantity.List { return quantity.List{}.With(quantity.Memory, gib<<30) }

func (r *rig) submit(as *client.Client, request client.Request) int64 {
	job, err := as.Submit(r.Context(), request)
	require.NoError(r, err)
	return job.ID
}

func (r *rig) lines(file string) []string {
	data, _ := os.ReadFile(filepath.Join(r.dir, file))
	lines := strings.Split(string(data), "\n")
	return lines[:len(lines)-1]
}

func (r *rig) await(file string, count int) (notices []client.Notice) {
	r.Helper()
	servertest.Eventually(r, fmt.Sprint(count, " notices in ", file), func() bool { return len(r.lines(file)) >= count })
	for _, line := range r.lines(file) {
		var notice client.Notice
		require.NoError(r, json.Unmarshal([]byte(line), &notice))
		notices = append(notices, notice)
	}
	return notices
}

func (r *rig) touch(file string) {
	require.NoError(r, os.WriteFile(filepath.Join(r.dir, file), nil, 0o600))
}

func summary(notices []client.Notice) (lines []string) {
	for _, n := range notices {
		lines = append(lines, fmt.Sprint(n.User, " ", n.Event, " ", n.Jobs))
	}
	return lines
}

func TestEachOccasionIsToldToThoseWhoAsk(t *testing.T) {
	r := start(t, `env >environment`)
	const name = `$(touch run) "'; é`
	quiet := r.submit(r.ann, client.Request{})
	r.submit(r.ann, client.Request{Name: name, Notify: all, TimeLimit: quantity.Duration(time.Second), Env: map[string]string{"KEY": "secret"}, NotifyTo: "a@b"})
	sent := r.await("sent", 3)
	require.Equal(t, []string{"ann start [2]", "ann failure [2]", "ann end [2]"}, summary(sent))
	require.Equal(t, name, sent[2].Job.Name)
	require.Equal(t, model.EndTimeLimit, sent[2].Job.End)
	require.Equal(t, "a@b", sent[2].Job.NotifyTo)
	require.NotContains(t, strings.Join(r.lines("sent"), ""), "secret")
	require.NotContains(t, strings.Join(r.lines("environment"), ""), "touch")
	require.NoFileExists(t, filepath.Join(r.dir, "run"))
	seen, err := r.User("bob").Job(t.Context(), 2)
	require.NoError(t, err)
	require.Empty(t, seen.NotifyTo)

	patched, err := r.ann.Patch(t.Context(), quiet, []byte(`{"notify": ["Failure", " end"]}`))
	require.NoError(t, err)
	require.Empty(t, patched.Warnings)
	_, err = r.ann.Cancel(t.Context(), quiet)
	require.NoError(t, err)
	r.await("sent", 4)
	r.submit(r.ann, client.Request{Notify: all, NotBefore: time.Now().Add(time.Hour)}) // it is enough to wait
	r.submit(r.ann, client.Request{Notify: all, Resources: memory(65)})
	sent = r.await("sent", 5)
	require.Equal(t, []string{"ann end [1]", "ann action_needed [4]"}, summary(sent[3:]))
	require.Equal(t, model.NoHostLargeEnough, sent[4].Deferral.Code)

	retry, err := r.ann.Retry(t.Context(), 2, nil)
	require.NoError(t, err)
	require.Equal(t, all, retry.Notify)
	_, err = r.ann.Submit(t.Context(), client.Request{Notify: []model.Occasion{"begin"}})
	require.ErrorContains(t, err, "use start, end, failure or action_needed")
	_, err = r.ann.Submit(t.Context(), client.Request{Notify: all, NotifyTo: "a@b\nBcc: c@d"})
	require.ErrorContains(t, err, "control character")
}

func TestAFailingNoticeIsRetriedAndHoldsUpNoOther(t *testing.T) {
	r := start(t, `case $n in *poison*) [ -e mended ] || { printf '%s\n' "$n" >>failed; exit 1; }; esac`,
		func(o *server.Options) { o.Retention = time.Millisecond })
	for _, name := range []string{"poison", "sound"} {
		_, err := r.ann.Cancel(t.Context(), r.submit(r.ann, client.Request{Name: name, Notify: []model.Occasion{model.AtEnd}}))
		require.NoError(t, err)
	}
	require.Equal(t, []string{"ann end [2]"}, summary(r.await("sent", 1)))
	servertest.Eventually(t, "retention to take the job that has been told", func() bool {
		_, err := r.ann.Job(t.Context(), 2)
		return err != nil
	})
	failed := r.await("failed", 3)
	require.Less(t, len(failed), 15, "each pause is twice the last")
	r.touch("mended")
	sent := r.await("sent", 2)
	require.Equal(t, failed[0].ID, sent[1].ID)
	require.Equal(t, "poison", sent[1].Job.Name)
}

func TestAHungCommandIsKilledWithItsChildren(t *testing.T) {
	r := start(t, `if mkdir once; then sleep 600 & echo $! >child; wait; fi`, func(o *server.Options) { o.NotifyTimeout = 2 * time.Second })
	r.submit(r.ann, client.Request{Notify: all})
	require.Equal(t, "ann start [1]", summary(r.await("sent", 1))[0])
	servertest.Eventually(t, "the child to go", func() bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", r.lines("child")[0]).Output()
		return len(state) == 0 || bytes.ContainsRune(state, 'Z')
	})
}

func TestNoticesOutliveTheirLeader(t *testing.T) {
	r := start(t, `case $n in *'"user":"ann"'*start*) printf '%s\n' "$n" >>hung; sleep 600; esac`, func(o *server.Options) { o.NotifyTimeout = time.Hour })
	bob := r.User("bob")
	r.submit(bob, client.Request{Notify: all, Resources: memory(65)})
	r.await("sent", 1)
	_, err := r.ann.SubmitBatch(t.Context(), slices.Repeat([]client.Request{{Notify: all}}, 10))
	require.NoError(t, err)
	r.await("hung", 1)
	r.submit(bob, client.Request{Notify: all})
	require.Equal(t, []string{"bob action_needed [1]", "bob start [12]"}, summary(r.await("sent", 2)), "a hang holds up neither jobs nor other users")

	standby := r.Standby(func(o *server.Options) { o.NotifyCommand = r.command("") })
	r.Stop()
	r.await("sent", 12)
	r.submit(standby.User("bob"), client.Request{Notify: all, Resources: memory(65)})
	owed := []string{"bob action_needed [13]"}
	for id := 2; id <= 11; id++ {
		owed = append(owed, fmt.Sprintf("ann start [%d]", id))
	}
	for _, line := range owed {
		servertest.Eventually(t, line, func() bool { return slices.Contains(summary(r.await("sent", 12)), line) })
	}
	require.NotContains(t, summary(r.await("sent", 13)[2:]), "bob action_needed [1]")
}

func TestAServerWithNoCommandSaysSoAndKeepsNotices(t *testing.T) {
	r := start(t, "", func(o *server.Options) { o.NotifyCommand = "" })
	job, err := r.ann.Submit(t.Context(), client.Request{Notify: all})
	require.NoError(t, err)
	require.Contains(t, job.Warnings[0], "--notify-command")
	job, err = r.ann.Patch(t.Context(), r.submit(r.ann, client.Request{}), []byte(`{"notify": ["end"]}`))
	require.NoError(t, err)
	require.Contains(t, job.Warnings[0], "--notify-command")

	standby := r.Standby(func(o *server.Options) { o.NotifyCommand = r.command("") })
	r.Stop()
	require.Equal(t, []string{"ann start [1]"}, summary(r.await("sent", 1)))

	standby.Stop()
	r.Restart()
	_, err = r.ann.Cancel(t.Context(), job.ID)
	require.NoError(t, err)
	snapshot, err := r.Loop.Snapshot()
	require.NoError(t, err)
	unsent, err := snapshot.Lease.ExpireNotices(t.Context(), r.Loop.Now()+1)
	require.NoError(t, err)
	require.Positive(t, unsent)
	users, err := r.Store.UsersToNotify(t.Context())
	require.NoError(t, err)
	require.Empty(t, users)
}

func TestTheMailExample(t *testing.T) {
	example, err := filepath.Abs("../../../examples/notify/mail.py")
	require.NoError(t, err)
	r := start(t, fmt.Sprintf(`printf %%s "$n" | '%s' --domain site.test --allow friend.test --sendmail ./sendmail || exit`, example))
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "sendmail"), []byte("#!/bin/sh\necho \"$*\" >>arguments; cat >mail\n"), 0o700))

	const name = "x\u2028Bcc: e@far.test =?utf-8?q?=0A?="
	for i, c := range []struct {
		request         client.Request
		to, subject, in string
	}{
		{client.Request{Name: name}, "ann@site.test", "Job 1 (x Bcc e far.test utf-8 q 0A) started", name},
		{client.Request{NotifyTo: "a.b@Friend.test, carl"}, "a.b@friend.test carl@site.test", "Job 2 started", "berth job 2"},
		{client.Request{NotifyTo: "e@far.test,-X/tmp/f,|sh,e%far.test@site.test,a@site.test.far.test"}, "ann@site.test", "Job 3 started", "does not send notices to"},
		{client.Request{Paused: true}, "ann@site.test", "Job 4 waits for you", "berth why 4"},
		{client.Request{TimeLimit: quantity.Duration(time.Second), Notify: []model.Occasion{model.AtFailure, model.AtEnd}}, "ann@site.test", "Job 5 failed", "time limit"},
	} {
		runs := i + max(1, len(c.request.Notify))
		if c.request.Notify == nil {
			c.request.Notify = all
		}
		r.submit(r.ann, c.request)
		r.await("sent", runs)
		require.Equal(t, []string{"-i -- " + c.to}, r.lines("arguments")[i:])
		message, err := mail.ReadMessage(strings.NewReader(strings.Join(r.lines("mail"), "\n")))
		require.NoError(t, err)
		require.Equal(t, c.subject, message.Header.Get("Subject"))
		require.Equal(t, strings.ReplaceAll(c.to, " ", ", "), message.Header.Get("To"))
		require.Empty(t, message.Header.Get("Bcc"))
		body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
		require.NoError(t, err)
		require.Contains(t, string(body), c.in)
	}
}

// A notice can be read from the database before the state that it tells of has been published.
func TestANoticeIsNeverAheadOfItsJob(t *testing.T) {
	r := start(t, "")
	id := nodepool.JobID(r.submit(r.ann, client.Request{Notify: []model.Occasion{model.AtEnd}}))
	resume := r.Hold()
	var before nodepool.Time
	r.Ahead(func(tx *loop.Tx) { before = tx.Now() })
	r.Ahead(func(tx *loop.Tx) { tx.End(id, nodepool.EndCancelled, "ann") })
	stored, publish := r.HoldAt(func(commit *loop.Commit) bool { return commit.Cluster.Now() == before })
	resume()
	<-stored
	time.Sleep(500 * time.Millisecond) // a chance for it to go too soon
	publish()
	require.Equal(t, nodepool.Cancelled, r.await("sent", 1)[0].Job.State)
}
