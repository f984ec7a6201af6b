package supervisor

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

// Process is the agent's handle on one command.
type Process struct {
	Spec
	*link
	pool *Pool // nil if an earlier agent started it
	exit *Exit // set by Watch
}

// Attach takes up the command of a supervisor that an earlier agent left. If it has none, or one that was
// never started and never will be, it forgets the supervisor and returns nil.
func (s Spool) Attach(dir string) (*Process, error) {
	p := &Process{link: &link{spool: s, dir: dir}}
	err := p.connect() // before the record is read, so that a dead supervisor's record is final
	alive := err == nil
	if err != nil && !errors.Is(err, syscall.ENXIO) && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var spec *Spec
	var status *Status
	if p.record, err = s.openRecord(dir); err == nil {
		spec, status, err = readRecord(p.record)
	}
	switch {
	case unlessAbsent(err) != nil:
		return nil, err
	case spec == nil || !alive && status == nil:
		return nil, p.retire()
	}
	p.Spec = *spec
	return p, nil
}

// ID is the name that the command was started under.
func (p *Process) ID() string { return cmp.Or(p.Name, p.dir) }

// SupervisorPID returns the process from which all of the command's descend, or 0 if that has gone or is not known.
func (p *Process) SupervisorPID() int {
	if p.pid != 0 || p.stop == nil {
		return p.pid
	}
	return p.Status().Supervisor
}

// Watch calls news whenever there may be more output or a new Status. It returns once the command's
// whole tree has gone.
func (p *Process) Watch(news func()) Exit {
	if p.exit == nil {
		p.spent = p.awaitEnd(news) != wakeEnded
		p.exit = new(p.outcome())
	}
	return *p.exit
}

func (p *Process) awaitEnd(news func()) byte {
	for buffer := make([]byte, 512); p.wake != nil; news() {
		n, err := p.wake.Read(buffer)
		if err != nil {
			break
		}
		// What an earlier agent left unread may be about an earlier command.
		if last := buffer[n-1]; last == wakeSpent || last == wakeEnded && p.pool != nil {
			return last
		}
	}
	return wakeSpent
}

func (p *Process) outcome() Exit {
	status, err := p.latest()
	switch {
	case err == nil && status == nil:
		// Only a new supervisor's end says anything of the machine. Another may have been on its way out.
		fresh := p.pool != nil && p.commands == 0
		return Exit{Code: CannotStart, StartError: "its supervisor ended before it could record a start in " + string(p.spool), Fault: fresh, Untried: true}
	case status == nil || status.Exit == nil:
		killOrphans(p.Spec)
		return Exit{Code: signalCode(syscall.SIGKILL), Lost: true}
	}
	return *status.Exit
}

func (p *Process) latest() (*Status, error) {
	if p.specSize > 0 {
		return readStatus(p.record, p.specSize, p.Name)
	}
	_, status, err := readRecord(p.record)
	return status, err
}

// Status returns the latest that was recorded.
func (p *Process) Status() Status {
	status, _ := p.latest()
	return *cmp.Or(status, &Status{})
}

// Warning is a signal that a command gets before it is stopped, and how long before. The zero Warning is none.
type Warning struct {
	Signal syscall.Signal
	Lead   time.Duration
}

// Stop sends the warning, then SIGTERM to the whole tree, and SIGKILL when grace has passed. Repeating it can only shorten the wait.
func (p *Process) Stop(grace time.Duration, warning Warning) {
	if p.Name == "" { // an earlier release's supervisor takes only this
		p.tell(strconv.AppendInt(nil, int64(grace), 10))
		return
	}
	p.order(order{Signal: warning.Signal, Lead: warning.Lead, Grace: grace})
}

// Signal sends a signal unless one of that number, counted from 1, or of a later one has been sent, by any agent.
// An earlier release's supervisor ignores it.
func (p *Process) Signal(number int32, signal syscall.Signal) {
	p.order(order{Number: number, Signal: signal})
}

// NoteInitialized has the Status say so, for this agent and any later one.
func (p *Process) NoteInitialized() { p.order(order{Initialized: true}) }

func (p *Process) order(o order) {
	o.Name = p.Name
	if line, err := json.Marshal(o); err == nil {
		p.tell(line)
	}
}

// Remove forgets a command after Watch has returned, which frees its supervisor. Output that is kept stays
// until the budget needs its room.
func (p *Process) Remove(keepOutput bool) (err error) {
	unsupervised := p.exit.Lost || p.Name == ""
	if unsupervised {
		p.removeTraces()
	}
	if !keepOutput && (unsupervised || p.exit.Written != [streams]int64{}) {
		err = removeDir(p.spool.outputDir(p.ID()), streamNames[0])
	}
	if p.pool == nil {
		return errors.Join(err, p.retire())
	}
	return errors.Join(err, p.pool.put(p.link))
}

func (s Spool) openRecord(dir string) (*os.File, error) {
	record, err := os.Open(filepath.Join(s.supervisorDir(dir), recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(s.recordLink(dir))
	}
	return record, err
}
