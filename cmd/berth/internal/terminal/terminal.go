// Package terminal joins the caller's terminal to one inside a job.
package terminal

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/term"

	"github.com/berth/berth/client"
)

// WithType returns an environment that also has the caller's TERM, unless it states one.
func WithType(env map[string]string) map[string]string {
	typed := map[string]string{"TERM": cmp.Or(os.Getenv("TERM"), "dumb")}
	maps.Copy(typed, env)
	return typed
}

// Run runs a command on a terminal that gets every key, Ctrl-C and Ctrl-Z too, and follows the size of the caller's.
// However it returns, the caller's is as it was. SIGINT, SIGTERM and SIGHUP kill the command.
func Run(ctx context.Context, c *client.Client, e client.Exec) (client.EntryExit, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH) // before the size is read
	defer signal.Stop(resized)

	e.Env, e.Terminal, e.Stdin, e.Stdout = WithType(e.Env), new(size()), os.Stdin, os.Stdout
	var keys keyboard
	defer keys.setRaw(false)
	e.Away = func(away bool) { // Ctrl-C must be able to end the wait
		keys.setRaw(false)
		NoteAbsence(away)
		keys.setRaw(!away)
	}
	session, err := c.Exec(ctx, e) // likewise
	if err != nil {
		return client.EntryExit{}, err
	}
	keys.setRaw(true)
	go func() {
		for {
			select {
			case <-resized:
				session.Resize(size())
			case <-ctx.Done():
				return
			}
		}
	}()
	exit, err := session.Wait()
	if (err != nil || exit.Signal != "") && term.IsTerminal(int(os.Stdout.Fd())) {
		_, _ = os.Stdout.WriteString(plainScreen)
	}
	return exit, err
}

// NoteAbsence is a client.Exec.Away that tells the user.
func NoteAbsence(away bool) {
	if away {
		_, _ = os.Stderr.WriteString("berth: the connection to the job was lost; trying again, while the command waits\n")
	} else {
		_, _ = os.Stderr.WriteString("berth: connected again\n")
	}
}

// keyboard is standard input, if that is a terminal.
type keyboard struct {
	mu     sync.Mutex
	before *term.State // nil unless it is raw
}

// setRaw fails only if there is no terminal, or it has gone.
func (k *keyboard) setRaw(raw bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if input := int(os.Stdin.Fd()); raw && k.before == nil {
		k.before, _ = term.MakeRaw(input)
	} else if !raw && k.before != nil {
		_, k.before = term.Restore(input, k.before), nil
	}
}

// plainScreen undoes what a full-screen program had no time to: the second screen (with the cursor saved first, since
// leaving that restores it), colours, a hidden cursor, mouse reports and bracketed pasting.
const plainScreen = "\x1b7\x1b[?1049l\x1b[m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?2004l\r\n"

// size is 24 by 80 where there is no terminal to ask.
func size() client.Size {
	for _, file := range [...]*os.File{os.Stdout, os.Stdin} {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && rows > 0 {
			return client.Size{Rows: uint16(rows), Columns: uint16(columns)}
		}
	}
	return client.Size{Rows: 24, Columns: 80}
}
