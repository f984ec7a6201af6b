package slurm

import (
	"fmt"
	"os"
	"path/filepath"
)

// Install links each command in a directory to the program. It changes nothing if a name is taken by anything
// but a link to a berth binary.
func Install(dir, program string) error {
	for _, name := range Names() {
		link := filepath.Join(dir, name)
		if _, err := os.Lstat(link); err != nil {
			continue
		} else if target, _ := os.Readlink(link); target != program && filepath.Base(target) != "berth" {
			return fmt.Errorf("%s exists, and is no link to berth: remove it, or choose a directory that comes earlier in PATH", link)
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range Names() {
		// Jobs may be calling the old link.
		fresh := filepath.Join(dir, fmt.Sprintf(".%s.%d", name, os.Getpid()))
		if err := os.Symlink(program, fresh); err != nil {
			return err
		} else if err := os.Rename(fresh, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
