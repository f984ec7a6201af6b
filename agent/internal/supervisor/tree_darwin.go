package supervisor

import (
	"maps"
	"os"
	"slices"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// census finds a tree's members. Orphans go to launchd, so they are those in the command's session, entries, those
// seen in the tree before, and their descendants.
type census struct {
	seen map[int]unix.Timeval // with when each started, since ids are reused
}

func newCensus(*Spec) census { return census{} }

func (t *tree) empty() bool { return len(t.members()) == 0 }

func (t *tree) members() []int {
	parents, started := make(map[int]int), make(map[int]unix.Timeval)
	var roots []int
	for _, p := range listProcesses() {
		pid := int(p.Proc.P_pid)
		parents[pid], started[pid] = int(p.Eproc.Ppid), p.Proc.P_starttime
		session, _ := unix.Getsid(pid)
		if at, seen := t.seen[pid]; seen && at == started[pid] || session == t.command && session != 0 || parents[pid] == os.Getpid() {
			roots = append(roots, pid)
		}
	}
	t.seen = make(map[int]unix.Timeval)
	for _, pid := range slices.Concat(roots, descendants(parents, roots...)) {
		t.seen[pid] = started[pid]
	}
	return slices.Collect(maps.Keys(t.seen))
}

// sample raises the peak to the tree's present memory.
func (t *tree) sample(int64) {
	var used int64
	for _, pid := range t.members() {
		if memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo(); err == nil {
			used += int64(memory.RSS)
		}
	}
	t.peak = max(t.peak, used)
}

func listProcesses() []unix.KinfoProc {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	return slices.DeleteFunc(all, func(p unix.KinfoProc) bool { return p.Proc.P_stat == zombie })
}

// marked lists the processes that pass a test of their environment, and every process's parent.
func marked(test func(pid int, environment []byte) bool) (pids []int, parents map[int]int) {
	parents = make(map[int]int)
	for _, p := range listProcesses() {
		pid := int(p.Proc.P_pid)
		parents[pid] = int(p.Eproc.Ppid)
		if arguments, _ := unix.SysctlRaw("kern.procargs2", pid); test(pid, arguments) {
			pids = append(pids, pid)
		}
	}
	return pids, parents
}

// ParentOf returns 0 for a process that has gone.
func ParentOf(pid int) int {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(process.Eproc.Ppid)
}
