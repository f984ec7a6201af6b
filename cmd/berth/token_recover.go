package main

import (
	"context"
	"errors"
	"os"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/admintoken"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/store"
	"github.com/berth/berth/store/embedded"
)

type tokenRecoverCmd struct {
	databaseFlags
}

func (cmd *tokenRecoverCmd) Run(ctx context.Context, g *Globals) error {
	dir, err := cmd.dataDir()
	if err != nil {
		return err
	}
	return cmd.withDatabase(ctx, embedded.Attach, embedded.Options{}, func(url string) error {
		db, err := store.Open(ctx, url)
		if err != nil {
			return err
		}
		defer db.Close()
		if tokens, err := db.Tokens(ctx); err != nil {
			return err
		} else if len(tokens) == 0 {
			return errors.New("no server has used that database yet: 'berth serve' makes its first token")
		}
		token, err := admintoken.Create(ctx, db, dir, "berth token recover")
		if err != nil {
			return err
		}
		if g.JSON {
			return render.JSON(os.Stdout, client.Token{ID: token.TokenID, Name: token.Name, Role: token.Role, Secret: token.Secret})
		}
		note("Made admin token %s for %s, kept in %s. Older tokens work until they are revoked.", token.TokenID, token.Name, token.File)
		render.Line(os.Stdout, "%s", token.Secret)
		return nil
	})
}
