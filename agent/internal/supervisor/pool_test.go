package supervisor

import (
	"bufio"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// runIn runs a command to its end and frees its supervisor.
func runIn(t *testing.T, pool *Pool, name string, spec Spec) (p *Process, printed string) {
	p = startNamed(t, pool, name, spec)
	finish(p)
	printed = output(t, p)
	require.NoError(t, p.Remove(false))
	return p, printed
}

func TestNextCommandInheritsNothingFromTheLast(t *testing.T) {
	pool := &Pool{Spool: newSpool(t)}
	look := script(t, `id; umask; pwd; env | sort; ls /dev/fd; perl -e 'print "$_ " for grep { $SIG{$_} } sort keys %SIG'; nice`)
	if look.Home = "/"; os.Geteuid() == 0 {
		look.Account = &Account{UID: 4242, GID: 4242}
	}
	first, alone := runIn(t, pool, "first", look)

	other := script(t, "")
	other.Script, other.ScriptDir = "trap '' TERM; sleep 600 & sleep 0.3; echo out", filepath.Join(other.Home, "script")
	other.Command = []string{"sh", other.ScriptFile()}
	other.Env, other.Umask, other.Nice, other.Grace = append(other.Env, "SECRET=1"), 0o777, 5, 0
	other.Stderr, other.Initialized = Redirect{Path: "err"}, filepath.Join(other.Home, "fifo")
	if os.Geteuid() == 0 {
		other.Account = &Account{UID: 65534, GID: 65534, Groups: []int{100}}
		require.NoError(t, os.Chmod(filepath.Dir(other.Home), 0o755))
		require.NoError(t, os.Chmod(other.Home, 0o777))
	}
	second, printed := runIn(t, pool, "second", other)
	require.Equal(t, "out\n", printed)
	require.Equal(t, first.pid, second.pid)
	second.Stop(0, Warning{}) // too late, so not for the next one either
	second.Signal(1, syscall.SIGKILL)

	third, after := runIn(t, pool, "third", look)
	require.Equal(t, first.pid, third.pid)
	require.Equal(t, Exit{}, finish(third))
	require.Equal(t, alone, after)
}

func TestIdleSupervisorThatIsUnsoundRunsNothing(t *testing.T) {
	for name, spoil := range map[string]func(*Process) error{
		"killed":     func(p *Process) error { return syscall.Kill(p.pid, syscall.SIGKILL) },
		"terminated": func(p *Process) error { return syscall.Kill(p.pid, syscall.SIGTERM) },
		"deleted":    func(p *Process) error { return os.RemoveAll(p.spool.supervisorDir(p.dir)) },
	} {
		pool := &Pool{Spool: newSpool(t)}
		first, _ := runIn(t, pool, "first", script(t, "true"))
		require.NoError(t, spoil(first))
		next, printed := runIn(t, pool, "next", script(t, "echo ran"))
		if exit := finish(next); exit.Untried {
			require.False(t, exit.Fault, name)
			require.Empty(t, printed, name)
		} else {
			require.NotEqual(t, first.pid, next.pid, name)
			require.Equal(t, Exit{}, exit, name)
		}
	}
}

func TestIdleSupervisorsEnd(t *testing.T) {
	pool := &Pool{Spool: newSpool(t)}
	p, _ := runIn(t, pool, "first", script(t, "true"))
	eventually(t, "it has gone", func() bool {
		dirs, err := pool.Spool.Supervisors()
		return err == nil && len(dirs) == 0 && !exists(p.pid)
	})
}

func TestCommandThatWasForgottenIsNotTakenUp(t *testing.T) {
	p, _ := runIn(t, &Pool{Spool: newSpool(t)}, "first", script(t, "true"))
	again, err := p.spool.Attach(p.dir)
	require.NoError(t, err)
	require.Nil(t, again)
}

// The test stands in for a supervisor that had one command, and a directory of that command's name.
func TestEarlierReleasesSupervisorIsTakenUp(t *testing.T) {
	spool := newSpool(t)
	dir := spool.supervisorDir("1-2-3")
	require.NoError(t, os.Mkdir(dir, 0o700))
	const started = `{"command":["true"],"output_budget":1}` + "\n{}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, recordFile), []byte(started+"    "), 0o600))
	wake, err := makeFIFO(filepath.Join(dir, wakeFile))
	require.NoError(t, err)
	stop, err := makeFIFO(filepath.Join(dir, stopFile))
	require.NoError(t, err)

	p, err := spool.Attach("1-2-3")
	require.NoError(t, err)
	require.Equal(t, "1-2-3", p.ID())
	p.Stop(5, Warning{Signal: syscall.SIGUSR2})
	line, err := bufio.NewReader(stop).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "5\n", line)

	require.NoError(t, os.WriteFile(filepath.Join(dir, recordFile), []byte(started+`{"exit":{"code":143,"interrupted":true}}`+"\n"), 0o600))
	require.NoError(t, wake.Close())
	require.Equal(t, Exit{Code: 143, Interrupted: true}, finish(p))
	require.NoError(t, p.Remove(false))
	require.NoDirExists(t, dir)
}
