package ops

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/store"
)

// How long a dashboard session and an unused sign-in link last, unless their token is revoked first.
const (
	SessionLife = 7 * 24 * time.Hour
	LinkLife    = 15 * time.Minute
)

// SignInLink makes a link that signs one browser in as the caller.
func (s *Service) SignInLink(ctx context.Context, caller Caller) (client.SignInLink, error) {
	if err := require(caller, auth.Read, "use the dashboard"); err != nil {
		return client.SignInLink{}, err
	}
	code := auth.NewSecret()
	link := client.SignInLink{Path: "/signin?code=" + code, ExpiresAt: s.loop.Now().UTC().Add(LinkLife)}
	if err := s.store.CreateSignIn(ctx, store.HashOf(code), caller.TokenID, LinkLife); err != nil {
		return client.SignInLink{}, err
	}
	return link, nil
}

// SignIn starts a dashboard session for a token, and returns the secret for its cookie.
func (s *Service) SignIn(ctx context.Context, token string) (session string, err error) {
	caller, err := s.Authenticate(token)
	if err != nil {
		return "", err
	}
	return s.startSession(ctx, caller)
}

// SignInWithCode is SignIn for the code of a link, which it uses up.
func (s *Service) SignInWithCode(ctx context.Context, code string) (session string, err error) {
	if _, err := s.loop.Snapshot(); err != nil {
		return "", err // while the link is still good
	}
	id, err := s.store.RedeemSignIn(ctx, store.HashOf(code))
	if errors.Is(err, store.ErrNotFound) {
		return "", Refuse(http.StatusUnauthorized, "this sign-in link has been used or has expired: run berth ui for a new one")
	}
	if err != nil {
		return "", err
	}
	caller, err := s.callerByID(id)
	if err != nil {
		return "", err
	}
	return s.startSession(ctx, caller)
}

func (s *Service) startSession(ctx context.Context, caller Caller) (string, error) {
	if err := require(caller, auth.Read, "use the dashboard"); err != nil {
		return "", err
	}
	session := auth.NewSecret()
	if err := s.store.CreateSession(ctx, store.HashOf(session), caller.TokenID, SessionLife); err != nil {
		return "", err
	}
	return session, nil
}

// Session returns who is signed in with a session's secret.
func (s *Service) Session(ctx context.Context, session string) (Caller, error) {
	id, err := s.store.Session(ctx, store.HashOf(session))
	if errors.Is(err, store.ErrNotFound) {
		return Caller{}, Refuse(http.StatusUnauthorized, "this session has ended: sign in again")
	}
	if err != nil {
		return Caller{}, err
	}
	return s.used(s.callerByID(id))
}

// SignOut ends a session. Repeating it is harmless.
func (s *Service) SignOut(ctx context.Context, session string) error {
	return s.store.DeleteSession(ctx, store.HashOf(session))
}
