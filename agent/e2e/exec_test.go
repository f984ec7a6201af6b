package e2e

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server"
)

func (r *rig) owner() *client.Client { return r.server.Client(r.token) }

// idle returns a running job that has nothing but room.
func (r *rig) idle(request client.Request) int64 {
	request.Idle = true
	return r.submit(request, "")
}

func shell(script string) client.Entry { return client.Entry{Command: []string{"sh", "-c", script}} }

func (r *rig) enter(e client.Exec) *client.Session {
	r.Helper()
	session, err := r.owner().Exec(r.Context(), e)
	require.NoError(r, err)
	return session
}

// exec runs an entry to its end, and returns all that it printed.
func (r *rig) exec(e client.Exec) (string, client.EntryExit) {
	r.Helper()
	var output strings.Builder
	e.Stdout, e.Stderr = &output, &output
	exit, err := r.enter(e).Wait()
	require.NoError(r, err)
	return output.String(), exit
}

// fed starts a command as the rig's user, with input.
func (r *rig) fed(input io.Reader, args ...string) *program {
	p := newProgram(r.T, append([]string{"BERTH_URL=" + r.url, "BERTH_TOKEN=" + r.token}, r.env...), args...)
	p.Dir, p.Stdin = r.dir, input
	return p.start()
}

// openInput is input that does not end.
func openInput(t *testing.T) *os.File {
	input, feed, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = input.Close(), feed.Close() })
	return input
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestExecRunsBesideAProcess(t *testing.T) {
	r := newRig(t)
	r.agent("one")
	r.agent("two")
	id := r.submit(client.Request{Processes: 2, DistinctHosts: true, Env: map[string]string{"A": "job", "B": "job"}, Umask: "027"}, "id -u >uid; await end")
	job := fmt.Sprint(id)

	p := r.fed(strings.NewReader("typed"), "exec", job, "-p", "1", "-e", "B=entry", "--", "sh", "-c",
		`cat /dev/stdin; echo " $BERTH_PROCESS_INDEX $A $B $(umask) $PWD"; echo complaint >/dev/stderr; exit 3`)
	assert.Equal(t, 3, p.wait())
	assert.Equal(t, "typed 1 job entry 0027 "+r.dir+"\n", p.out.String())
	assert.Equal(t, "complaint\n", p.log.String())

	p = r.fed(strings.NewReader("all\n"), "exec", job, "--all", "--", "sh", "-c", `printf '%s %s' $(cat) $RANK; exit $((RANK * 5))`)
	assert.Equal(t, 5, p.wait())
	assert.ElementsMatch(t, []string{"[0] all 0", "[1] all 1", ""}, strings.Split(p.out.String(), "\n"))

	output, _ := r.exec(client.Exec{Job: id, Entry: shell("id -u")})
	assert.Equal(t, r.pid("uid"), atoi(t, output))
	output, _ = r.exec(client.Exec{Job: id, Entry: client.Entry{Command: []string{"sh", "-c", "echo $A/$C/$BERTH_JOB_ID $PWD"}, OnlyEnv: true, Env: map[string]string{"C": "c"}, Workdir: ".."}})
	assert.Equal(t, "/c/"+job+" "+filepath.Dir(r.dir)+"\n", output)
	_, exit := r.exec(client.Exec{Job: id, Entry: shell("kill -USR1 $$")})
	assert.Equal(t, client.EntryExit{Code: 128 + int(syscall.SIGUSR1), Signal: "USR1"}, exit)
	output, _ = r.exec(client.Exec{Job: id, Entry: shell("sleep 1000 & echo $! >left; echo done")})
	assert.Equal(t, "done\n", output, "what it leaves running does not hold it up")

	for _, c := range []struct {
		code int
		says string
		args []string
	}{
		{127, "could not start: no-such-program", []string{job, "--", "no-such-program"}},
		{127, "working directory /nowhere", []string{job, "--workdir=/nowhere", "--", "true"}},
		{126, "BERTH_JOB_ID is set by Berth", []string{job, "-e", "BERTH_JOB_ID=7", "--", "true"}},
		{126, "not one of the process's GPUs", []string{job, "-e", "CUDA_VISIBLE_DEVICES=0", "--", "true"}},
		{3, "has no process 2", []string{job, "-p", "2", "--", "true"}},
		{3, "has no driver", []string{job, "-p", "driver", "--", "true"}},
		{2, "give a command", []string{job}},
		{5, "is waiting", []string{fmt.Sprint(r.idle(client.Request{Paused: true})), "--", "true"}},
	} {
		p := r.berth(append([]string{"exec"}, c.args...)...)
		assert.Equal(t, c.code, p.wait(), c.args)
		assert.Contains(t, p.log.String(), c.says)
	}
	for _, other := range []*client.Client{r.admin, r.server.User("bob")} {
		_, err := other.Exec(t.Context(), client.Exec{Job: id, Entry: shell("true")})
		assert.Equal(t, http.StatusForbidden, client.StatusOf(err))
	}

	outlived := r.berth("exec", job, "--", "sh", "-c", "trap 'exit 0' TERM; echo $$ >outlived; sleep 1000 & wait")
	r.pid("outlived")
	r.allow("end")
	assert.Equal(t, 7, outlived.wait(), "being stopped is no success")
	assert.Contains(t, outlived.log.String(), "was stopped with the job's process")
	assert.Empty(t, r.succeeds(id))
	assert.False(t, alive(r.pid("left")))
	assert.Regexp(t, "entered: "+r.user+" entered process 1 on (one|two)\n", r.history(id))
}

func TestAnEntryThatAShutdownEndsIsNoSuccess(t *testing.T) {
	r := newRig(t)
	r.agent("one")
	id := r.submit(client.Request{}, "await end")
	session := r.enter(client.Exec{Job: id, Entry: shell("trap 'exit 0' TERM; echo $PPID >supervisor; echo $$ >entry; sleep 1000 & wait")})
	for _, pid := range []int{r.pid("supervisor"), r.pid("entry")} {
		require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))
	}
	exit, err := session.Wait()
	require.NoError(t, err)
	assert.Equal(t, client.EntryExit{Interrupted: true}, exit)
	r.allow("end")
	r.finished(id)
}

func atoi(t *testing.T, text string) (n int) {
	_, err := fmt.Sscan(text, &n)
	require.NoError(t, err)
	return n
}

func TestManyEntriesHaveABoundedHistory(t *testing.T) {
	r := newRig(t)
	r.agent("node")
	id, owner := r.idle(client.Request{Array: "3,7"}), r.owner()
	const entries = 220
	var all errgroup.Group
	all.SetLimit(50)
	for i := range entries {
		all.Go(func() error {
			var output strings.Builder
			task := int32(3 + i%2*4)
			session, err := owner.Exec(t.Context(), client.Exec{Job: id, Task: &task, Entry: shell(fmt.Sprint("echo $BERTH_ARRAY_INDEX ", i)), Stdout: &output})
			if err == nil {
				_, err = session.Wait()
				assert.Equal(t, fmt.Sprintln(task, i), output.String())
			}
			return err
		})
	}
	require.NoError(t, all.Wait())
	assert.EqualValues(t, entries, r.job(id).Entries)
	assert.Equal(t, 101, strings.Count(r.history(id), "entered: "))
	assert.Contains(t, r.history(id), "which makes 200 entries")
	r.server.Restart()
	assert.EqualValues(t, entries, r.job(id).Entries)
	history, err := r.admin.History(t.Context(), id)
	require.NoError(t, err)
	assert.Len(t, history.Spans, 1, "it has been running all along")
}

func TestEntriesGetTheJobsSignalsAndCountInItsMemory(t *testing.T) {
	r := newRig(t)
	r.agent("node")
	id := r.idle(client.Request{Resources: resources("memory", "64MiB")})
	listen := func(name string, shielded bool) *client.Session {
		e := shell(`for s in USR1 USR2 TERM; do trap "echo $s >>` + name + `; [ $s != TERM ] || exit 9" $s; done; echo $$ >` + name + `.pid; while :; do sleep 0.05; done`)
		e.Shielded = shielded
		session := r.enter(client.Exec{Job: id, Entry: e})
		r.pid(name + ".pid")
		return session
	}
	open, shielded := listen("open", false), listen("shielded", true)
	_, err := r.admin.Signal(t.Context(), id, "", "USR1")
	require.NoError(t, err)
	r.eventually("the job's signal", func() bool { return len(r.lines("open")) == 1 })
	require.NoError(t, shielded.Signal("USR2"))
	r.eventually("its own signal", func() bool { return len(r.lines("shielded")) == 1 })
	_, err = r.admin.Release(t.Context(), id)
	require.NoError(t, err)
	for _, session := range []*client.Session{open, shielded} {
		exit, err := session.Wait()
		require.NoError(t, err)
		assert.Equal(t, client.EntryExit{Code: 9, Interrupted: true}, exit)
	}
	assert.Equal(t, []string{"USR1", "TERM"}, r.lines("open"))
	assert.Equal(t, []string{"USR2", "TERM"}, r.lines("shielded"))
	assert.Equal(t, nodepool.EndReleased, r.finished(id).End)

	id = r.idle(client.Request{Resources: resources("memory", "64MiB")})
	_, exit := r.exec(client.Exec{Job: id, Entry: shell(hog)})
	assert.Equal(t, 137, exit.Code)
	assert.Contains(t, exit.Cause, "killed for memory")
	assert.GreaterOrEqual(t, r.fails(id, "killed for memory").Used.PeakMemory, quantity.Size(64<<20))
}

// hog holds 100MB until it is killed.
const hog = "dd if=/dev/zero bs=100M count=1 | sleep 1000"

func TestAPlainAllocationCanBeEntered(t *testing.T) {
	r := newRig(t)
	node := r.agent("node")
	id := r.submit(client.Request{Resources: resources("memory", "64MiB"), Env: map[string]string{"A": "a"}}, "")
	_, exit := r.exec(client.Exec{Job: id, Entry: shell(hog)})
	assert.Contains(t, exit.Cause, "killed for memory")
	r.eventually("it to be entered again", func() bool {
		output, _ := r.exec(client.Exec{Job: id, Entry: shell("sleep 1000 >/dev/null 2>&1 & echo $! >left; echo $A $BERTH_MEMORY_BYTES")})
		return output == "a 67108864\n"
	})

	node.end(syscall.SIGKILL)
	node.join()
	output, _ := r.exec(client.Exec{Job: id, Entry: shell("kill -0 $(cat left) && echo kept")})
	assert.Equal(t, "kept\n", output)
	_, err := r.admin.Release(t.Context(), id)
	require.NoError(t, err)
	r.eventually("what was left in it to be killed", func() bool { return !alive(r.pid("left")) })
}

func TestACommandThatRunsOnceDecidesItsGangsOutcome(t *testing.T) {
	r := newRig(t)
	r.agent("one")
	r.agent("two")
	for code := range 2 {
		left, end := fmt.Sprint("left", code), fmt.Sprint("end", code)
		id := r.submit(client.Request{Processes: 2, DistinctHosts: true, Once: true}, fmt.Sprintf("echo ran $RANK; await %s; exit %d", end, code))
		session := r.enter(client.Exec{Job: id, Process: 1, Entry: shell("echo $$ >" + left + "; exec sleep 1000")})
		r.pid(left)
		r.allow(end)
		job := r.finished(id)
		assert.Equal(t, []nodepool.End{nodepool.EndCompleted, nodepool.EndExit}[code], job.End)
		assert.Equal(t, code, *job.ExitCode)
		assert.Equal(t, "ran 0\n", strings.TrimPrefix(r.logs(id), "[0] "))
		exit, err := session.Wait()
		require.NoError(t, err)
		assert.Equal(t, client.EntryExit{Code: 143, Signal: "TERM", Interrupted: true}, exit)
	}
	id := r.submit(client.Request{Processes: 3, Once: true, Array: "0-1"}, "echo $BERTH_ARRAY_INDEX >>tasks")
	r.succeeds(id)
	assert.ElementsMatch(t, []string{"0", "1"}, r.lines("tasks"))
}

// counted is endless input.
type counted struct{ read atomic.Int64 }

func (c *counted) Read(p []byte) (int, error) {
	c.read.Add(int64(len(p)))
	return len(p), nil
}

// stuck is output that nobody takes until it is closed.
type stuck chan struct{}

func (s stuck) Write(p []byte) (int, error) {
	<-s
	return len(p), nil
}

func TestASlowReaderHoldsUpTheWriterButNotSignals(t *testing.T) {
	r := newRig(t)
	r.agent("node")
	input, output := new(counted), make(stuck)
	session := r.enter(client.Exec{Job: r.idle(client.Request{}), Entry: shell("echo $$ >pid; exec cat"), Stdin: input, Stdout: output})
	r.eventually("the flow to stop", func() bool {
		before := input.read.Load()
		time.Sleep(200 * time.Millisecond)
		return before > 2<<20 && input.read.Load() == before
	})
	assert.Less(t, input.read.Load(), int64(8<<20))
	require.NoError(t, session.Signal("INT"))
	r.eventually("the signal to arrive", func() bool { return !alive(r.pid("pid")) })
	close(output)
	exit, err := session.Wait()
	require.NoError(t, err)
	assert.Equal(t, "INT", exit.Signal)
}

func TestStreamsCarryBytesThroughAStandbyWithTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	r := newRig(t, func(o *server.Options) {
		o.Certificate, o.Roots = &donor.TLS.Certificates[0], x509.NewCertPool()
		o.Roots.AddCert(donor.Certificate())
	})
	trusted := filepath.Join(r.dir, "ca.pem")
	require.NoError(t, os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o644))
	r.url, r.env = r.server.Standby().URL, []string{"BERTH_CA_CERT=" + trusted}
	node := r.usualMachine("node")
	node.env = r.env
	node.join()

	data := noise(12 << 20)
	for _, args := range [][]string{{"exec", fmt.Sprint(r.idle(client.Request{}))}, {"run", "--stdin"}} {
		p := r.fed(bytes.NewReader(data), append(args, "--", "tee", "/dev/stderr")...)
		require.Equal(t, 0, p.wait())
		assert.True(t, string(data) == p.out.String() && string(data) == p.log.String(), "%s changed the data", args[0])
	}
}

func TestRunForwardsInput(t *testing.T) {
	r := newRig(t)
	p := r.fed(strings.NewReader("b\na\n"), "run", "--stdin", "-n2", "--", "sh", "-c", `sort; echo end`)
	p.awaitLog("job 1")
	r.agent("one")
	r.agent("two")
	require.Equal(t, 0, p.wait())
	assert.ElementsMatch(t, []string{"[0] a", "[0] b", "[0] end", "[1] end", ""}, strings.Split(p.out.String(), "\n"))

	p = r.fed(strings.NewReader(""), "run", "--stdin", "--", "no-such-program")
	assert.Equal(t, 127, p.wait())
	p = r.fed(new(counted), "run", "--stdin", "--", "sh", "-c", "head -c 1 >/dev/null; exit 4")
	assert.Equal(t, 4, p.wait(), "input that is left over does no harm")
	p = r.berth("run", "--stdin", "--retries=1", "--", "cat")
	assert.Equal(t, 1, p.wait())
	assert.Contains(t, p.log.String(), "its input cannot be read again")

	p = r.fed(openInput(t), "run", "--stdin", "--", "sh", "-c", "echo $BERTH_JOB_ID >job; cat")
	id := int64(r.pid("job"))
	_, err := r.admin.Requeue(t.Context(), id, "")
	require.NoError(t, err)
	assert.Equal(t, 1, p.wait())
	assert.Contains(t, p.log.String(), "cannot be read a second time")
	assert.Equal(t, nodepool.Cancelled, r.finished(id).State)
}

func TestAGangKnowsWhereToMeet(t *testing.T) {
	r := newRig(t)
	r.agent("one")
	r.agent("two")
	const script = `echo $RANK/$WORLD_SIZE/$LOCAL_RANK/$LOCAL_WORLD_SIZE/$OMP_NUM_THREADS/$BERTH_MACHINE/$MASTER_ADDR/$MASTER_PORT/$(paste -sd, $BERTH_HOSTFILE </dev/null)/$BERTH_HOSTFILE >>$BERTH_JOB_ID; await end`
	id := r.submit(client.Request{Processes: 3, Resources: resources("memory", "384MiB", "cpu", "1.2")}, script)
	own := r.submit(client.Request{Processes: 2, Resources: resources("memory", "64MiB"), Env: map[string]string{"RANK": "mine"}}, script)
	single := r.submit(client.Request{Resources: resources("memory", "64MiB")}, "echo x$RANK$MASTER_PORT$OMP_NUM_THREADS")
	assert.Equal(t, "x\n", r.succeeds(single))
	r.eventually("all to start", func() bool { return len(r.lines(fmt.Sprint(id)))+len(r.lines(fmt.Sprint(own))) == 5 })

	hosts, seen, total := make([]string, 3), map[string]int{}, map[string]int{}
	for _, a := range r.job(id).Allocations {
		hosts[a.Index] = a.Machine
		total[a.Machine]++
	}
	field := func(job int64, i int) string { return strings.SplitN(r.lines(fmt.Sprint(job))[0], "/", 10)[i] }
	var want, got []string
	for rank, host := range hosts {
		want = append(want, fmt.Sprintf("%d/3/%d/%d/2/%s/%s/%s/%s", rank, seen[host], total[host], host, hosts[0], field(id, 7), strings.Join(hosts, ",")))
		got = append(got, strings.Join(strings.Split(r.lines(fmt.Sprint(id))[rank], "/")[:9], "/"))
		seen[host]++
	}
	assert.ElementsMatch(t, want, got)
	assert.NotEqual(t, field(id, 7), field(own, 7))
	assert.Equal(t, "mine", field(own, 0))
	r.allow("end")
	r.succeeds(id)
	assert.NoFileExists(t, field(id, 9))
}

func TestASharedAccountCannotEnterTheUsersOwn(t *testing.T) {
	r := newRig(t)
	if !isRoot() {
		t.Skip("sharing an account needs root")
	}
	r.agent("shared")
	_, err := r.server.Agent("own").Join(t.Context(), "own", client.Join{Instance: "i", Session: "s", NotRoot: true, Resources: resources("memory", "1GiB", "cpu", "4")})
	require.NoError(t, err)
	id := r.submit(client.Request{Processes: 2, DistinctHosts: true},
		fmt.Sprintf(`for index in $RANK $((1 - RANK)); do %s exec $BERTH_JOB_ID -p $index -- true; echo code $?; done; await end`, binary))
	r.awaitOutput(id, "code 4")
	assert.Regexp(t, "(?s)code 0.*covers job 1 only", r.logs(id))
}
