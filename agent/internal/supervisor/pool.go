package supervisor

import (
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	idleLife = 2 * time.Second
	// workLife is the age past which a supervisor gets no new command, so that what it knows of the machine stays fresh.
	workLife = time.Minute
)

// Pool starts commands, under supervisors that have nothing to do where there are any. It is safe for concurrent use.
type Pool struct {
	Spool  Spool
	Cgroup string // where supervisors start; optional

	mu       sync.Mutex
	idle     []*link // the longest idle first
	sweeping bool
}

// Start has a supervisor run a command, whose name must be new.
func (p *Pool) Start(spec Spec) (*Process, error) {
	for l := p.take(); l != nil; l = p.take() {
		// A disk or a spool that would fail a new supervisor must fail this command too, which is how the fault is found.
		if l.intact() && p.Spool.hasRoom() && l.assign(&spec) == nil {
			return &Process{Spec: spec, link: l, pool: p}, nil
		}
		_ = l.retire() // an error that matters comes again
	}
	l, err := p.Spool.spawn(&spec, p.Cgroup)
	if err != nil {
		return nil, err
	}
	return &Process{Spec: spec, link: l, pool: p}, nil
}

func (p *Pool) take() *link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	l := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return l
}

// put takes back a supervisor whose command has been forgotten.
func (p *Pool) put(l *link) error {
	if l.spent || time.Since(l.startedAt) > workLife || eraseRecord(l.record) != nil {
		return l.retire()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l.commands++
	if l.idleSince, p.idle = time.Now(), append(p.idle, l); !p.sweeping {
		p.sweeping = true
		time.AfterFunc(idleLife, p.sweep)
	}
	return nil
}

func (p *Pool) sweep() {
	_ = p.retire(idleLife) // what is left holds no command, and the next agent deletes it
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sweeping = len(p.idle) > 0; p.sweeping {
		time.AfterFunc(idleLife-time.Since(p.idle[0].idleSince), p.sweep)
	}
}

// Close ends the supervisors that have no command.
func (p *Pool) Close() error { return p.retire(0) }

func (p *Pool) retire(idleFor time.Duration) (err error) {
	p.mu.Lock()
	count := 0
	for count < len(p.idle) && time.Since(p.idle[count].idleSince) >= idleFor {
		count++
	}
	retired := slices.Clone(p.idle[:count])
	p.idle = slices.Delete(p.idle, 0, count)
	p.mu.Unlock()
	for _, l := range retired {
		err = errors.Join(err, l.retire())
	}
	return err
}
