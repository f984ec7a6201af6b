package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Cgroups is the part of the version 2 hierarchy that an agent may use. The zero value is none.
type Cgroups struct {
	Commands    string // the parent of each Spec's own
	Supervisors string
	// ShutdownMark is for each Spec, where systemd ends these cgroups' processes.
	ShutdownMark string
}

// PrepareCgroups takes over a cgroup that has been delegated to Berth. An error says why it cannot enforce memory.
func PrepareCgroups(root string) (Cgroups, error) {
	available, err := os.ReadFile(filepath.Join(root, "cgroup.controllers"))
	if err != nil || !slices.Contains(strings.Fields(string(available)), "memory") {
		return Cgroups{}, fmt.Errorf("%s has no cgroup v2 memory controller", root)
	}
	c := Cgroups{Commands: filepath.Join(root, "commands"), Supervisors: filepath.Join(root, "supervisors")}
	if err := errors.Join(os.MkdirAll(c.Commands, 0o755), os.MkdirAll(c.Supervisors, 0o755)); err != nil {
		return Cgroups{}, err
	}
	if _, err := os.Stat(filepath.Join(c.Commands, "cgroup.kill")); err != nil {
		return Cgroups{}, fmt.Errorf("cgroups need Linux 5.14: %w", err)
	}
	// A cgroup that hands controllers down may have no process of its own.
	members, err := os.ReadFile(filepath.Join(root, "cgroup.procs"))
	for _, pid := range strings.Fields(string(members)) {
		err = errors.Join(err, writeSetting(c.Supervisors, "cgroup.procs", pid))
	}
	if err := errors.Join(err, HandDown(root), HandDown(c.Commands)); err != nil {
		return Cgroups{}, err
	}
	return c, nil
}

// HandDown lets a cgroup's children have its memory controller, and its CPU controller if it has one.
func HandDown(cgroup string) error {
	_ = writeSetting(cgroup, "cgroup.subtree_control", "+cpu") // weights are a courtesy
	return writeSetting(cgroup, "cgroup.subtree_control", "+memory")
}

func makeCgroup(spec *Spec) error {
	dir := spec.Cgroup
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errors.Join(
		writeSetting(dir, "memory.max", strconv.FormatInt(spec.Memory, 10)),
		writeSetting(dir, "memory.oom.group", "1"),
		unlessAbsent(writeSetting(dir, "memory.swap.max", "0")),
		unlessAbsent(writeSetting(dir, "cpu.weight", strconv.Itoa(spec.Weight))),
	)
}

// cgroupKilledAt returns the limit if the kernel killed the cgroup for reaching it, and otherwise 0.
func cgroupKilledAt(dir string, limit int64) int64 {
	counts := readCounts(dir, "memory.events")
	if counts["oom"] == 0 || counts["oom_kill"] == 0 { // a kill with no "oom" was for the machine's shortage
		return 0
	}
	return limit
}

// cgroupPeak returns the most memory that a cgroup has been charged, or 0 before Linux 5.19.
func cgroupPeak(dir string) int64 {
	text, _ := os.ReadFile(filepath.Join(dir, "memory.peak"))
	peak, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return peak
}

func cgroupCPU(dir string) time.Duration {
	return time.Duration(readCounts(dir, "cpu.stat")["usage_usec"]) * time.Microsecond
}

func readCounts(dir, file string) map[string]int64 {
	text, _ := os.ReadFile(filepath.Join(dir, file))
	counts := make(map[string]int64)
	for line := range strings.Lines(string(text)) {
		name, count, _ := strings.Cut(strings.TrimSpace(line), " ")
		counts[name], _ = strconv.ParseInt(count, 10, 64)
	}
	return counts
}

func killCgroup(dir string) {
	_ = writeSetting(dir, "cgroup.kill", "1") // after a reboot there is none
}

// removeCgroup allows a moment for killed processes to leave.
func removeCgroup(dir string) {
	for range 20 {
		if !errors.Is(syscall.Rmdir(dir), syscall.EBUSY) {
			return
		}
		time.Sleep(killInterval)
	}
}

func writeSetting(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
