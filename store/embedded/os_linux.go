package embedded

import "syscall"

const walSyncMethod = "fdatasync"

// stopWithParent makes the kernel ask for a fast shutdown if this program is killed.
func stopWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGINT }

// inheritedDir names the cluster by the descriptor that the child inherits. Its
// account then needs no right to the directories above, which stay private to root.
func inheritedDir(string) string { return "/proc/self/fd/3" }
