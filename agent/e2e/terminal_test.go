package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
)

// screen is a shell in a tmux of its own, with the rig's user at the keys.
type screen struct {
	*rig
	socket string
}

func (r *rig) newScreen() *screen {
	s := &screen{r, filepath.Join(openDir(r.T), "tmux")}
	s.tmux("-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "30", "-c", r.dir, "env", "-i", "TERM=xterm", "PS1=here$ ",
		"PATH="+filepath.Dir(binary)+":/usr/bin:/bin", "BERTH_URL="+r.url, "BERTH_TOKEN="+r.token, "sh")
	r.Cleanup(func() {
		if r.Failed() {
			r.Log(s.tmux("capture-pane", "-p"))
		}
		s.tmux("kill-server")
	})
	s.shows(`here\$$`)
	return s
}

func (s *screen) tmux(args ...string) string {
	s.Helper()
	output, err := exec.Command("tmux", append([]string{"-S", s.socket}, args...)...).CombinedOutput()
	require.NoError(s, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func (s *screen) press(keys ...string) { s.tmux(append([]string{"send-keys"}, keys...)...) }

func (s *screen) shows(pattern string) {
	s.Helper()
	wanted := regexp.MustCompile(pattern)
	s.eventually("the screen to show "+pattern, func() bool { return wanted.MatchString(s.tmux("capture-pane", "-p")) })
}

func (s *screen) answers(line, pattern string) {
	s.Helper()
	s.press(line, "Enter")
	s.shows(pattern)
}

func (s *screen) isFull(want string) {
	s.Helper()
	s.eventually("alternate_on to be "+want, func() bool { return s.tmux("display-message", "-p", "#{alternate_on}") == want })
}

func TestATerminal(t *testing.T) {
	const remote = ` --pty -e 'PS1=there$ ' -- bash --norc; echo code $?; stty -g | cmp - before && echo restored`
	for _, how := range []string{"run", "exec"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			node := r.agent("node")
			command := "berth run"
			if how == "exec" {
				command = fmt.Sprint("berth exec ", r.idle(client.Request{}))
			}
			s := r.newScreen()
			s.answers("stty -g >before; "+command+remote, `there\$$`)
			s.answers("echo $TERM $(stty size) >$(tty)", `xterm 30 100\n`)
			s.tmux("resize-window", "-x", "120", "-y", "40")
			s.answers(`until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done; echo re''sized`, `resized\n`)

			const sleeper = `sh -c 'echo as""leep $0; exec sleep 1000' `
			s.answers(sleeper+"1", `asleep 1$`)
			s.press("C-z")
			s.shows(`Stopped.*\nthere\$$`)
			s.answers("kill %1; "+sleeper+"2", `asleep 2`)
			s.press("C-c")
			s.answers("echo status $?", `status 130\n`)

			s.answers("seq 500 >numbers; less numbers", `(?s)^1\n2\n.*\n39\nnumbers$`)
			s.isFull("1")
			s.press("G")
			s.shows(`500\n\(END\)$`)
			s.press("q")
			s.isFull("0")
			s.answers("exit 42", `code 42\nrestored\nhere\$$`)

			s.answers("clear; "+command+remote, `^there\$$`)
			s.answers("echo $$ >shell; less numbers", `\n39\nnumbers$`)
			node.end(syscall.SIGKILL)
			s.shows("trying again")
			node.join()
			s.shows("connected again")
			s.press("G")
			s.shows(`500\n\(END\)$`)
			require.NoError(t, syscall.Kill(supervisorOf(t, r.pid("shell")), syscall.SIGKILL))
			s.shows(`(?s)the stream broke.*code 6\nrestored\nhere\$$`)
			s.isFull("0")
			r.eventually("the shell to be killed", func() bool { return !alive(r.pid("shell")) })
		})
	}
}
