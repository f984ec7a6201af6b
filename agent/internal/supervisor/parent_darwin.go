package supervisor

import "golang.org/x/sys/unix"

// ParentOf returns 0 for a process that has gone.
func ParentOf(pid int) int {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(process.Eproc.Ppid)
}
