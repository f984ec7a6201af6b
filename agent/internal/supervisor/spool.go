package supervisor

import (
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

// ProcessesDir holds a directory for each process.
func (s Spool) ProcessesDir() string { return filepath.Join(string(s), "processes") }

func (s Spool) processDir(name string) string { return filepath.Join(s.ProcessesDir(), name) }
func (s Spool) recordLink(name string) string { return filepath.Join(string(s), name+recordSuffix) }
func (s Spool) outputRoot() string            { return filepath.Join(string(s), "output") }
func (s Spool) outputDir(name string) string  { return filepath.Join(s.outputRoot(), name) }

// Processes names those that an earlier agent left.
func (s Spool) Processes() (names []string, err error) {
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

// forget deletes all of a process but its output.
func (s Spool) forget(name string) error {
	return errors.Join(removeDir(s.processDir(name), recordFile, wakeFile, stopFile), unlessAbsent(os.Remove(s.recordLink(name))))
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
