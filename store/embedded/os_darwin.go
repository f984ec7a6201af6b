package embedded

import "syscall"

// On macOS only this method flushes the drive's cache.
const walSyncMethod = "fsync_writethrough"

// macOS has no parent-death signal. The next start stops an orphan instead.
func stopWithParent(*syscall.SysProcAttr) {}

// macOS cannot name a directory by descriptor, so the account must be able to reach the path.
func inheritedDir(path string) string { return path }
