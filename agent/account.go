package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/berth/berth/agent/internal/supervisor"
)

const (
	accountLife   = time.Minute // a change of groups, or a removal, takes effect within this
	lookupTimeout = 30 * time.Second
)

// account is whom a process runs as.
type account struct {
	name, home string
	ids        *supervisor.Account // nil for the agent's own
	foundAt    time.Time
}

// accounts decides which account a job's processes get.
type accounts struct {
	onlyUser string // set if the agent is not root
	runAs    string // only if it is
	firstUID int    // lower ones are the system's

	lookups singleflight.Group // a user's processes share one, and it holds up nobody else's

	mu    sync.Mutex
	known map[string]account
}

func newAccounts(runAs string) (*accounts, error) {
	a := &accounts{runAs: runAs, firstUID: firstPersonalUID("/etc/login.defs"), known: make(map[string]account)}
	if os.Geteuid() != 0 {
		own, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("cannot tell whose agent this is: %w", err)
		}
		if runAs != "" && runAs != own.Username {
			return nil, fmt.Errorf("--run-as %s needs root: without it an agent runs only the jobs of its own user, %s", runAs, own.Username)
		}
		a.onlyUser, a.runAs, a.known[own.Username] = own.Username, "", account{name: own.Username, home: own.HomeDir}
	} else if runAs != "" {
		if _, err := a.find(runAs); err != nil {
			return nil, fmt.Errorf("--run-as: %w", err)
		}
	}
	return a, nil
}

func (a *accounts) String() string {
	switch {
	case a.onlyUser != "":
		return "only the jobs of " + a.onlyUser
	case a.runAs != "":
		return "every job as " + a.runAs
	}
	return "each job as its user"
}

// of returns the account for a job of the given user.
func (a *accounts) of(jobUser string) (account, error) {
	switch {
	case a.onlyUser == jobUser:
		return a.known[jobUser], nil
	case a.onlyUser != "":
		return account{}, fmt.Errorf("this agent runs only the jobs of %s", a.onlyUser)
	case a.runAs != "":
		return a.find(a.runAs)
	}
	found, err := a.find(jobUser)
	if err == nil && !a.isPersonal(found.ids.UID) {
		return account{}, noAccountError(jobUser + " is a system account")
	}
	return found, err
}

// noAccountError says that a name is not one that commands may run as.
type noAccountError string

func (e noAccountError) Error() string { return string(e) }

// isPersonal leaves out root, the system's accounts and nobody.
func (a *accounts) isPersonal(uid int) bool {
	return uid != 0 && uid >= a.firstUID && uid != 65534 && uid != 65535 && uid < 1<<32-2
}

// personWith returns the name of an account that a login machine may vouch for.
func (a *accounts) personWith(uid int) (string, error) {
	if !a.isPersonal(uid) {
		return "", errors.New("a login machine vouches for neither root nor the system's accounts")
	}
	fields, err := passwdEntry(strconv.Itoa(uid))
	if err != nil {
		return "", err
	} else if len(fields) < 3 || fields[2] != strconv.Itoa(uid) {
		return "", fmt.Errorf("the machine has no account with the id %d", uid)
	}
	if a.runAs != "" {
		if shared, err := a.find(a.runAs); err != nil || shared.ids.UID == uid {
			return "", cmp.Or(err, fmt.Errorf("every user's jobs run as %s, so that account is no one person's", a.runAs))
		}
	}
	return fields[0], nil
}

// find looks up any account but root's.
func (a *accounts) find(name string) (account, error) {
	found, err, _ := a.lookups.Do(name, func() (any, error) { return a.recallOrLookUp(name) })
	return found.(account), err
}

func (a *accounts) recallOrLookUp(name string) (account, error) {
	a.mu.Lock()
	found, ok := a.known[name]
	a.mu.Unlock()
	if ok && time.Since(found.foundAt) < accountLife {
		return found, nil
	}
	found, err := lookUp(name)
	if err != nil {
		return account{}, err
	}
	if found.ids.UID == 0 {
		return account{}, noAccountError("commands never run as root")
	}
	found.ids.Shared = name == a.runAs
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known[name] = found
	return found, nil
}

// passwdEntry takes a name or an id, and returns the fields of /etc/passwd, or fewer if there is no such account.
// It asks the system's own tools, since without cgo package user does not know of LDAP and the like.
func passwdEntry(key string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	// musl's getent takes "--" for a name, so a name that could pass for an option is not looked up at all.
	if strings.HasPrefix(key, "-") {
		return nil, nil
	}
	entry := exec.CommandContext(ctx, "getent", "passwd", key)
	if runtime.GOOS == "darwin" {
		entry = exec.CommandContext(ctx, "id", "-P", key)
	}
	line, err := entry.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		return nil, fmt.Errorf("cannot look up account %s: %w", key, err)
	}
	fields := strings.Split(strings.TrimSpace(string(line)), ":")
	if runtime.GOOS == "darwin" && len(fields) > 7 {
		fields = slices.Delete(fields, 4, 7) // the class, and two times
	}
	return fields, nil
}

func lookUp(name string) (account, error) {
	const homeField = 5
	fields, err := passwdEntry(name)
	if err != nil {
		return account{}, err
	}
	// A user named 1000 is not the account with that id.
	if len(fields) <= homeField || fields[0] != name {
		return account{}, noAccountError("the machine has no account named " + name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	groups, err := exec.CommandContext(ctx, "id", "-G", name).Output()
	if err != nil {
		return account{}, fmt.Errorf("cannot look up the groups of %s: %w", name, err)
	}
	var ids []int
	for _, text := range append(fields[2:4:4], strings.Fields(string(groups))...) {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return account{}, fmt.Errorf("account %s: %w", name, err)
		}
		ids = append(ids, int(uint32(id))) // macOS spells nobody as -2
	}
	return account{name: name, home: fields[homeField], foundAt: time.Now(), ids: &supervisor.Account{UID: ids[0], GID: ids[1], Groups: ids[2:]}}, nil
}

func firstPersonalUID(loginDefs string) int {
	if runtime.GOOS == "darwin" {
		return 501
	}
	settings, _ := os.ReadFile(loginDefs) // it is optional
	for line := range strings.Lines(string(settings)) {
		var uid int
		if _, err := fmt.Sscanf(strings.TrimSpace(line), "UID_MIN %d", &uid); err == nil {
			return uid
		}
	}
	return 1000
}
