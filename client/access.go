package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"github.com/go-json-experiment/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/client/local"
)

// Access is all that it takes to call an installation.
type Access struct {
	URLs   []string `json:"urls"`
	CACert string   `json:"ca_cert,omitzero"`
	Token  string   `json:"token,omitzero"`

	// Unconfirmed is set by an agent that could not ask its server whether it may vouch for people.
	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

// ReadAccess reads what Save wrote.
func ReadAccess(file string) (access Access, err error) {
	data, err := os.ReadFile(file)
	if err == nil && (json.Unmarshal(data, &access) != nil || len(access.URLs) == 0 || access.Token == "") {
		return Access{}, fmt.Errorf("%s does not hold a server's address and a token", file)
	}
	return access, err
}

// Save replaces a file, in one step, with one that only this account can read.
func (a Access) Save(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".new-")
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(draft, a), draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), file)
}

// Options returns those of a client with this access.
func (a Access) Options() Options { return Options{URLs: a.URLs, CACert: a.CACert, Token: a.Token} }

// Server returns what another client needs to reach and trust the same installation, without a token.
func (c *Client) Server() Access { return c.server }

// Reaches reports whether any of some URLs is among the installation's. With none to compare, it is true.
func (a Access) Reaches(urls []string) bool {
	return len(urls) == 0 || slices.ContainsFunc(urls, func(wanted string) bool {
		return slices.ContainsFunc(a.URLs, func(own string) bool { return plainURL(own) == plainURL(wanted) })
	})
}

func plainURL(text string) string {
	base, _, _ := splitURL(text)
	return strings.Replace(strings.ToLower(base), "//localhost:", "//127.0.0.1:", 1)
}

// ErrNoVoucher is the error of New when it has no token, and no agent on this machine vouches for the process.
var ErrNoVoucher = errors.New("no agent on this machine vouches for this process")

// InJob reports whether this process was started as part of a job.
func InJob() bool { return os.Getenv(local.SocketVariable) != "" && os.Getenv(processVariable) != "" }

const processVariable = "BERTH_PROCESS_ID"

// credential is a token, or a voucher with the means to get another.
type credential struct {
	socket string // of the agent that vouches; empty for a token

	mu     sync.Mutex
	secret string
}

func (c *credential) get() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.secret
}

// renew reports whether there is a secret to try in place of one that was refused.
func (c *credential) renew(ctx context.Context, refused string, patience time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.socket != "" && c.secret == refused {
		access, _ := askAgent(ctx, c.socket, nil, patience) // the server's refusal says more than the agent's
		c.secret = cmp.Or(access.Token, c.secret)
	}
	return c.secret != refused
}

// findAgent returns the first agent that vouches for this process to one of the URLs, or to any if there are none.
func findAgent(urls []string, patience time.Duration) (socket string, access Access, err error) {
	sockets := []string{os.Getenv(local.SocketVariable)}
	if sockets[0] == "" {
		roots, _ := filepath.Glob(filepath.Join(local.Dir(0), "*.sock"))
		own, _ := filepath.Glob(filepath.Join(local.Dir(os.Geteuid()), "*.sock"))
		// One that does not answer may have been left by an agent that is long gone.
		sockets, patience = slices.Compact(slices.Sorted(slices.Values(append(roots, own...)))), 0
	}
	failure := ErrNoVoucher
	for _, candidate := range sockets {
		offered, err := askAgent(context.Background(), candidate, urls, patience)
		switch status := StatusOf(err); {
		case err == nil && !offered.Unconfirmed:
			return candidate, offered, nil
		case err == nil:
			socket, access = candidate, offered // unless another is sure
		case status != 0 && status != http.StatusMisdirectedRequest || InJob():
			failure = fmt.Errorf("%w: %v", ErrNoVoucher, err) //nolint:errorlint // it is not a server's refusal
		}
	}
	if socket == "" {
		return "", Access{}, failure
	}
	return socket, access, nil
}

// askAgent waits for an agent that is restarting.
func askAgent(ctx context.Context, socket string, urls []string, patience time.Duration) (access Access, err error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return dialAgent(ctx, socket) }
	agent := http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}, Timeout: time.Minute}
	query := url.Values{"url": urls, "process": {os.Getenv(processVariable)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://agent"+local.Route+"?"+query.Encode(), nil)
	if err != nil {
		return access, err
	}
	response, err := agent.Do(request)
	for giveUp := time.Now().Add(patience); err != nil && ctx.Err() == nil && time.Now().Before(giveUp); response, err = agent.Do(request) {
		time.Sleep(2 * firstPause)
	}
	if err != nil {
		return access, errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return access, problemOf(response)
	}
	err = json.UnmarshalRead(response.Body, &access)
	return access, err
}

// dialAgent believes no other account but root, since the answer says where to send jobs.
func dialAgent(ctx context.Context, socket string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	peer, err := local.PeerOf(conn.(*net.UnixConn))
	if err == nil && peer.UID != 0 && peer.UID != os.Geteuid() {
		err = fmt.Errorf("%s belongs to another account", socket)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
