package slurm

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// ledgerVariable names the ledger of the allocation that a script or salloc's command has. Tasks do not get it.
const ledgerVariable = "BERTH_SLURM_STEPS"

// ledger is a file through which the sruns of one allocation share it. Each locks one byte for its step and one for each
// CPU and GPU that the step has, so the kernel gives those back however an srun ends. The file's length counts the steps.
// A nil ledger grants everything.
type ledger struct{ *os.File }

// Where the locks are. Steps begin at 0.
const (
	gateOffset  = 1 << 32
	slotsOffset = 1 << 33
	slotsOfKind = 1 << 22 // on one node
)

// The kinds of slot.
const (
	cpuSlot = iota
	gpuSlot
)

func openLedger(path string) (*ledger, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, os.ErrNotExist) { // the variable has come to another machine, as through mpiexec
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("the job's list of steps cannot be opened: %w", err)
	}
	return &ledger{file}, nil
}

func (l *ledger) lock(command int, kind int16, offset, length int64) error {
	for l != nil {
		if err := unix.FcntlFlock(l.Fd(), command, &unix.Flock_t{Type: kind, Start: offset, Len: length}); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}

// inTurn runs a choice of slots while no other srun does.
func (l *ledger) inTurn(choose func()) error {
	if err := l.lock(unix.F_SETLKW, unix.F_WRLCK, gateOffset, 1); err != nil {
		return err
	}
	choose()
	return l.lock(unix.F_SETLK, unix.F_UNLCK, gateOffset, 1)
}

// take locks up to so many of the slots that a node has of one kind, and returns their numbers.
func (l *ledger) take(node, kind, want, has int) (slots []int) {
	for slot := 0; slot < has && len(slots) < want; slot++ {
		if l.lock(unix.F_SETLK, unix.F_WRLCK, slotsOffset+int64(2*node+kind)*slotsOfKind+int64(slot), 1) == nil {
			slots = append(slots, slot)
		}
	}
	return slots
}

// giveBack unlocks the slots of so many nodes, from one on.
func (l *ledger) giveBack(node, nodes int) {
	_ = l.lock(unix.F_SETLK, unix.F_UNLCK, slotsOffset+int64(2*node)*slotsOfKind, int64(2*nodes)*slotsOfKind) // it fails only for a closed file
}

// begin returns the next step's id, and lists this process as its srun.
func (l *ledger) begin() (int64, error) {
	if l == nil {
		return 0, nil
	} else if _, err := l.Write([]byte{0}); err != nil {
		return 0, err
	}
	steps, err := l.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	return steps - 1, l.lock(unix.F_SETLK, unix.F_WRLCK, steps-1, 1)
}

// runningSteps returns the process id of each step's srun.
func runningSteps(path string) (pids []int, _ error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	steps, err := file.Seek(0, io.SeekEnd)
	for step := int64(0); err == nil && step < steps; step++ {
		holder := unix.Flock_t{Type: unix.F_WRLCK, Start: step, Len: 1}
		if err = unix.FcntlFlock(file.Fd(), unix.F_GETLK, &holder); holder.Type != unix.F_UNLCK && holder.Pid > 0 {
			pids = append(pids, int(holder.Pid))
		}
	}
	return pids, err
}
