package supervisor

import (
	"bytes"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

func signalCode(signal syscall.Signal) int { return 128 + int(signal) }

func wait(pid int, status *syscall.WaitStatus, options int, usage *syscall.Rusage) (int, error) {
	for {
		if child, err := syscall.Wait4(pid, status, options, usage); !errors.Is(err, syscall.EINTR) {
			return child, err
		}
	}
}

// tree is a command and all that descends from it.
type tree struct {
	census
	command   int  // 0 until there is one
	exited    int  // a descriptor that is readable once the command has ended, or -1
	events    int  // childEvents, if there is a child that has no such descriptor, or -1
	childless bool // at the last reaping
	reaped    reapedUsage
	peak      int64 // the most memory in any sample
}

func newTree(spec *Spec) *tree { return &tree{census: newCensus(spec), exited: -1, events: -1} }

// plant starts the command, which is the root, or an entry.
func (t *tree) plant(root bool, program string, arguments []string, attributes *syscall.ProcAttr) (pid int, err error) {
	if root {
		askForExit(attributes.Sys, &t.exited)
	}
	if pid, err = syscall.ForkExec(program, arguments, attributes); err != nil {
		return 0, err
	}
	if t.childless = false; root {
		t.command = pid
	}
	if !root || t.exited < 0 {
		t.events = childEvents()
	}
	return pid, nil
}

func (t *tree) close() {
	if t.command != 0 && t.exited >= 0 {
		_ = syscall.Close(t.exited)
	}
}

// childEvents returns a pipe that gets a byte at once, and for each SIGCHLD. Without one, ends are noticed at the next tick.
var childEvents = sync.OnceValue(func() int {
	var pipe [2]int
	if makePipe(pipe[:], nil) != nil || syscall.SetNonblock(pipe[0], true) != nil {
		return -1
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGCHLD)
	go func() {
		for ; ; <-signals {
			_, _ = syscall.Write(pipe[1], []byte{0})
		}
	}()
	return pipe[0]
})

// reap collects the children that have ended, and tells of each.
func (t *tree) reap(ended func(pid int, status syscall.WaitStatus)) {
	if t.events >= 0 {
		var events [512]byte
		_, _ = syscall.Read(t.events, events[:])
	}
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := wait(-1, &status, syscall.WNOHANG, &usage)
		if t.childless = err != nil; pid <= 0 {
			return
		}
		t.reaped.add(&usage)
		ended(pid, status)
	}
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: signalCode(status.Signal()), Signaled: true}
	}
	return Exit{Code: status.ExitStatus()}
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
		if pid == 0 {
			continue // there is no command, and 0 would be the supervisor
		}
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
	for spec.Marker != "" && killMarked(spec.marks) {
		time.Sleep(killInterval)
	}
}

// killMarked kills the processes that pass a test of their environment, with their descendants, and reports whether there were any.
func killMarked(test func(pid int, environment []byte) bool) bool {
	pids, parents := marked(test)
	for _, pid := range slices.Concat(pids, descendants(parents, pids...)) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have just gone
	}
	return len(pids) > 0
}

func (s *Spec) marks(_ int, environment []byte) bool {
	return bytes.Contains(environment, []byte(s.Marker+"\x00"))
}
