package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/store"
	"github.com/berth/berth/store/embedded"
)

// databaseFlags say where an installation's data is.
type databaseFlags struct {
	DatabaseURL string `name:"database-url" env:"BERTH_DATABASE_URL" placeholder:"URL" help:"Use this PostgreSQL in place of the embedded one."`
	DataDir     string `env:"BERTH_DATA_DIR" placeholder:"DIR" help:"Where the embedded database and the admin token are kept (default ~/.local/share/berth/server)."`
}

func (f *databaseFlags) dataDir() (string, error) {
	if f.DataDir != "" {
		return filepath.Abs(f.DataDir)
	}
	base := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("there is no default data directory, since %w: give --data-dir", err)
		}
		base = filepath.Join(home, ".local", "share")
	}
	return filepath.Join(base, "berth", "server"), nil
}

// describe names the database for people, without its password.
func (f *databaseFlags) describe() (string, error) {
	url := strings.TrimSpace(f.DatabaseURL)
	if url == "" {
		dir, err := f.dataDir()
		return "the data directory " + dir, err
	}
	cfg, err := store.ParseURL(url)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("the database %s on %s, port %d", cfg.ConnConfig.Database, cfg.ConnConfig.Host, cfg.ConnConfig.Port), nil
}

// retireEmbedded follows a server's start on an external database. A later start that lacked the URL would
// otherwise serve what the embedded one had, and have agents kill and rerun work.
func (f *databaseFlags) retireEmbedded() error {
	dir, err := f.dataDir()
	if err != nil || strings.TrimSpace(f.DatabaseURL) == "" {
		return nil // with no data directory there is no embedded database
	}
	place, err := f.describe()
	if err != nil {
		return err
	}
	return embedded.Retire(dir, "a server with this data directory has since used "+place)
}

// opener is embedded.Start or embedded.Attach.
type opener func(context.Context, embedded.Options) (*embedded.Postgres, error)

// withDatabase calls use with the database's URL. An embedded database runs until use returns.
func (f *databaseFlags) withDatabase(ctx context.Context, open opener, options embedded.Options, use func(url string) error) (err error) {
	if url := strings.TrimSpace(f.DatabaseURL); url != "" {
		return use(url)
	}
	if options.Dir, err = f.dataDir(); err != nil {
		return err
	}
	pg, err := open(ctx, options)
	switch {
	case errors.Is(err, embedded.ErrLocked):
		return fmt.Errorf("%w: stop that one, or give another --data-dir", err)
	case errors.Is(err, embedded.ErrNoDatabase):
		return fmt.Errorf("%w: give the server's --data-dir or --database-url", err)
	case err != nil:
		return err
	}
	return errors.Join(use(pg.URL()), pg.Close())
}
