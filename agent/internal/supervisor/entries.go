package supervisor

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// MaxEntries is how many commands may run beside one at a time.
const MaxEntries = 1024

// AwaitTime is how long a command waits for the client that is to start it.
const AwaitTime = time.Minute

// entryMarker begins an entry of the environment that tells one entry's processes from the rest of the tree.
const entryMarker = "BERTH_EXEC_ID="

// entry is a command that came through the door, and has not ended.
type entry struct {
	Entry
	pid    int // its session's and group's too
	marker string
	conn   descriptor // -1 once it has been cut off
	input  int        // see heldInput; -1 after the end of input
}

// entries is a watch's part in them.
type entries struct {
	entered []*entry
	count   int      // of all there have been
	cut     []*entry // those whose processes are being killed
	sweepAt time.Duration

	visitors map[string]*visitor // by key
	gone     chan struct{}       // closed when the whole tree has
}

func newEntries() entries {
	return entries{sweepAt: never, visitors: map[string]*visitor{}, gone: make(chan struct{})}
}

// admit takes the next connection that waits at the door.
func (w *watch) admit() {
	fd, _, err := syscall.Accept(doorFD)
	if err != nil {
		return
	}
	if k, files, err := receiveKnock(descriptor(fd)); err == nil && k.Hello != nil {
		w.welcome(descriptor(fd), k)
	} else {
		w.enter(descriptor(fd), k, files, err)
	}
}

// enter starts an entry, or answers with why not. It takes over the connection and the files.
func (w *watch) enter(conn descriptor, k knock, files []int, err error) {
	if err == nil {
		err = w.mayEnter(k)
	}
	e := &entry{Entry: k.Entry, conn: conn}
	var failure *Exit
	if err != nil {
		failure = refusal(err)
	} else {
		failure = w.startEntry(e, files)
	}
	if failure != nil {
		conn.answer(Status{Exit: failure})
		closeAll(append(files, int(conn))...)
		return
	}
	closeAll(files[standardInput:]...)
	e.input, w.entered, w.niced = files[heldInput], append(w.entered, e), false
	conn.answer(Status{})
}

func (w *watch) mayEnter(k knock) error {
	switch {
	case k.Name != w.Name || w.ended || w.stopping:
		return ErrEnded
	case k.Own && (!w.Awaits || w.tree.command != 0):
		return errors.New("the job's command is not waiting for a client")
	case len(w.entered) == MaxEntries:
		return fmt.Errorf("%d commands are already running beside that process, which is the most", MaxEntries)
	}
	return nil
}

func (w *watch) startEntry(e *entry, files []int) (failure *Exit) {
	r := w.run
	if !e.Own {
		w.count++
		e.marker = w.Name + "." + strconv.Itoa(w.count)
		r = &run{supervisor: w.supervisor, Spec: w.beside(e)}
	}
	if r.given, r.terminal = files[standardInput:], e.Terminal; e.Own && !e.Terminal {
		r.given = r.given[:1] // its output is the job's
	}
	if e.pid, failure = r.start(w.tree, e.Own); failure != nil && e.Own {
		w.exit, w.ended = *failure, true
	}
	return failure
}

// beside returns the Spec of an entry, which has the command's account and limits.
func (s *Spec) beside(e *entry) Spec {
	spec := *s
	spec.Command, spec.ScriptDir, spec.Workdir = e.Command, "", e.Workdir
	spec.Env = append(slices.DeleteFunc(e.Env, func(variable string) bool { return strings.HasPrefix(variable, entryMarker) }), entryMarker+e.marker)
	if !filepath.IsAbs(e.Workdir) {
		spec.Workdir = filepath.Join(s.Workdir, e.Workdir)
	}
	return spec
}

// hear carries out what has been sent for an entry.
func (w *watch) hear(e *entry) {
	var buffer [64]byte
	n, err := e.conn.Read(buffer[:])
	for _, order := range buffer[:n] {
		if order == endOfInput {
			e.closeInput()
		} else {
			_ = syscall.Kill(-e.pid, syscall.Signal(order))
		}
	}
	if err == nil {
		return
	}
	closeAll(int(e.conn))
	if e.conn = -1; !e.Own {
		w.cut, w.sweepAt = append(w.cut, e), min(w.sweepAt, w.now())
	} else {
		w.exit.CutOff = w.undecided() && !w.exit.Interrupted
		w.stop(order{})
	}
}

func (e *entry) closeInput() {
	if e.input >= 0 {
		closeAll(e.input)
		e.input = -1
	}
}

// noteEntryEnd tells whoever knocked, if a child that has been reaped was an entry.
func (w *watch) noteEntryEnd(pid int, status syscall.WaitStatus) {
	i := slices.IndexFunc(w.entered, func(e *entry) bool { return e.pid == pid })
	if i < 0 {
		return
	}
	e, exit := w.entered[i], exitOf(status)
	if w.entered = slices.Delete(w.entered, i, i+1); w.Cgroup != "" && exit.Signaled && w.undecided() {
		if w.exit.MemoryUsed = cgroupKilledAt(w.Cgroup, w.Memory); w.exit.MemoryUsed > 0 { // an idle process has no command to die of it
			w.stop(order{})
		}
	}
	if e.closeInput(); e.conn >= 0 {
		exit.Interrupted, exit.MemoryUsed = w.stopping || w.shuttingDown() || w.latelyTerminated(), w.exit.MemoryUsed
		e.conn.answer(Status{Exit: &exit})
		closeAll(int(e.conn))
		e.conn = -1
	}
}

// sweep kills what entries that were cut off have started, which is known by its session, its environment or its
// parents. It is repeated until it finds nothing, since they can fork meanwhile.
func (w *watch) sweep() {
	sessions, markers, members := map[int]bool{}, map[string]bool{}, map[int]bool{}
	for _, e := range w.cut {
		sessions[e.pid], markers[e.marker] = true, true
	}
	for _, pid := range w.tree.members() {
		members[pid] = true
	}
	found := killMarked(func(pid int, environment []byte) bool {
		session, _ := unix.Getsid(pid)
		_, rest, _ := bytes.Cut(environment, []byte(entryMarker))
		marker, _, _ := bytes.Cut(rest, []byte{0})
		return members[pid] && (sessions[session] || markers[string(marker)])
	})
	if w.sweepAt = w.now() + killInterval; !found {
		w.cut, w.sweepAt = nil, never
	}
}

// tendIdle ends a process that has no command to end it.
func (w *watch) tendIdle() {
	switch {
	case w.tree.command != 0 || w.ended:
	case w.stopping:
		w.exit.Used.Ran, w.ended = w.now(), len(w.entered) == 0
	case !w.terminatedAt.IsZero():
		w.exit.Interrupted, w.exit.Shutdown = true, true
		w.stop(order{Grace: w.Grace})
	case w.Awaits && w.now() > AwaitTime:
		w.exit.Code, w.exit.Unattended = signalCode(syscall.SIGHUP), true
		w.stop(order{})
	}
}
