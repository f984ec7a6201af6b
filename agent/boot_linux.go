package agent

import (
	"os"
	"strings"
)

// bootID is different after every restart of the machine, or empty if there is no telling.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
