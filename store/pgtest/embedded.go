package pgtest

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/berth/berth/store/embedded"
)

// janitorScript waits for its input to close, which happens when the test
// binary ends in any way, then stops the database and removes its directory.
const janitorScript = `
read -r _
pidfile=$1/postgres/postmaster.pid
read -r pid <"$pidfile" && kill -QUIT "$pid"
tries=0
while [ -e "$pidfile" ] && [ $((tries += 1)) -lt 200 ]; do sleep 0.05; done
rm -rf "$1"
`

func startEmbedded(ctx context.Context, settings []string) (string, error) {
	// TMPDIR may be too long for a socket, or belong to a single test.
	dir, err := os.MkdirTemp("/tmp", "berth-pgtest-")
	if err != nil {
		return "", err
	}
	janitor := exec.Command("/bin/sh", "-c", janitorScript, "janitor", dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // to outlive Ctrl-C
	if _, err := janitor.StdinPipe(); err != nil {
		return "", err
	}
	if err := janitor.Start(); err != nil {
		return "", err
	}
	// Waiting also keeps the pipe from being collected, which would close it.
	go func() { _ = janitor.Wait() }()

	pg, err := embedded.Start(ctx, embedded.Options{Dir: dir, Settings: settings})
	if err != nil {
		return "", err
	}
	return pg.URL(), nil
}
