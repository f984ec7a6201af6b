package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/admintoken"
	"github.com/berth/berth/cmd/berth/internal/localtoken"
	"github.com/berth/berth/server"
)

// guessableLength is the length below which a chosen admin token draws a warning.
const guessableLength = 16

// givenAdminToken has no flag, since other accounts can read a command line.
func givenAdminToken() string { return strings.TrimSpace(os.Getenv("BERTH_ADMIN_TOKEN")) }

// localAdmin offers a server's admin token to the commands of the same account.
type localAdmin struct {
	instance *server.Server
	dir      string
	address  string
	url      string // with a pin; empty for plain HTTP
	log      zerolog.Logger

	token     admintoken.Token // zero if none is at hand
	changed   time.Time        // of dir, when it was last read
	unpublish func()
}

// establish makes or finds the token, and says which.
func (a *localAdmin) establish(ctx context.Context) error {
	if err := a.refresh(ctx); err != nil {
		return err
	}
	switch given := givenAdminToken(); {
	case given != "" && a.token.Secret != given:
		a.log.Warn().Msg("BERTH_ADMIN_TOKEN sets only the first admin token, and this database has another; 'berth token recover' makes a new one")
	case given != "" && len(given) < guessableLength:
		a.log.Warn().Msg("BERTH_ADMIN_TOKEN is short enough to guess")
	case a.token.Secret == "":
		a.log.Info().Msg("no admin token is kept here: give berth commands BERTH_TOKEN, or run 'berth token recover'")
	case a.token.File != "":
		a.log.Info().Str("file", a.token.File).Str("user", a.token.Name).Msg("admin token")
	}
	return nil
}

func (a *localAdmin) refresh(ctx context.Context) error {
	changed := admintoken.Changed(a.dir)
	token, err := admintoken.Establish(ctx, a.instance.Store, a.dir, givenAdminToken())
	if err != nil && !errors.Is(err, admintoken.ErrNone) {
		return err
	}
	a.changed = changed
	if token == a.token {
		return nil
	}
	a.withdraw()
	if a.token = token; token.Secret == "" {
		return nil
	}
	if a.unpublish, err = localtoken.Publish(localtoken.Offer{Address: a.address, URL: a.url, Token: token.Secret}); err != nil {
		a.log.Warn().Err(err).Msg("this account's berth commands will need BERTH_TOKEN")
	}
	return nil
}

// awaitAcceptance waits briefly for a leader, and for this instance to have read a token just made.
func (a *localAdmin) awaitAcceptance(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for a.instance.AwaitLeader(ctx) == nil && ctx.Err() == nil && a.instance.Leading() && a.token.Secret != "" {
		if _, err := a.instance.Ops.Identify(a.token.Secret); err == nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// follow replaces a missing or revoked token with one that 'berth token recover' has made, until ctx ends.
func (a *localAdmin) follow(ctx context.Context) {
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if a.revoked() || !admintoken.Changed(a.dir).Equal(a.changed) {
			_ = a.refresh(ctx) // the database is away; the next tick tries again
		}
	}
}

func (a *localAdmin) revoked() bool {
	_, err := a.instance.Ops.Identify(a.token.Secret)
	return a.token.Secret != "" && client.StatusOf(err) == http.StatusUnauthorized
}

func (a *localAdmin) withdraw() {
	if a.unpublish != nil {
		a.unpublish()
		a.unpublish = nil
	}
}
