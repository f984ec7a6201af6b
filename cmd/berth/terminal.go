package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"golang.org/x/term"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

// show prints an answer as JSON or as text, as --json says.
func show[T any](g *Globals, answer T, text func(io.Writer, T)) error {
	out := bufio.NewWriter(os.Stdout)
	if !g.JSON {
		width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 for a pipe
		text(render.Screen{Writer: out, Width: width}, answer)
	} else if err := render.JSON(out, answer); err != nil {
		return err
	}
	return out.Flush()
}

// callAndShow is the whole of a command that prints one answer.
func callAndShow[T any](g *Globals, call func(*client.Client) (T, error), text func(io.Writer, T)) error {
	// The answer is kept until the command ends, so collecting garbage often would find little.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	c, err := g.connect()
	if err != nil {
		return err
	}
	answer, err := call(c)
	if err != nil {
		return err
	}
	return show(g, answer, text)
}

// note prints a line that is for the person and not for a pipe.
func note(format string, args ...any) { render.Line(os.Stderr, format, args...) }

// progressScreen is where a bar may be drawn. It has no Writer unless standard error is a terminal.
func progressScreen() render.Screen {
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil {
		return render.Screen{}
	}
	return render.Screen{Writer: os.Stderr, Width: width}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// consent is embedded in the commands that ask first.
type consent struct {
	Yes bool `short:"y" help:"Do not ask first."`
}

// asks reports whether there is a question to put, and someone to answer it.
func (c consent) asks() bool { return !c.Yes && isTerminal(os.Stdin) }

// confirm fails unless the answer is yes, or the question is not put.
func (c consent) confirm(ctx context.Context, question string) error {
	if !c.asks() {
		return nil
	}
	_, _ = os.Stderr.WriteString(render.Text(question) + " [y/N] ")
	answer, err := interruptibly(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}

// interruptibly lets Ctrl-C end a command that is blocked on a read.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// screened gives a pipe or a file a job's own bytes, and a terminal only those that are harmless.
func screened(file *os.File) (_ io.Writer, finish func()) {
	if !isTerminal(file) {
		return file, func() {}
	}
	output := render.NewOutput(file)
	return output, output.Close
}
