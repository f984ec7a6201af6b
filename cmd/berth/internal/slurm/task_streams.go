package slurm

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/berth/berth/cmd/berth/internal/fan"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
)

const appending = os.O_WRONLY | os.O_CREATE | os.O_APPEND

// streams are a task's.
type streams struct {
	in       *os.File // nil is empty
	out, err io.Writer
}

// close ends the task's input, and writes what is left of its last lines.
func (s streams) close() error {
	if s.in != nil && s.in != os.Stdin {
		_ = s.in.Close()
	}
	var err error
	for _, w := range []io.Writer{s.out, s.err} {
		if lines, ok := w.(*fan.Lines); ok {
			err = cmp.Or(err, lines.Flush())
		}
	}
	return err
}

// connect opens every task's streams. The feeds are to be given srun's own input.
func (st *step) connect(tasks []task) (all []streams, feeds []*os.File, err error) {
	files := map[string]*os.File{}
	var turn sync.Mutex
	for _, t := range tasks {
		open := func(pattern string, otherwise *os.File) *os.File {
			if err != nil || pattern == "" || pattern == "all" {
				return otherwise
			} else if rank, notRank := strconv.Atoi(pattern); notRank == nil && rank == t.rank {
				return otherwise
			} else if notRank == nil {
				pattern = "none"
			}
			name := st.path(t.env.fileName(pattern))
			if files[name] == nil {
				files[name], err = os.OpenFile(name, appending|map[bool]int{false: os.O_TRUNC}[st.OpenMode == option.Append || st.env["SLURM_RESTART_COUNT"] != ""], 0o666)
			}
			return files[name]
		}
		out, errs := open(st.Output, os.Stdout), os.Stderr
		if out != os.Stdout {
			errs = out
		}
		s := streams{out: st.lines(out, t, &turn), err: st.lines(open(st.Error, errs), t, &turn)}
		var feed *os.File
		if err == nil {
			s.in, feed, err = st.input(t)
		}
		if err != nil {
			return nil, nil, err
		} else if all = append(all, s); feed != nil {
			feeds = append(feeds, feed)
		}
	}
	return all, feeds, nil
}

// path counts a name from the step's directory.
func (st *step) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(st.Job.Workdir, name)
}

// input returns a task's, and if that is a copy of srun's, the pipe to feed.
func (st *step) input(t task) (in, feed *os.File, err error) {
	switch rank, notRank := strconv.Atoi(st.Input); {
	case st.Input != "" && st.Input != "all" && notRank != nil:
		in, err = os.Open(st.path(t.env.fileName(st.Input)))
		return in, nil, err
	case notRank == nil && rank != t.rank || st.PTY && t.rank > 0 || !hasInput():
		return nil, nil, nil
	case st.PTY || st.Tasks == 1 && !term.IsTerminal(0): // a task with a process group of its own may not read a terminal
		return os.Stdin, nil, nil
	}
	return os.Pipe()
}

// hasInput reports whether there could be anything to read. A command in the background would be stopped for trying.
func hasInput() bool {
	if term.IsTerminal(0) {
		foreground, err := unix.IoctlGetInt(0, unix.TIOCGPGRP)
		return err != nil || foreground == unix.Getpgrp()
	}
	input, inputErr := os.Stdin.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return inputErr == nil && nullErr == nil && !os.SameFile(input, null)
}

// lines returns the file itself, unless a task's lines must be labelled or kept apart from others'.
func (st *step) lines(file *os.File, t task, turn *sync.Mutex) io.Writer {
	if st.PTY && t.rank > 0 {
		return io.Discard
	} else if st.PTY || !st.Label && (st.Unbuffered || st.Tasks == 1) {
		return file
	}
	w := &fan.Lines{To: file, Turn: turn}
	if st.Label {
		w.Label = fmt.Sprintf("%*d: ", len(strconv.Itoa(st.Tasks-1)), t.rank)
	}
	return w
}
