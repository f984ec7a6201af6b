package render

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

const hostile = "a\x1b[2J\r\nb\tc\u009b\u202e\u2028\x7f"

func TestTextEscapesWhatATerminalObeys(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\r\nb\tc\u009b\u202e\u2028\x7f`, Text(hostile))
	assert.Equal(t, "naïve 訓練 \\n", Text("naïve 訓練 \\n"))
	assert.Equal(t, "a\ufffdb", Text("a\x9bb"))
}

func TestUsersTextAddsNoLine(t *testing.T) {
	print := func(text string) string {
		deferral := &client.Deferral{Message: text}
		job := client.Job{State: nodepool.Deferred, Deferral: deferral, Request: client.Request{Name: text, Workdir: text, Command: []string{text}, Env: map[string]string{text: text}}}
		machine := client.Machine{Name: text, Labels: map[string]string{"a": text}, Drain: &client.Drain{Reason: text}}
		var out strings.Builder
		table := NewJobTable()
		table.Add(&client.JobRow{Name: text, Code: nodepool.HostsBusy, Message: text})
		table.Print(&out)
		Job(&out, job, client.History{Spans: []client.Span{{Text: text, Cause: text}}})
		Why(&out, client.Explanation{State: "deferred", Deferral: deferral, Findings: client.Findings{Details: []string{text}, Blockers: []client.Blocker{{Name: text}}}, Remedies: []client.Remedy{{Text: text}}})
		tasks := client.TaskList{Tasks: []client.Task{{Cause: text, Machines: []string{text}}}}
		job.Array, job.Args, job.Stdout, job.Stderr, job.Script = "0-1", []string{text}, text, text, "true"
		Job(&out, job, client.History{})
		Statuses(&out, client.JobList{Jobs: []client.Job{job, job}})
		Tasks(&out, tasks)
		SomeTasks(&out, 1, tasks)
		Why(&out, client.Explanation{State: "deferred", Deferral: deferral, Findings: client.Findings{Chain: []client.Link{{Name: text, User: text}}}, Stuck: &client.Explanation{Deferral: deferral}})
		Machines(&out, client.MachineList{Machines: []client.Machine{machine}})
		Machine(&out, machine)
		Event(&out, client.Event{JobEvent: client.JobEvent{Text: text}})
		return out.String()
	}
	got := print(hostile)
	assert.Equal(t, strings.Count(print("plain"), "\n"), strings.Count(got, "\n"))
	assert.False(t, strings.ContainsFunc(strings.ReplaceAll(got, "\n", ""), obeyed), got)
}

func TestJSONIsHarmlessAndExact(t *testing.T) {
	var out strings.Builder
	require.NoError(t, JSONLine(&out, hostile))
	assert.False(t, strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), obeyed))
	var back string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &back))
	assert.Equal(t, hostile, back)
}

func TestSentencesAreCutOnlyAtAScreensEdge(t *testing.T) {
	long := strings.Repeat("word ", 40)
	var piped, shown strings.Builder
	for _, screen := range []Screen{{Writer: &piped}, {Writer: &shown, Width: 100}} {
		table := NewJobTable()
		table.Add(&client.JobRow{Code: nodepool.HostsBusy, Message: long})
		table.Print(screen)
	}
	assert.Contains(t, piped.String(), long)
	row := strings.Split(shown.String(), "\n")[1]
	assert.Contains(t, row, "hosts_busy: word")
	assert.Len(t, []rune(row), 100)
}

func TestRoughDurations(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "<1s", 1500 * time.Millisecond: "1s", 3*time.Hour + 20*time.Minute + 9*time.Second: "3h20m", 75*time.Hour + time.Minute: "3d3h",
	} {
		assert.Equal(t, want, quantity.Rough(d))
	}
}
