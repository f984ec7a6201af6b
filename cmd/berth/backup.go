package main

import (
	"context"
	"os"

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
	File string `arg:"" help:"A file that 'berth backup' wrote."`
}

func (cmd *restoreCmd) Run(ctx context.Context) error {
	if _, err := os.Stat(cmd.File); err != nil { // before a data directory is made for it
		return err
	}
	return cmd.withDatabase(ctx, embedded.Start, embedded.Options{}, func(url string) error {
		if err := backup.Restore(ctx, url, cmd.File); err != nil {
			return err
		}
		note("Restored %s. Its tokens work as before; 'berth token recover' makes a new admin token.", cmd.File)
		return nil
	})
}
