package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"github.com/go-json-experiment/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/client/local"
)

const (
	// loginLife bounds how long someone whose account has been removed can go on calling.
	loginLife = time.Hour
	// admitWait is for a command that asks before the agent has noted its start.
	admitWait = 2 * time.Second

	askTimeout  = 2 * time.Second
	maxVisitors = 256 // connections of one account, so that none can use up the agent's descriptors
)

// desk vouches for the processes that connect to the agent's socket. It goes by what the kernel says of them, so a
// start costs no secret, no file and no call to the server.
type desk struct {
	machine  string
	server   *client.Client
	accounts *accounts
	key      local.Key
	socket   string

	mu       sync.Mutex
	admitted map[int]admission // by the process whose descendants it is for
	visitors map[int]int       // open connections, by uid
}

type admission struct {
	claim local.Claim
	uid   int
}

// newDesk names the socket after the data directory, so that jobs find the next agent where they found this one.
func (a *agent) newDesk() *desk {
	name := sha256.Sum256([]byte(a.data.Spool))
	return &desk{
		machine: a.Name, server: a.Client, accounts: a.accounts, key: local.KeyOf(a.data.Key),
		socket:   filepath.Join(local.Dir(os.Geteuid()), fmt.Sprintf("%x.sock", name[:8])),
		admitted: map[int]admission{}, visitors: map[int]int{},
	}
}

// admit lets a process and its descendants call as a job's process, until leave. A nil account is the agent's own.
func (d *desk) admit(pid int, id client.ProcessID, account *supervisor.Account) (leave func()) {
	claim, uid := local.Claim{Machine: d.machine, Process: id.String()}, os.Geteuid()
	if account != nil {
		claim.Shared, uid = account.Shared, account.UID
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.admitted[pid] = admission{claim, uid}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.admitted, pid)
	}
}

// serve answers until ctx ends.
func (d *desk) serve(ctx context.Context, listener *net.UnixListener) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+local.Route, d.answer)
	server := &http.Server{
		Handler: routes, ReadTimeout: askTimeout, MaxHeaderBytes: 8 << 10,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, visitor{}, conn.(visitor).Peer)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				d.count(conn.(visitor).UID, -1)
			}
		},
	}
	server.SetKeepAlivesEnabled(false)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(door{listener, d}) // it waits out passing faults
}

func (d *desk) listen() (*net.UnixListener, error) {
	dir := filepath.Dir(d.socket)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(dir); err != nil {
		return nil, err
	} else if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s belongs to another account", dir)
	}
	_ = os.Remove(d.socket) // an earlier agent's, since this one has the data directory
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: d.socket})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Chmod(dir, 0o755), os.Chmod(d.socket, 0o666)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// visitor is a connection with the process that made it.
type visitor struct {
	net.Conn
	local.Peer
}

// door accepts visitors, and hangs up on an account that has too many.
type door struct {
	*net.UnixListener
	desk *desk
}

func (d door) Accept() (net.Conn, error) {
	for {
		conn, err := d.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if peer, err := local.PeerOf(conn); err == nil && d.desk.count(peer.UID, 1) {
			return visitor{conn, peer}, nil
		}
		_ = conn.Close()
	}
}

func (d *desk) count(uid, change int) (allowed bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if allowed = d.visitors[uid]+change <= maxVisitors; allowed {
		d.visitors[uid] += change
	}
	return allowed
}

func (d *desk) answer(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, why error) {
		w.WriteHeader(status)
		_ = json.MarshalWrite(w, client.Problem{Status: status, Title: http.StatusText(status), Detail: oneLine(why.Error())})
	}
	w.Header().Set("Content-Type", "application/json")
	access, query := d.server.Server(), r.URL.Query()
	if !access.Reaches(query["url"]) {
		refuse(http.StatusMisdirectedRequest, fmt.Errorf("the agent of %s vouches only to %s: unset BERTH_URL", d.machine, strings.Join(access.URLs, ",")))
		return
	}
	peer, inJob := r.Context().Value(visitor{}).(local.Peer), query.Get("process") != ""
	claim, found := d.processOf(peer)
	for giveUp := time.Now().Add(admitWait); inJob && !found && time.Now().Before(giveUp); claim, found = d.processOf(peer) {
		time.Sleep(admitWait / 40)
	}
	var err error
	if !found && inJob { // it is never taken for a person
		err = fmt.Errorf("it has a job's variables, but is no part of a job that is running on %s under its account", d.machine)
	} else if !found {
		claim, access.Unconfirmed, err = d.personOf(r.Context(), peer.UID)
	}
	if err != nil {
		refuse(http.StatusForbidden, err)
		return
	}
	access.Token = d.key.Sign(claim)
	_ = json.MarshalWrite(w, access) // the visitor may have gone
}

// processOf goes by descent, since jobs that share an account can read each other's variables.
func (d *desk) processOf(peer local.Peer) (local.Claim, bool) {
	for pid := peer.PID; pid > 1; pid = supervisor.ParentOf(pid) {
		d.mu.Lock()
		a, found := d.admitted[pid]
		d.mu.Unlock()
		if found {
			return a.claim, a.uid == peer.UID
		}
	}
	return local.Claim{}, false
}

func (d *desk) personOf(ctx context.Context, uid int) (claim local.Claim, unconfirmed bool, err error) {
	// The server checks the mark at every call. This is for a clear refusal, and for a host with several agents. A server
	// that is away is left for the visitor to wait for.
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	machine, unanswered := d.server.Machine(ctx, d.machine)
	if unanswered == nil && !machine.Login {
		return claim, false, fmt.Errorf("%s is not a login machine", d.machine)
	}
	name, err := d.accounts.personWith(uid)
	return local.Claim{Machine: d.machine, User: name, Until: time.Now().Add(loginLife).Unix()}, unanswered != nil, err
}
