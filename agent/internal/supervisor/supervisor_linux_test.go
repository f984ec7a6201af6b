package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSharedMemoryCountsOnce(t *testing.T) {
	spec := script(t, `exec perl -e '$x = "x"; $x x= 30 << 20; for (1..5) { fork or sleep(2), exit }; 1 while wait > 0'`)
	spec.Memory = 64 << 20
	if exit := finish(start(t, spec)); exit != (Exit{}) {
		t.Errorf("got %+v", exit)
	}
}

func TestNiceStandsInForWeight(t *testing.T) {
	spec := script(t, `until [ "$(nice)" = 19 ]; do sleep 0.02; done; echo done`)
	spec.Nice = 19
	p := start(t, spec)
	eventually(t, "it is niced", func() bool { return output(t, p) == "done\n" })
}

func TestMemoryOfAnotherAccountIsWatched(t *testing.T) {
	spec := script(t, `echo $$; until [ -e go ]; do sleep 0.02; done; perl -e '$x = "x"; $x x= 200 << 20; sleep 600'; sleep 600`)
	spec.Memory = 32 << 20
	if os.Geteuid() == 0 {
		spec.Account = &Account{UID: 65534, GID: 65534}
		if err := errors.Join(os.Chmod(spec.Home, 0o755), os.Chmod(filepath.Dir(spec.Home), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	p := start(t, spec)
	printedPID(t, p)
	if err := os.WriteFile(filepath.Join(spec.Home, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if exit := finish(p); exit.Code != 137 || exit.MemoryUsed < spec.Memory {
		t.Errorf("got %+v", exit)
	}
}

func TestMemoryThatIsWrittenButNotMappedCounts(t *testing.T) {
	file := filepath.Join(sharedMemoryDir, "berth-test-"+strconv.Itoa(os.Getpid()))
	t.Cleanup(func() { _ = os.Remove(file) })
	for name, text := range map[string]string{
		"closed":   `head -c 60M /dev/zero >$0; sleep 600`,
		"unlinked": `exec 3>$0; rm $0; head -c 60M /dev/zero >&3; sleep 600`,
	} {
		spec := script(t, text)
		spec.Command, spec.Memory = append(spec.Command, file), 32<<20
		require.Greater(t, finish(start(t, spec)).MemoryUsed, spec.Memory, name)
	}
}

func TestAnotherProcesssSharedFileDoesNotCount(t *testing.T) {
	spec := script(t, `echo $$; until [ -e go ]; do sleep 0.02; done; cat $0 >/dev/null; sleep 0.6`)
	file := filepath.Join(sharedMemoryDir, "berth-test-other-"+strconv.Itoa(os.Getpid()))
	t.Cleanup(func() { _ = os.Remove(file) })
	spec.Command, spec.Memory = append(spec.Command, file), 32<<20
	p := start(t, spec)
	printedPID(t, p)
	require.NoError(t, os.WriteFile(file, make([]byte, 60<<20), 0o600))
	time.Sleep(2 * watchInterval) // so that the file is seen to grow while the command writes nothing
	require.NoError(t, os.WriteFile(filepath.Join(spec.Home, "go"), nil, 0o600))
	require.Equal(t, Exit{}, finish(p))
}
