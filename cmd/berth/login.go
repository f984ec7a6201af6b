package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

func loginFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "berth", "login"), err
}

// savedLogin returns what 'berth login' has kept, which has no URLs if that is nothing.
func savedLogin() (client.Access, error) {
	file, homeless := loginFile()
	if homeless != nil {
		return client.Access{}, nil //nolint:nilerr // with no home, nothing has been kept
	}
	access, err := client.ReadAccess(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // the second is another account's home, as after su
		return access, fmt.Errorf("%w: run 'berth login' again, or 'berth logout'", err)
	}
	return access, nil
}

type loginCmd struct {
	Servers []string `arg:"" name:"url" help:"The server, as the admin gave it. Several, separated by commas, are tried in turn."`
}

func (*loginCmd) Help() string {
	return "It takes the token from BERTH_TOKEN, or else from standard input, and checks it. The address, the certificate and the " +
		"token are then kept in a file that only you can read."
}

func (cmd *loginCmd) Run(ctx context.Context, g *Globals) error {
	access, err := g.statedAccess()
	if access.URLs = splitServers(cmd.Servers); err != nil {
		return err
	}
	if access.Token == "" {
		if access.Token, err = readToken(ctx); err != nil {
			return err
		}
	}
	c, err := client.New(access.Options())
	if err != nil {
		return fail(exitUsage, "%v", err)
	}
	me, err := c.WhoAmI(ctx)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok && !errors.Is(err, client.ErrWrongPin) {
		return fail(exitDenied, "%v\nThe token was not sent. If an admin confirms that this is the server's pin, run:\nberth login '%s#%s'",
			err, c.URL(), client.PinOf(untrusted.UnverifiedCertificates[0]))
	} else if err != nil {
		return err
	} else if me.Role == client.RoleJoin || me.Role == client.RoleAgent {
		return fail(exitUsage, "that token has the role %s, which is for 'berth agent': ask an admin for one of your own", me.Role)
	}
	file, err := loginFile()
	if err == nil {
		err = access.Save(file)
	}
	if err != nil {
		return err
	}
	return show(g, me, func(w io.Writer, me client.Identity) {
		render.Line(w, "logged in to %s as %s (%s); kept in %s", c.URL(), me.Name, me.Role, file)
	})
}

func readToken(ctx context.Context) (string, error) {
	read := firstLine
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil {
		fmt.Fprint(os.Stderr, "Token: ")
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), state) }() // after Ctrl-C too
		read = func(io.Reader) ([]byte, error) { return term.ReadPassword(int(os.Stdin.Fd())) }
	}
	line, err := readFile(ctx, "-", read)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	} else if token := trimToken(string(line)); token != "" {
		return token, nil
	}
	return "", fail(exitUsage, "no token was given: an admin makes one with 'berth token create NAME'")
}

// firstLine returns the first that is not blank.
func firstLine(r io.Reader) (line []byte, err error) {
	for lines := bufio.NewReader(io.LimitReader(r, 4096)); err == nil && len(bytes.TrimSpace(line)) == 0; {
		line, err = lines.ReadBytes('\n')
	}
	return line, err
}

type logoutCmd struct{}

func (*logoutCmd) Run() error {
	file, err := loginFile()
	if err == nil {
		err = os.Remove(file)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
