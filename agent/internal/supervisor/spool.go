package supervisor

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Spool is the absolute path of the directory that an agent shares with its supervisors.
type Spool string

const recordSuffix = ".record"

// ProcessesDir holds a directory for each supervisor.
func (s Spool) ProcessesDir() string { return filepath.Join(string(s), "processes") }

func (s Spool) supervisorDir(name string) string { return filepath.Join(s.ProcessesDir(), name) }
func (s Spool) recordLink(name string) string    { return filepath.Join(string(s), name+recordSuffix) }
func (s Spool) outputRoot() string               { return filepath.Join(string(s), "output") }
func (s Spool) outputDir(name string) string     { return filepath.Join(s.outputRoot(), name) }

// Supervisors names the directories that there are, or of which only the record is left.
func (s Spool) Supervisors() (names []string, err error) {
	dirs, dirsErr := os.ReadDir(s.ProcessesDir())
	for _, entry := range dirs {
		names = append(names, entry.Name())
	}
	links, linksErr := os.ReadDir(string(s))
	for _, entry := range links {
		if name, isLink := strings.CutSuffix(entry.Name(), recordSuffix); isLink {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), errors.Join(dirsErr, linksErr)
}

// Commands names those that supervisors have, ended or not.
func (s Spool) Commands() (names []string, err error) {
	dirs, err := s.Supervisors()
	for _, dir := range dirs {
		record, _ := s.openRecord(dir) // it may have just gone
		if spec, _, _ := readRecord(record); spec != nil {
			names = append(names, cmp.Or(spec.Name, dir))
		}
		_ = record.Close()
	}
	return names, err
}

// hasRoom reports whether the disk could take a command's first output.
func (s Spool) hasRoom() bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(string(s), &disk) == nil && disk.Bavail > 0 && (disk.Ffree > 0 || disk.Files == 0)
}

// forget deletes a supervisor's files.
func (s Spool) forget(name string) error {
	return errors.Join(removeDir(s.supervisorDir(name), recordFile, wakeFile, stopFile, doorFile), unlessAbsent(os.Remove(s.recordLink(name))))
}

// removeDir is os.RemoveAll, in fewer calls if the directory has just the usual files.
func removeDir(dir string, usual ...string) error {
	for _, name := range usual {
		_ = syscall.Unlink(filepath.Join(dir, name)) // what is left is found below
	}
	if unlessAbsent(syscall.Rmdir(dir)) == nil {
		return nil
	}
	return os.RemoveAll(dir)
}
