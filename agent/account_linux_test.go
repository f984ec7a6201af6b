package agent

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASlowLookupHoldsUpNoOtherUser(t *testing.T) {
	dir := t.TempDir()
	gate := filepath.Join(dir, "gate")
	require.NoError(t, syscall.Mkfifo(gate, 0o600))
	for name, text := range map[string]string{
		"getent": `[ "$2" = slow ] && read -r line < "${0%/*}/gate"; echo "$2:x:2000:2000::/home/$2:/bin/sh"`,
		"id":     "echo 2000",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+text), 0o700))
	}
	t.Setenv("PATH", dir)

	a, slow := &accounts{known: map[string]account{}}, make(chan error)
	go func() {
		_, err := a.of("slow")
		slow <- err
	}()
	held, err := os.OpenFile(gate, os.O_WRONLY, 0) // returns once getent is waiting
	require.NoError(t, err)
	quick, err := a.of("quick")
	require.NoError(t, err)
	require.Equal(t, "/home/quick", quick.home)
	require.NoError(t, held.Close())
	require.NoError(t, <-slow, "it was still waiting, and had not timed out")
}
