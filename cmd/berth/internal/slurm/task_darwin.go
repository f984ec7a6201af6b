package slurm

import "syscall"

// macOS has no parent-death signal, so a task runs until its job ends.
func dieWithSrun(*syscall.SysProcAttr) {}
