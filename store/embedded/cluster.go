package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
)

// stagingPrefix names a cluster that initdb has not finished. It never holds data.
const stagingPrefix = ".berth-initdb-"

// tuning is written to a new cluster's postgresql.conf, where an admin may change it.
const tuning = `
# Berth's defaults. Change them here and restart berth.
shared_buffers = 256MB
max_wal_size = 2GB
autovacuum_naptime = 15s # every finished job leaves a dead row among the live ones, which a start must read
random_page_cost = 1.1
jit = off
log_checkpoints = off
log_min_error_statement = panic
log_error_verbosity = terse
`

// cluster is Postgres's own directory, with the means to run it.
type cluster struct {
	dir      string
	logPath  string
	bin      string
	account  *syscall.Credential // nil to run as this program does
	settings []string
	log      zerolog.Logger
}

// openCluster finds or creates the cluster in a data directory that the caller has locked.
func openCluster(ctx context.Context, dataDir string, opts Options) (*cluster, error) {
	c := &cluster{
		dir:      filepath.Join(dataDir, clusterName),
		logPath:  filepath.Join(dataDir, logName),
		settings: opts.Settings,
		log:      opts.Log,
	}
	info, err := os.Stat(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	version, err := os.ReadFile(filepath.Join(c.dir, "PG_VERSION"))
	if err != nil {
		return nil, fmt.Errorf("cannot open the database, and left it untouched: %w", err)
	}
	major, err := strconv.Atoi(string(bytes.TrimSpace(version)))
	if err != nil {
		return nil, fmt.Errorf("cannot open the database, and left it untouched: PG_VERSION holds %q", version)
	}
	if c.bin, err = obtainBinaries(ctx, major, c.log); err != nil {
		return nil, fmt.Errorf("its database needs PostgreSQL %d, and was left untouched: %w", major, err)
	}
	c.account, err = accountOf(c.dir, info)
	return c, err
}

// create runs initdb beside the final place and renames, so that an interrupted
// first start leaves no half-made cluster.
func (c *cluster) create(ctx context.Context) (err error) {
	if c.bin, err = obtainBinaries(ctx, anyMajor, c.log); err != nil {
		return err
	}
	if c.account, err = unprivilegedAccount(); err != nil {
		return err
	}
	dataDir := filepath.Dir(c.dir)
	entries, err := os.ReadDir(dataDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			_ = os.RemoveAll(filepath.Join(dataDir, entry.Name())) // only wasted space if it stays
		}
	}
	staging, err := os.MkdirTemp(dataDir, stagingPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	if err := c.initdb(ctx, staging); err != nil {
		return err
	}
	conf, err := os.OpenFile(filepath.Join(staging, "postgresql.conf"), os.O_WRONLY|os.O_APPEND|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	_, err = conf.WriteString(tuning)
	if err := errors.Join(err, conf.Sync(), conf.Close()); err != nil {
		return err
	}
	if err := os.Rename(staging, c.dir); err != nil {
		return err
	}
	return errors.Join(syncDir(dataDir), syncDir(filepath.Dir(dataDir)))
}

func (c *cluster) initdb(ctx context.Context, dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	if c.account != nil {
		if err := handle.Chown(int(c.account.Uid), int(c.account.Gid)); err != nil {
			return err
		}
	}
	// Trust is safe because the only way in is a socket in a private directory.
	args := []string{"--username", superuser, "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C", "--data-checksums"}
	// Every commit waits while the log's next file is made, which at the usual 16 MB takes a slow disk 60 ms.
	args = append(args, "--wal-segsize=4")
	var output bytes.Buffer
	p, err := c.spawn("initdb", handle, &output, args)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = p.shutDown()
		return ctx.Err()
	case <-p.done:
	}
	if p.err != nil {
		return fmt.Errorf("initdb: %w: %s", p.err, lastLines(output.Bytes()))
	}
	return nil
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrPermission) {
		return nil // a directory that we may only pass through is not one that we made
	}
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
