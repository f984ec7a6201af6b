package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// PrepareCgroups makes a cgroup in the version 2 hierarchy at mount, below which each Spec may name its own.
// An error says why cgroups cannot enforce memory here.
func PrepareCgroups(mount string) (parent string, err error) {
	available, err := os.ReadFile(filepath.Join(mount, "cgroup.controllers"))
	if err != nil || !strings.Contains(string(available), "memory") {
		return "", fmt.Errorf("%s has no cgroup v2 memory controller", mount)
	}
	parent = filepath.Join(mount, "berth")
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(parent, "cgroup.kill")); err != nil {
		return "", fmt.Errorf("cgroups need Linux 5.14: %w", err)
	}
	controllers := "+memory"
	if strings.Contains(" "+string(available), " cpu ") {
		controllers += " +cpu"
	}
	for _, dir := range []string{mount, parent} {
		if err := writeSetting(dir, "cgroup.subtree_control", controllers); err != nil {
			return "", err
		}
	}
	return parent, nil
}

func makeCgroup(spec *Spec) (fd int, err error) {
	dir := spec.Cgroup
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	err = errors.Join(
		writeSetting(dir, "memory.max", strconv.FormatInt(spec.Memory, 10)),
		writeSetting(dir, "memory.oom.group", "1"),
		unlessAbsent(writeSetting(dir, "memory.swap.max", "0")),
		unlessAbsent(writeSetting(dir, "cpu.weight", strconv.Itoa(spec.Weight))),
	)
	if err != nil {
		return 0, err
	}
	return syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
}

// cgroupKilledAt returns the limit if the kernel killed the cgroup for reaching it, and otherwise 0.
func cgroupKilledAt(dir string, limit int64) int64 {
	events, _ := os.ReadFile(filepath.Join(dir, "memory.events"))
	counts := make(map[string]int)
	for line := range strings.Lines(string(events)) {
		name, count, _ := strings.Cut(strings.TrimSpace(line), " ")
		counts[name], _ = strconv.Atoi(count)
	}
	if counts["oom"] == 0 || counts["oom_kill"] == 0 { // a kill with no "oom" was for the machine's shortage
		return 0
	}
	return limit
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
