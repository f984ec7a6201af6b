package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func (r *rig) logsOf(id int64, q client.LogQuery) string {
	var text strings.Builder
	require.NoError(r, r.admin.Logs(r.Context(), id, q, &text))
	return text.String()
}

func (r *rig) tasks(id int64) []client.Task {
	list, err := r.admin.Tasks(r.Context(), id, client.TaskQuery{})
	require.NoError(r, err)
	return list.Tasks
}

func linesOf(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

func TestEachTaskHasItsOwnIndexPeersAndOutput(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	r.agent("b")
	single := r.submit(client.Request{Array: "3,10-20:10"}, `echo $BERTH_ARRAY_INDEX $BERTH_ATTEMPT $BERTH_PROCESS_INDEX/$BERTH_PROCESS_COUNT`)
	require.ElementsMatch(t, []string{"[3] 3 1 0/1", "[10] 10 1 0/1", "[20] 20 1 0/1"}, linesOf(r.succeeds(single)))
	require.Equal(t, "10 1 0/1\n", r.logsOf(single, client.LogQuery{Task: "10"}))
	require.Equal(t, "[berth: output truncated, 5 bytes left out]\n0/1\n", r.logsOf(single, client.LogQuery{Task: "10", Tail: 4}))
	for task, refusal := range map[string]string{"1": "has no task 1", "3-5": "must be one index"} {
		require.ErrorContains(t, r.admin.Logs(t.Context(), single, client.LogQuery{Task: task}, os.Stdout), refusal)
	}

	gangs := r.submit(client.Request{Array: "5-6", Processes: 2, DistinctHosts: true}, `echo $BERTH_PEERS | tr , '\n' | sort | xargs`)
	require.ElementsMatch(t, []string{"[5.0] a b", "[5.1] a b", "[6.0] a b", "[6.1] a b"}, linesOf(r.succeeds(gangs)))
	require.ElementsMatch(t, []string{"[0] a b", "[1] a b"}, linesOf(r.logsOf(gangs, client.LogQuery{Task: "6"})))

	workers := r.submit(client.Request{Class: "normal", Processes: 3}, `echo $BERTH_PROCESS_INDEX ${BERTH_ARRAY_INDEX-unset}`)
	r.succeeds(workers)
	require.Equal(t, "2 unset\n", r.logsOf(workers, client.LogQuery{Task: "2"}))
}

func TestFollowingATaskEndsWithIt(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	id := r.submit(client.Request{Array: "1-2"}, `echo begun; await $BERTH_ARRAY_INDEX; echo ended`)
	var text transcript
	followed := make(chan error)
	go func() { followed <- r.admin.Logs(t.Context(), id, client.LogQuery{Task: "2", Follow: true}, &text) }()
	r.eventually("the first line", func() bool { return text.String() != "" })
	r.allow("2")
	require.NoError(t, <-followed)
	require.Equal(t, "begun\nended\n", text.String())
	require.Equal(t, nodepool.Running, r.job(id).State)
}

func TestScripts(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	for script, want := range map[string]string{
		`echo "$1|$2"`: "a b|c\n",
		"\ufeff#!/bin/sh -e\r\necho \"$1\"\r\necho $- | tr -dc e\r\n":             "a b\ne",
		"#! /usr/bin/env perl\nprint $ARGV[1]":                                    "c",
		`for f in $0 ${0%/*}; do ls -ld $f | cut -c2-10; [ -O $f ] || exit; done`: "rwx------\nrwx------\n",
	} {
		require.Equal(t, want, r.succeeds(r.submit(client.Request{Script: script, Args: []string{"a b", "c"}, Umask: "000"}, "")))
	}
	path := strings.TrimSpace(r.succeeds(r.submit(client.Request{Script: "echo $0"}, "")))
	require.NoDirExists(t, filepath.Dir(path))

	missing := r.fails(r.submit(client.Request{Script: "#!/no/such/shell\ntrue"}, ""), "script's interpreter /no/such/shell: no such file")
	require.Equal(t, nodepool.EndCannotStart, missing.End)
	driven := client.Request{Class: "normal", Script: "echo worker; touch worked", Driver: &client.Driver{Command: []string{"sh", "-c", "echo driver"}}}
	require.Contains(t, r.succeeds(r.submit(driven, "")), "[driver] driver\n")
}

func (r *rig) file(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	require.NoError(r, err)
	return string(text)
}

// leave writes a file that any account may write to.
func (r *rig) leave(name, text string) {
	path := filepath.Join(r.dir, name)
	require.NoError(r, os.WriteFile(path, []byte(text), 0o666))
	require.NoError(r, os.Chmod(path, 0o666))
}

func TestOutputFiles(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	const both = `echo out; echo err >&2`
	id := r.submit(client.Request{Name: "../x", Array: "7-8", Stdout: "%x-%j_%3a-%N", Umask: "027"}, both+"; id -u >uid")
	require.Equal(t, fmt.Sprintf("[berth: output goes to %s/.._x-%d_%%3a-%%N]\n", r.dir, id), r.succeeds(id))
	require.Contains(t, r.logsOf(id, client.LogQuery{Task: "8"}), "_008-%N]")
	name := fmt.Sprintf(".._x-%d_007-a", id)
	require.Equal(t, "out\nerr\n", r.file(name))
	info, err := os.Stat(filepath.Join(r.dir, name))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o640), info.Mode())
	require.Equal(t, r.lines("uid")[0], fmt.Sprint(info.Sys().(*syscall.Stat_t).Uid))

	id = r.submit(client.Request{Stdout: "logs/%j/out"}, both)
	r.succeeds(id)
	require.Equal(t, "out\nerr\n", r.file(fmt.Sprintf("logs/%d/out", id)))
	made, err := os.Stat(filepath.Join(r.dir, "logs"))
	require.NoError(t, err)
	require.Equal(t, info.Sys().(*syscall.Stat_t).Uid, made.Sys().(*syscall.Stat_t).Uid)

	r.succeeds(r.submit(client.Request{Stdout: "out", Stderr: "err"}, both))
	require.Equal(t, []string{"out\n", "err\n"}, []string{r.file("out"), r.file("err")})
	require.Equal(t, "[berth: standard error goes to /dev/null]\nout\n", r.succeeds(r.submit(client.Request{Stderr: "/dev/null"}, both)))
	require.Contains(t, r.succeeds(r.submit(client.Request{Stdout: "/dev/stdout"}, both)), "out\nerr\n")
}

func TestOutputFileIsEmptiedOnlyWhenNothingOfTheJobsIsInIt(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	for _, name := range []string{"own", "tasks", "processes"} {
		r.leave(name, "old\n")
	}
	r.succeeds(r.submit(client.Request{Array: "0-1", Stdout: "tasks"}, "echo new"))
	r.succeeds(r.submit(client.Request{Processes: 2, Stdout: "processes"}, "echo new"))
	require.Equal(t, []string{"old\nnew\nnew\n", "old\nnew\nnew\n"}, []string{r.file("tasks"), r.file("processes")})

	id := r.submit(client.Request{Stdout: "own", Retries: new(1)}, "echo $BERTH_ATTEMPT; [ -e mended ]")
	r.fails(id, "code 1")
	require.Equal(t, "1\n2\n", r.file("own"))
	r.allow("mended")
	again, err := r.admin.Retry(t.Context(), id, nil)
	require.NoError(t, err)
	r.succeeds(again.ID)
	require.Equal(t, "1\n2\n1\n", r.file("own"))
}

func TestOutputFileThatCannotBeWrittenIsNamed(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "closed"), []byte("kept"), 0o400)) // which root could write
	require.NoError(t, syscall.Mkfifo(filepath.Join(r.dir, "fifo"), 0o666))
	require.NoError(t, os.Chmod(filepath.Join(r.dir, "fifo"), 0o666))
	for path, why := range map[string]string{"closed": "permission denied", "logs/out": "its directory must exist", "fifo": "it is a FIFO that nothing reads"} {
		job := r.fails(r.submit(client.Request{Stdout: path}, "touch ran"), "output file "+r.dir+"/"+path+" cannot be written: "+why)
		require.Equal(t, nodepool.EndCannotStart, job.End)
	}
	require.Equal(t, "kept", r.file("closed"))
	require.NoFileExists(t, filepath.Join(r.dir, "ran"))
	require.Equal(t, nodepool.Online, r.machine("a").State)
}

func TestUseIsMeasuredForEachTask(t *testing.T) {
	r := newRig(t)
	r.agent("a")
	const mebibyte = 1 << 20
	id := r.submit(client.Request{Array: "0-4", MaxRunning: 1, Resources: resources("memory", "192MiB")}, `case $BERTH_ARRAY_INDEX in
		0) perl -e '$x = "x"; $x x= 60 << 20';;
		1) for i in 1 2 3; do perl -e '$x = "x"; $x x= 40 << 20; open F, ">>held"; print F "$$\n"; close F; select undef, undef, undef, 0.05 until -e "seen"' & done; wait;;
		2) perl -e '$x = "x"; $x x= 300 << 20; sleep 600';;
		3) perl -e '1 until (times)[0] > 0.2' & wait;;
		esac`)
	r.eventually("three processes to hold their memory", func() bool { return len(r.lines("held")) == 3 })
	time.Sleep(2 * time.Second) // for a sample
	r.allow("seen")
	job, tasks := r.finished(id), r.tasks(id)
	require.InDelta(t, 70*mebibyte, int64(tasks[0].Used.PeakMemory), 10*mebibyte, "a peak between samples")
	require.InDelta(t, 135*mebibyte, int64(tasks[1].Used.PeakMemory), 15*mebibyte, "the whole tree")
	require.Equal(t, nodepool.EndOutOfMemory, tasks[2].End)
	require.Greater(t, tasks[2].Used.PeakMemory, quantity.Size(192*mebibyte))
	require.GreaterOrEqual(t, time.Duration(tasks[3].Used.CPUTime), 200*time.Millisecond)
	require.Positive(t, tasks[4].Used.PeakMemory)
	require.Less(t, tasks[4].Used.PeakMemory, quantity.Size(4*mebibyte), "neither the supervisor's nor an earlier task's")
	require.Less(t, tasks[4].Used.CPUTime, tasks[3].Used.CPUTime)
	require.Equal(t, tasks[2].Used.PeakMemory, job.Used.PeakMemory)
}
