package embedded

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const temporaryPrefix = "berth-temporary-"

// StartTemporary runs a new database in a directory of its own under opts.Dir,
// which Close removes. It also removes such directories that a killed program left.
func StartTemporary(ctx context.Context, opts Options) (_ *Postgres, dir string, err error) {
	if err := os.MkdirAll(opts.Dir, 0o700); err != nil {
		return nil, "", err
	}
	entries, _ := os.ReadDir(opts.Dir) // tidying is optional
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), temporaryPrefix) {
			removeIfAbandoned(filepath.Join(opts.Dir, entry.Name()))
		}
	}
	if opts.Dir, err = os.MkdirTemp(opts.Dir, temporaryPrefix); err != nil {
		return nil, "", err
	}
	pg, err := Start(ctx, opts)
	if err != nil {
		return nil, "", errors.Join(err, os.RemoveAll(opts.Dir))
	}
	stop := pg.stop
	pg.stop = func() error { return errors.Join(stop(), os.RemoveAll(opts.Dir)) }
	return pg, opts.Dir, nil
}

func removeIfAbandoned(dir string) {
	var stat syscall.Stat_t
	if syscall.Lstat(dir, &stat) != nil || int(stat.Uid) != os.Geteuid() {
		return
	}
	// Until there is a cluster, the directory's maker may not have locked it yet.
	cluster := filepath.Join(dir, clusterName)
	if _, err := os.Stat(cluster); err != nil {
		return
	}
	for _, path := range []string{dir, cluster} {
		lock, err := lockDir(path)
		if err != nil {
			return
		}
		defer unlock(lock)
	}
	_ = os.RemoveAll(dir)
}
