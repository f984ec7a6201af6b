package supervisor

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	sharedMemoryDir = "/dev/shm"
	// clockSlack is how far a file's time may lag behind the clock.
	clockSlack = 50 * time.Millisecond
)

// memoryFiles follows what a tree writes to files that live in memory: those of tmpfs, and of memfd_create.
// Pages that are written but not mapped are in no process's size, and Linux says who wrote them only to a cgroup.
//
// A file's growth is charged to the tree if the tree has it open for writing. One in /dev/shm that nobody has open
// was written and closed between two looks. It is charged if it is the account's and the tree wrote as much meanwhile.
type memoryFiles struct {
	uid     int
	since   time.Time
	written int64 // by the tree, to anything but a disk, at the last look
	known   map[fileID]memoryFile
}

type fileID struct{ device, inode uint64 }

type memoryFile struct {
	path          string
	size, charged int64
}

// measure returns how much of the files that still exist the tree has written.
func (f *memoryFiles) measure(members []int) (total int64) {
	written := writtenBySupervisor()
	for _, pid := range members {
		written += writtenBy(pid)
	}
	unexplained := max(0, written-f.written)
	f.written = written

	known := make(map[fileID]memoryFile, len(f.known))
	look := func(path string, theirs func(growth int64, stat *syscall.Stat_t) bool) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		stat := info.Sys().(*syscall.Stat_t)
		id, size := fileID{stat.Dev, stat.Ino}, stat.Blocks*512
		if _, seen := known[id]; seen {
			return
		}
		file, old := f.known[id]
		if growth := size - file.size; growth > 0 && (old || info.ModTime().After(f.since)) && theirs(growth, stat) {
			file.charged, unexplained = file.charged+growth, unexplained-growth
		}
		if file.path == "" || strings.HasPrefix(file.path, "/proc/") {
			file.path = lastingPath(path, stat)
		}
		known[id] = memoryFile{file.path, size, min(file.charged, size)}
	}
	for _, pid := range members {
		for _, path := range openMemoryFiles(pid) {
			look(path, func(int64, *syscall.Stat_t) bool { return true })
		}
	}
	_ = filepath.WalkDir(sharedMemoryDir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			look(path, func(growth int64, stat *syscall.Stat_t) bool {
				return int(stat.Uid) == f.uid && growth-int64(os.Getpagesize()) <= unexplained && unexplained > 0 && !hasWriter(path)
			})
		}
		return nil
	})
	for _, file := range f.known {
		if file.charged > 0 {
			look(file.path, func(int64, *syscall.Stat_t) bool { return false })
		}
	}
	f.known = known
	for _, file := range known {
		total += file.charged
	}
	return total
}

// lastingPath returns a name for a file that holds after its descriptor is closed, if it has one.
func lastingPath(path string, stat *syscall.Stat_t) string {
	if target, err := os.Readlink(path); err == nil && stat.Nlink > 0 {
		return target
	}
	return path
}

// openMemoryFiles returns the descriptors, as paths, by which a process may write to files in memory.
func openMemoryFiles(pid int) (paths []string) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	entries, _ := os.ReadDir(dir) // it may have just gone
	for _, entry := range entries {
		link, err := entry.Info()
		if err != nil || link.Mode()&0o200 == 0 {
			continue
		}
		target, _ := os.Readlink(dir + entry.Name())
		if strings.HasPrefix(target, "/memfd:") || inTmpfs(target) {
			paths = append(paths, dir+entry.Name())
		}
	}
	return paths
}

// inTmpfs goes by the table of mounts, since asking a file on a network where it is could hang.
func inTmpfs(path string) (found bool) {
	longest := ""
	for point, isTmpfs := range mounts() {
		if len(point) > len(longest) && strings.HasPrefix(path, point) {
			longest, found = point, isTmpfs
		}
	}
	return found
}

var mounts = sync.OnceValue(func() map[string]bool {
	table, _ := readProc(os.Getpid(), "mounts")
	isTmpfs := make(map[string]bool)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 2 {
			isTmpfs[strings.TrimSuffix(fields[1], "/")+"/"] = fields[2] == "tmpfs"
		}
	}
	return isTmpfs
})

// hasWriter reports whether any process has a file open for writing: only if none has does Linux grant a lease on it.
func hasWriter(path string) bool {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer func() { _ = syscall.Close(fd) }()
	_, err = unix.FcntlInt(uintptr(fd), syscall.F_SETLEASE, syscall.F_RDLCK)
	return err != nil
}

// writtenBy returns how much a process, and the children that it has reaped, have written to anything but a disk.
func writtenBy(pid int) int64 {
	text, _ := readProc(pid, "io") // it may have just gone
	return writtenToMemory(text)
}

// writtenBySupervisor is writtenBy for every start of a command, so its file stays open.
func writtenBySupervisor() int64 {
	var text [256]byte
	n, _ := syscall.Pread(ownCounters(), text[:], 0)
	return writtenToMemory(text[:max(n, 0)])
}

var ownCounters = sync.OnceValue(func() int {
	fd, _ := syscall.Open("/proc/self/io", syscall.O_RDONLY|syscall.O_CLOEXEC, 0) // some kernels do not count
	return fd
})

func writtenToMemory(counters []byte) int64 {
	counter := func(label string) int64 {
		_, rest, _ := bytes.Cut(counters, []byte(label))
		digits, _, _ := bytes.Cut(rest, []byte{'\n'})
		value, _ := strconv.ParseInt(string(digits), 10, 64)
		return value
	}
	return max(0, counter("\nwchar: ")-counter("\nwrite_bytes: "))
}
