package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/store/backup"
	"github.com/berth/berth/store/embedded"
)

type backupCmd struct {
	databaseFlags
	File string `arg:"" help:"The new file to write."`
}

func (cmd *backupCmd) Run(ctx context.Context) error {
	return cmd.withDatabase(ctx, embedded.Attach, embedded.Options{}, func(url string) error {
		if err := backup.Save(ctx, url, cmd.File); err != nil {
			return err
		}
		note("Saved the database to %s.", cmd.File)
		return nil
	})
}

type restoreCmd struct {
	databaseFlags
	File       string `arg:"" help:"A file that 'berth backup' wrote."`
	KeepTokens bool   `help:"Do not suspend its tokens: you know that none has been revoked since."`
	NextJob    int64  `placeholder:"ID" help:"The next job's id, if you know one that no job has had. Default: far enough ahead to be sure."`
}

func (*restoreCmd) Help() string {
	return "A backup is of the past, so jobs that may have run since wait for their owners' word, and tokens for an admin's. " +
		"To change databases, use 'berth move', which holds nothing up."
}

func (cmd *restoreCmd) Run(ctx context.Context) error {
	if _, err := os.Stat(cmd.File); err != nil { // before a data directory is made for it
		return err
	}
	return cmd.withDatabase(ctx, embedded.Start, embedded.Options{}, func(url string) error {
		if err := backup.Restore(ctx, url, cmd.File, backup.RestoreOptions{KeepTokens: cmd.KeepTokens, NextJob: cmd.NextJob}); err != nil {
			return err
		}
		note("Restored %s. Jobs that may have run since are paused until their owners resume or cancel them.", cmd.File)
		if !cmd.KeepTokens {
			note("Its tokens are suspended, agents' too: 'berth token recover' makes an admin token, and then 'berth token reinstate' brings back the others.")
		}
		return nil
	})
}

type moveCmd struct {
	databaseFlags
	To string `required:"" env:"BERTH_MOVE_TO" placeholder:"URL|DIR" help:"The new database: a PostgreSQL URL, or a new data directory."`
}

func (*moveCmd) Help() string {
	return "Stop the server first; running jobs carry on. --data-dir or --database-url is the old database, which afterwards refuses to serve."
}

func (cmd *moveCmd) Run(ctx context.Context) error {
	to := databaseFlags{DataDir: strings.TrimSpace(cmd.To)}
	if strings.Contains(cmd.To, "://") || strings.Contains(cmd.To, "=") {
		to = databaseFlags{DatabaseURL: cmd.To}
	}
	place, err := to.describe()
	if err != nil {
		return err
	}
	return cmd.withDatabase(ctx, embedded.Attach, embedded.Options{}, func(fromURL string) error {
		return to.withDatabase(ctx, embedded.Start, embedded.Options{}, func(toURL string) error {
			if err := backup.Move(ctx, fromURL, toURL, place); err != nil {
				return err
			}
			if err := carryAdminTokens(&cmd.databaseFlags, &to); err != nil {
				note("Could not copy the admin token, so run 'berth token recover' there: %v", err)
			}
			note("Moved the database to %s. Start the server with that; the old one serves no more.", place)
			return nil
		})
	})
}

// carryAdminTokens gives a new data directory the old one's secrets, which this account's agent and commands use.
func carryAdminTokens(from, to *databaseFlags) error {
	if to.DatabaseURL != "" {
		return nil
	}
	old, err := from.dataDir()
	if err != nil {
		return err
	}
	files, err := fs.Glob(os.DirFS(old), "admin-token*")
	for _, name := range files {
		secret, failure := os.ReadFile(filepath.Join(old, name))
		if _, absent := os.Lstat(filepath.Join(to.DataDir, name)); failure == nil && absent != nil {
			failure = os.WriteFile(filepath.Join(to.DataDir, name), secret, 0o600)
		}
		err = errors.Join(err, failure)
	}
	return err
}
