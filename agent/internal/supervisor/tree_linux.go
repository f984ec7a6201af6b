package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// exactEvery is how many samples may go by without an exact one. Copying on write adds to memory but not to resident sizes.
const exactEvery = 40

// census finds a tree's members. The supervisor adopts orphans, and takes no command while it has any, so they
// are exactly its own descendants.
type census struct {
	foreign map[int]bool // processes that sample need not read again
	files   memoryFiles

	exactAt int64 // the resident size at the last exact sample
	rough   int   // samples since
}

func newCensus(spec *Spec) census {
	c := census{files: memoryFiles{uid: os.Geteuid(), since: time.Now().Add(-clockSlack)}}
	if spec.Account != nil {
		c.files.uid = spec.Account.UID
	}
	if spec.Cgroup == "" {
		c.files.written = writtenBySupervisor() // by earlier commands
	}
	return c
}

func (t *tree) empty() bool { return t.childless }

func (t *tree) members() []int {
	parents := make(map[int]int)
	for _, pid := range listProcesses() {
		if parent, _, ok := readStat(pid); ok {
			parents[pid] = parent
		}
	}
	return descendants(parents, os.Getpid())
}

// sample raises the peak to the tree's present memory. It is exact about whether that is over the limit.
func (t *tree) sample(limit int64) {
	parents, resident, foreign := make(map[int]int), make(map[int]int64), make(map[int]bool, len(t.foreign))
	for _, pid := range listProcesses() {
		if t.foreign[pid] {
			foreign[pid] = true
		} else if parent, size, ok := readStat(pid); ok {
			parents[pid], resident[pid] = parent, size
			if parent == 0 || t.foreign[parent] && parent != os.Getpid() {
				foreign[pid] = true
			}
		}
	}
	t.foreign = foreign
	members := descendants(parents, os.Getpid())
	inFiles := t.files.measure(members)
	used := inFiles
	for _, pid := range members {
		used += resident[pid]
	}
	// Resident sizes count mapped files, and shared pages once for each process. The exact figure is slow to get.
	if t.rough++; used <= t.peak || used <= min(limit, t.exactAt+t.exactAt/32) && t.rough < exactEvery {
		return
	}
	t.exactAt, t.rough = used, 0
	var private, shared int64
	for _, pid := range members {
		if !sharesMemory(pid, parents[pid]) {
			all, mapped := proportionalSize(pid, resident[pid])
			private, shared = private+all-mapped, shared+mapped
		}
	}
	// The shared memory that it has mapped may be in those very files.
	t.peak = max(t.peak, private+max(shared, inFiles))
}

// sharesMemory reports whether a process is between vfork and exec, when it shows all of its parent's memory as its own.
func sharesMemory(pid, parent int) bool {
	const sameAddressSpace = 1
	order, _, errno := syscall.Syscall6(unix.SYS_KCMP, uintptr(pid), uintptr(parent), sameAddressSpace, 0, 0, 0)
	return errno == 0 && order == 0
}

// proportionalSize returns a process's memory apart from mapped files, and how much of that is shared memory.
func proportionalSize(pid int, resident int64) (all, shared int64) {
	rollup, err := readProc(pid, "smaps_rollup")
	if os.IsPermission(err) {
		return resident, 0
	}
	sizes := make(map[string]int64)
	for line := range strings.Lines(string(rollup)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			kibibytes, _ := strconv.ParseInt(fields[1], 10, 64)
			sizes[fields[0]] = kibibytes << 10
		}
	}
	return sizes["Pss:"] - sizes["Pss_File:"], sizes["Pss_Shmem:"]
}

func listProcesses() (pids []int) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer func() { _ = proc.Close() }()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func readProc(pid int, name string) ([]byte, error) {
	return os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
}

func readStat(pid int) (parent int, resident int64, ok bool) {
	stat, err := readProc(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // the name before may hold anything
	if err != nil || len(fields) < 22 {
		return 0, 0, false
	}
	parent, _ = strconv.Atoi(fields[1])
	pages, _ := strconv.ParseInt(fields[21], 10, 64)
	return parent, pages * int64(os.Getpagesize()), true
}

// marked lists the processes that pass a test of their environment, and every process's parent.
func marked(test func(pid int, environment []byte) bool) (pids []int, parents map[int]int) {
	parents = make(map[int]int)
	for _, pid := range listProcesses() {
		parents[pid], _, _ = readStat(pid)
		if environment, _ := readProc(pid, "environ"); test(pid, environment) {
			pids = append(pids, pid)
		}
	}
	return pids, parents
}

// ParentOf returns 0 for a process that has gone.
func ParentOf(pid int) int {
	parent, _, _ := readStat(pid)
	return parent
}
