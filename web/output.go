package web

import (
	"net/url"
	"strings"

	"github.com/berth/berth/client"
)

const (
	// tailBytes is how much output a page shows. Escaping can make it five times as long.
	tailBytes = 16 << 10
	// readBytes is how much is played for it, since a progress bar takes many bytes to draw one line.
	readBytes = 128 << 10
)

type outputTail struct {
	Runs       []textRun
	Cut, Ended bool
	Whole      string // the address of all of it
}

// outputTail returns the end of what a job wrote in all its attempts, or unless task is "", of what that one did.
func (s *site) outputTail(v *visit, job client.Job, task string, ended bool) (*outputTail, error) {
	var text strings.Builder
	read := readBytes
	if task == "" && job.Tasks != nil { // each task's few bytes may be a row of their own
		read = 2 * tailBytes
	}
	err := s.ops.Logs(v.Context(), v.caller, job.ID, client.LogQuery{Task: task, Tail: int64(read)}, &text)
	tail := &outputTail{Ended: ended, Whole: address(jobURL(job.ID)+"/output", url.Values{"task": {task}})}
	several := (job.Processes > 1 || job.Driver != nil) && !job.Once
	shared := task == "" && (several || job.Array != "") || several && (job.Array != "" || job.Tasks == nil)
	tail.Runs, tail.Cut = lastOf(terminalRuns(text.String(), shared), tailBytes)
	tail.Cut = tail.Cut || text.Len() >= read
	return tail, err
}

func (s *site) output(v *visit) (answer, error) {
	id, err := v.numbered("id")
	return wholeOutput(id), err
}

// wholeOutput streams a job's output, which may be too large to hold.
type wholeOutput int64

func (id wholeOutput) send(s *site, v *visit) error {
	v.writer.Header().Set("Content-Type", "text/plain; charset=utf-8")
	return s.ops.Logs(v.Context(), v.caller, int64(id), client.LogQuery{Task: v.filter("task")}, v.writer)
}
