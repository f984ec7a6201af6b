package agent

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
)

// identity is what an agent remembers of itself. A later release reads it back, so fields may only be added.
type identity struct {
	Machine  string        `json:"machine"`
	Instance string        `json:"instance"`
	Leader   client.Leader `json:"leader"`
	Key      string        `json:"key"` // the secret behind its vouchers
}

// dataDir is an agent's directory, locked for as long as it is open.
type dataDir struct {
	supervisor.Spool

	mu sync.Mutex
	identity
	lock *os.File
}

// DefaultDataDir returns where an agent of that name keeps its state unless told otherwise.
func DefaultDataDir(name string) (string, error) {
	if !filepath.IsLocal(name) || name != filepath.Base(name) {
		return "", fmt.Errorf("%q cannot name a machine: use a host name", name)
	}
	if os.Geteuid() == 0 {
		return filepath.Join("/var/lib/berth-agent", name), nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "berth-agent", name), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local/state/berth-agent", name), err
}

func openDataDir(path, machine string) (*dataDir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	d := &dataDir{Spool: supervisor.Spool(path)}
	if err = d.own(); err == nil {
		err = d.identify(machine)
		d.Key = cmp.Or(d.Key, rand.Text())
	}
	if err != nil {
		d.close()
		return nil, fmt.Errorf("data directory %s: %w", path, err)
	}
	return d, nil
}

// own makes the directory if it is missing, and locks it.
func (d *dataDir) own() (err error) {
	if err := os.MkdirAll(d.ProcessesDir(), 0o700); err != nil {
		return err
	}
	// The records in it say what to kill and delete, so no other account may be able to plant one.
	for _, dir := range []string{string(d.Spool), d.ProcessesDir()} {
		info, err := os.Stat(dir)
		if err != nil {
			return err
		}
		if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode()&0o002 != 0 {
			return errors.New("another account owns it or may write to it: give the agent a directory of its own")
		}
	}
	_ = d.lock.Close() // of a directory that has been deleted, or nil
	if d.lock, err = os.Open(d.ProcessesDir()); err != nil {
		return err
	}
	return d.awaitLock()
}

// identify reads who the directory's agent is. A new identity is saved by mend, before any process starts.
func (d *dataDir) identify(machine string) error {
	data, err := os.ReadFile(d.identityFile())
	if err == nil {
		err = json.Unmarshal(data, &d.identity)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) || d.Machine == machine {
		return err
	}
	if ids, err := d.processes(); err != nil {
		return err
	} else if len(ids) > 0 && d.Machine != "" {
		return fmt.Errorf("it holds the work of machine %q, which joining as %q would kill: use that name, or another directory", d.Machine, machine)
	}
	d.identity = identity{Machine: machine, Instance: rand.Text()}
	return nil
}

// spareRoom is what the disk must have free for the machine to be well.
const spareRoom = 64 << 10

// mend makes again whatever of the directory has been deleted, and fails if its disk is full.
func (d *dataDir) mend() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	locked, _ := d.lock.Stat()
	if present, err := os.Stat(d.ProcessesDir()); err != nil || locked == nil || !os.SameFile(locked, present) {
		if err := d.own(); err != nil {
			return err
		}
	}
	trial := filepath.Join(string(d.Spool), "trial")
	defer func() { _ = os.Remove(trial) }()
	if err := os.WriteFile(trial, make([]byte, spareRoom), 0o600); err != nil {
		return err
	}
	return d.save()
}

// awaitLock is patient, since a supervisor that a killed agent was just forking holds the lock until its exec.
func (d *dataDir) awaitLock() error {
	for range 100 {
		if err := syscall.Flock(int(d.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return errors.New("another agent is using it")
}

func (d *dataDir) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.lock.Close()
}

func (d *dataDir) follow(leader client.Leader) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if leader == d.Leader {
		return nil
	}
	d.Leader = leader
	return d.save()
}

func (d *dataDir) save() error {
	file, err := os.OpenFile(d.identityFile()+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(file, d.identity), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), d.identityFile())
}

func (d *dataDir) identityFile() string { return filepath.Join(string(d.Spool), "agent.json") }

func (d *dataDir) watermarkFile() string { return filepath.Join(string(d.Spool), "watermark") }

func (d *dataDir) processes() (ids []client.ProcessID, err error) {
	names, err := d.Commands()
	for _, name := range names {
		var id client.ProcessID
		if id.UnmarshalText([]byte(name)) == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// withholdDescriptors keeps what the agent's own parent left open from reaching jobs.
func withholdDescriptors() error {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
