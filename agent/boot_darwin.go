package agent

import "syscall"

// bootID is different after every restart of the machine, or empty if there is no telling.
func bootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
