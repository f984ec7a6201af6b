package supervisor

import (
	"errors"
	"slices"
	"strconv"
	"syscall"
	"time"
)

func signalCode(signal syscall.Signal) int { return 128 + int(signal) }

func wait(pid int, status *syscall.WaitStatus, options int) (int, error) {
	for {
		if child, err := syscall.Wait4(pid, status, options, nil); !errors.Is(err, syscall.EINTR) {
			return child, err
		}
	}
}

// reap waits for the command itself, and collects the orphans that end before it does.
func (t *tree) reap() (status syscall.WaitStatus) {
	for {
		if pid, err := wait(-1, &status, 0); err != nil || pid == t.command {
			return status
		}
	}
}

func (t *tree) signal(signals ...syscall.Signal) {
	for _, pid := range t.members() {
		for _, signal := range signals {
			_ = syscall.Kill(pid, signal) // it may have just gone
		}
	}
}

// renice is a courtesy to other work, so a command runs even where it fails. Going by groups reaches every thread.
func (t *tree) renice(nice int) {
	for _, pid := range append(t.members(), t.command) {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, nice)
		// Where Linux shares CPU among sessions first, it is the session's own value that counts.
		_ = writeSetting("/proc/"+strconv.Itoa(pid), "autogroup", strconv.Itoa(nice))
	}
}

// descendants lists the roots' children, their children and so on, given each process's parent.
func descendants(parents map[int]int, roots ...int) []int {
	children := make(map[int][]int)
	for pid, parent := range parents {
		children[parent] = append(children[parent], pid)
	}
	found := roots
	for i := 0; i < len(found); i++ {
		pid := found[i]
		found = append(found, children[pid]...)
		delete(children, pid) // the listing is not atomic, so it could hold a cycle
	}
	return found[len(roots):]
}

// killOrphans ends what a dead supervisor left behind, which its cgroup or its environment gives away.
func killOrphans(spec Spec) {
	if spec.Cgroup != "" {
		killCgroup(spec.Cgroup)
	}
	for spec.Marker != "" {
		pids, parents := marked(spec.Marker)
		if len(pids) == 0 {
			return
		}
		for _, pid := range slices.Concat(pids, descendants(parents, pids...)) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just gone
		}
		time.Sleep(killInterval)
	}
}
