package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"

	"github.com/berth/berth/cmd/berth/internal/admintoken"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/demo"
	"github.com/berth/berth/store/embedded"
)

// runDemo serves from a database of its own, so that it cannot mix with real data whatever the flags say.
func (cmd *serveCmd) runDemo(ctx context.Context, options server.Options, listener net.Listener) error {
	if cmd.DatabaseURL != "" {
		options.Log.Warn().Msg("the demo leaves the database of --database-url alone, and uses a throwaway one")
	}
	pg, dir, err := embedded.StartTemporary(ctx, embedded.Options{Dir: cmp.Or(cmd.DataDir, os.TempDir()), Log: options.Log})
	if err != nil {
		return err
	}
	options.DatabaseURL = pg.URL()
	return errors.Join(cmd.serve(ctx, options, listener, dir), pg.Close())
}

func loadDemo(ctx context.Context, instance *server.Server, admin admintoken.Token) (*demo.Demo, error) {
	if err := instance.AwaitLeader(ctx); err != nil {
		return nil, err
	}
	return demo.Load(ctx, instance.Ops, admin.Caller)
}
