package slurm

import "syscall"

// dieWithSrun has the kernel kill a task if srun is killed, which gives the task's CPUs and GPUs to the next step.
// It goes by the thread that starts the task.
func dieWithSrun(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
