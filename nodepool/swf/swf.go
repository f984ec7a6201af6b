// Package swf reads job logs in the Standard Workload Format of the Parallel Workloads Archive.
package swf

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// MaxJobs bounds the memory that a small gzipped file can take.
const MaxJobs = 2_000_000

// Log is the jobs of a log that ran, in its order.
type Log struct {
	Processors int // as the header states, or else of the widest job
	Jobs       []Job
	NeverRan   int // how many records had no run time or no processors
}

// Job is one record. What the log does not know is zero.
type Job struct {
	Line       int
	Submitted  quantity.Duration // after the log's start
	Run        quantity.Duration // at most Estimate, where a scheduler would stop it
	Estimate   quantity.Duration // the user's time limit
	Processors int

	User, Group, Program string // such as user7, group2 and program31
}

// fields names the columns of a record.
var fields = [...]string{
	"job number", "submit time", "wait time", "run time", "allocated processors", "CPU time", "used memory",
	"requested processors", "requested time", "requested memory", "status", "user", "group", "executable", "queue",
	"partition", "preceding job", "think time",
}

const (
	submitTime          = 1
	runTime             = 3
	allocatedProcessors = 4
	requestedProcessors = 7
	requestedTime       = 8
	status              = 10
	user                = 11
	group               = 12
	executable          = 13
)

var gzipMagic, byteOrderMark = []byte{0x1f, 0x8b}, []byte("\ufeff")

// Detect reports whether a file that begins with head is a log, rather than YAML or JSON.
func Detect(head []byte) bool {
	text := bytes.TrimSpace(bytes.TrimPrefix(head, byteOrderMark))
	return bytes.HasPrefix(head, gzipMagic) || len(text) > 0 && (text[0] == ';' || '0' <= text[0] && text[0] <= '9')
}

// Read reads a log, plain or gzipped.
func Read(r io.Reader) (*Log, error) {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(len(gzipMagic)); bytes.Equal(head, gzipMagic) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("cannot unzip it: %w", err)
		}
		buffered = bufio.NewReader(unzipped)
	}
	var (
		log    Log
		header = map[string]int{"MaxProcs": 0, "MaxNodes": 0}
		widest int
	)
	for line := 1; ; line++ {
		text, err := buffered.ReadSlice('\n')
		if bytes.ContainsRune(bytes.TrimRight(text, "\r\n"), '\r') { // it would hide the records after it
			return nil, fmt.Errorf("line %d ends in a bare carriage return: save it with Unix or Windows line endings", line)
		} else if errors.Is(err, bufio.ErrBufferFull) {
			return nil, fmt.Errorf("line %d is longer than %d bytes", line, buffered.Size())
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		record, comment, _ := strings.Cut(string(bytes.TrimPrefix(text, byteOrderMark)), ";")
		if words := strings.Fields(record); len(words) > 0 {
			if err := log.add(line, words); err != nil {
				return nil, fmt.Errorf("line %d: %w", line, err)
			}
		} else if key, value, ok := strings.Cut(comment, ":"); ok {
			_, known := header[strings.TrimSpace(key)]
			if n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32); known && err == nil && n > 0 {
				header[strings.TrimSpace(key)] = int(n)
			}
		}
		if err != nil {
			break
		}
	}
	if len(log.Jobs) == 0 {
		return nil, errors.New("it has no job that ran")
	}
	for _, job := range log.Jobs {
		widest = max(widest, job.Processors)
	}
	log.Processors = cmp.Or(header["MaxProcs"], max(header["MaxNodes"], widest))
	return &log, nil
}

func (l *Log) add(line int, words []string) error {
	if len(words) < len(fields) {
		return fmt.Errorf("a record has %d fields, and this has %d", len(fields), len(words))
	}
	var values [len(fields)]float64
	for i := range values {
		value, err := strconv.ParseFloat(words[i], 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("the %s, %s, is not a number", fields[i], prose.Quote(words[i]))
		}
		values[i] = value
	}
	for _, i := range []int{submitTime, runTime, requestedTime} {
		if values[i] > time.Duration(quantity.MaxDuration).Seconds() {
			return fmt.Errorf("the %s, %s seconds, is more than %s", fields[i], words[i], quantity.MaxDuration)
		}
	}
	for _, i := range []int{allocatedProcessors, requestedProcessors} {
		if values[i] > math.MaxInt32 || values[i] != math.Trunc(values[i]) {
			return fmt.Errorf("the %s, %s, is not a count", fields[i], words[i])
		}
	}
	if values[submitTime] < 0 {
		return errors.New("the submit time is missing")
	}
	// Records of statuses 2 to 4 are the parts of a job that was swapped out, and it has another for its whole run.
	if 2 <= values[status] && values[status] <= 4 {
		return nil
	}
	seconds := func(i int) quantity.Duration {
		return quantity.Duration(time.Duration(math.Round(max(0, values[i])*1000)) * time.Millisecond)
	}
	name := func(i int, prefix string) string {
		if values[i] < 0 {
			return ""
		}
		return prefix + strconv.FormatFloat(values[i], 'g', 20, 64)
	}
	job := Job{
		Line: line, Submitted: seconds(submitTime), Run: seconds(runTime), Estimate: seconds(requestedTime),
		Processors: int(cmp.Or(max(0, values[requestedProcessors]), max(0, values[allocatedProcessors]))),
		User:       name(user, "user"), Group: name(group, "group"), Program: name(executable, "program"),
	}
	if job.Estimate > 0 {
		job.Run = min(job.Run, job.Estimate)
	}
	if job.Run == 0 || job.Processors == 0 {
		l.NeverRan++
	} else if len(l.Jobs) == MaxJobs {
		return fmt.Errorf("a log may have at most %d jobs that ran", MaxJobs)
	} else {
		l.Jobs = append(l.Jobs, job)
	}
	return nil
}

// BoundedSlowdown is how many times longer a job took for having waited. A run counts as at least 10 s,
// so that the shortest jobs do not decide a mean.
func BoundedSlowdown(wait, run quantity.Duration) float64 {
	return max(1, float64(wait+run)/float64(max(run, quantity.Duration(10*time.Second))))
}
