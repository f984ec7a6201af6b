package groups

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// askSystem runs id, since without cgo package user does not know of LDAP and the like. Its plain
// output is the only one that keeps a name such as "domain users" whole.
func askSystem(ctx context.Context, user string) ([]string, error) {
	if user == "" || strings.HasPrefix(user, "-") || strings.ContainsRune(user, 0) || len(user) > 256 {
		return nil, ErrNoAccount
	}
	id := exec.CommandContext(ctx, "id", user)
	id.Env, id.WaitDelay = append(os.Environ(), "LC_ALL=C"), time.Second
	line, err := id.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		if unknownUser.Match(exit.Stderr) {
			return nil, ErrNoAccount
		} else if identity.Match(line) && len(exit.Stderr) == 0 {
			err = nil // BusyBox fails if a group has no name
		} else {
			err = fmt.Errorf("id: %w: %.200s", err, strings.TrimSpace(string(exit.Stderr)))
		}
	}
	if err != nil {
		return nil, err
	}
	return parseIdentity(user, string(line))
}

var (
	unknownUser = regexp.MustCompile(`no such user|unknown user`)
	identity    = regexp.MustCompile(`^uid=-?\d+\((.*?)\) gid=.*? groups=(.*?)(?: context=\S+)?\n?$`)
	namedGroup  = regexp.MustCompile(`\d+\((.*?)\)(?:,|$)`)
)

func parseIdentity(user, line string) (groups []string, err error) {
	parts := identity.FindStringSubmatch(line)
	if parts == nil {
		return nil, fmt.Errorf("id printed %.200q", line)
	} else if parts[1] != user {
		return nil, ErrNoAccount // id also takes a number, and a user named 1000 is not the account with that id
	}
	for _, group := range namedGroup.FindAllStringSubmatch(parts[2], -1) {
		groups = append(groups, group[1])
	}
	return groups, nil
}
