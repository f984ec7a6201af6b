package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// unprivilegedAccount chooses who runs a new cluster, since Postgres refuses to run as root.
func unprivilegedAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	for _, name := range []string{"berth", "postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, errors.New("the database cannot run as root: run berth as another user, or create an account named berth")
}

// accountOf gives who must run an existing cluster: its owner.
func accountOf(dir string, info fs.FileInfo) (*syscall.Credential, error) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	switch {
	case !ok || os.Geteuid() != 0:
		return nil, nil
	case stat.Uid == 0:
		return nil, fmt.Errorf("%s belongs to root, and the database cannot run as root: give it to another account with chown -R", dir)
	}
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
}
