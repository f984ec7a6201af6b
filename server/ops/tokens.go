package ops

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/client/local"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

const (
	joinLife    = quantity.Duration(24 * time.Hour)
	longestLife = 36500 * joinLife
)

var errBadToken = Refuse(http.StatusUnauthorized, "this token is not known, or has been revoked: ask an admin for a new one")

// Authenticate returns who a token or a voucher stands for. It makes no database call.
func (s *Service) Authenticate(secret string) (Caller, error) { return s.used(s.Identify(secret)) }

// Identify is Authenticate, but does not count as a use of the token.
func (s *Service) Identify(secret string) (Caller, error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return Caller{}, err
	}
	if voucher, ok := local.ParseVoucher(secret); ok {
		return s.accept(snapshot, voucher)
	}
	return s.callerOf(snapshot.Tokens.ByHash(store.HashOf(secret)))
}

// callerByID takes a Caller's TokenID.
func (s *Service) callerByID(id string) (Caller, error) {
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return Caller{}, err
	}
	if v := (vouched{}); strings.HasPrefix(id, "{") && json.Unmarshal([]byte(id), &v) == nil {
		return s.callerVouched(snapshot, v)
	}
	return s.callerOf(snapshot.Tokens.ByID(id))
}

// requireUnrevoked is for a call that has waited since its token was checked.
func (s *Service) requireUnrevoked(caller Caller) error {
	_, err := s.callerByID(caller.TokenID)
	return err
}

func (s *Service) callerOf(token store.Token, found bool) (Caller, error) {
	if !found {
		return Caller{}, errBadToken
	}
	if token.Suspended {
		// Its agent is alive, and must not lose its jobs for being refused. An admin's token may be any machine's.
		switch client.Role(token.Role) {
		case client.RoleAgent:
			s.agents.Knocked(token.Name)
		case client.RoleAdmin:
			s.agents.TurnedAway()
		}
	}
	if err := s.lapse(token); err != nil {
		return Caller{}, err
	}
	return auth.CallerOf(token), nil
}

// lapse says why a token that exists does not work.
func (s *Service) lapse(token store.Token) error {
	if token.ExpiresAt != 0 && token.ExpiredBy(s.loop.Now()) {
		return unauthorized("this token expired at %s: ask an admin for a new one", token.ExpiresAt.UTC().Format(time.RFC3339))
	}
	if token.Suspended {
		return unauthorized("this token has been suspended since the database was restored from a backup: ask an admin to run 'berth token reinstate %s'", token.ID)
	}
	return nil
}

func requireTokens(caller Caller) error { return require(caller, auth.Administer, "manage tokens") }

// CreateToken makes a token. Only its hash is stored, so a repeat is answered without the secret.
func (s *Service) CreateToken(ctx context.Context, caller Caller, request client.TokenRequest) (client.Token, error) {
	secret := auth.NewSecret()
	if request.Role == client.RoleJoin {
		secret, request.Name, request.ExpiresIn = auth.NewJoinSecret(), cmp.Or(request.Name, "join"), cmp.Or(request.ExpiresIn, new(joinLife))
	}
	if err := cmp.Or(requireTokens(caller), checkTokenName(request.Name), checkChoice("role", request.Role, client.Roles)); err != nil {
		return client.Token{}, err
	}
	if request.Role == "" {
		return client.Token{}, Invalid("role", "is required: use %s", either(client.Roles))
	}
	if life := request.ExpiresIn; life != nil && (*life <= 0 || *life > longestLife) {
		return client.Token{}, Invalid("expires_in", "must be more than 0 and at most %s", longestLife)
	}
	token := auth.NewToken(secret, request.Name, request.Role, caller.Name)
	id, result, err := decide(ctx, s, caller, loop.Command{}, func(tx *loop.Tx) (string, error) {
		if request.ExpiresIn != nil {
			token.ExpiresAt = tx.Now().Add(*request.ExpiresIn)
		}
		tx.AddToken(token)
		return token.ID, nil
	})
	if err != nil {
		return client.Token{}, err
	}
	token, found := result.Tokens.ByID(id)
	if !found {
		return client.Token{}, Refuse(http.StatusConflict, "the token that this request made has been revoked since: use a new Idempotency-Key")
	}
	view := s.viewToken(token)
	if !result.Replayed {
		if view.Secret, view.URLs = secret, s.urls; view.Role == client.RoleJoin {
			view.JoinCommand = joinCommand(s.urls, secret)
		}
	}
	return view, nil
}

func checkTokenName(name string) error {
	const longest = 253
	odd := func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' || r == ',' || r == unicode.ReplacementChar }
	if name == "" || len(name) > longest || strings.ContainsFunc(name, odd) {
		return Invalid("name", "must name the user, or for an agent the machine, in 1 to %d characters with no spaces or commas", longest)
	}
	return nil
}

func (s *Service) viewToken(token store.Token) client.Token {
	return client.Token{
		ID: token.ID, Name: token.Name, Role: client.Role(token.Role), CreatedAt: token.CreatedAt.UTC(), CreatedBy: token.CreatedBy, Suspended: token.Suspended,
		ExpiresAt: optionalTime(token.ExpiresAt), Expired: token.ExpiredBy(s.loop.Now()), LastUsedAt: optionalTime(token.LastUsedAt),
	}
}

// Tokens returns every token, oldest first.
func (s *Service) Tokens(ctx context.Context, caller Caller) ([]client.Token, error) {
	if err := requireTokens(caller); err != nil {
		return nil, err
	}
	unsaved := s.uses.clone() // first, so that a use that is being saved is in one place or the other
	stored, err := s.store.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	tokens := []client.Token{}
	for _, token := range stored {
		token.LastUsedAt = max(token.LastUsedAt, unsaved[token.ID])
		tokens = append(tokens, s.viewToken(token))
	}
	return tokens, nil
}

// DeleteToken revokes a token, unless it is the last admin's.
func (s *Service) DeleteToken(ctx context.Context, caller Caller, id string) error {
	if err := requireTokens(caller); err != nil {
		return err
	}
	// Urgent, since revoking a token is how an admin stops a flood.
	_, err := s.do(ctx, caller, loop.Command{Urgent: true, Apply: func(tx *loop.Tx) error {
		token, found := tx.Tokens().ByID(id)
		if !found {
			// The text is not repeated, since it may be the secret, given in place of the id.
			return Refuse(http.StatusNotFound, "no token has that id: the list of tokens shows their ids")
		}
		otherAdmin := func(t store.Token) bool { return t.ID != id && s.lapse(t) == nil && auth.CallerOf(t).IsAdmin() }
		if auth.CallerOf(token).IsAdmin() && !slices.ContainsFunc(tx.Tokens().All(), otherAdmin) {
			return Refuse(http.StatusConflict, "this is the only admin token: make another first")
		}
		tx.DeleteToken(id)
		return nil
	}})
	return err
}

// ReinstateTokens makes tokens that a restore has suspended work again, all or none.
func (s *Service) ReinstateTokens(ctx context.Context, caller Caller, ids []string) error {
	if err := cmp.Or(requireTokens(caller), checkBatch("ids", len(ids))); err != nil {
		return err
	}
	_, err := s.do(ctx, caller, loop.Command{Weight: len(ids), Apply: func(tx *loop.Tx) error {
		for i, id := range ids {
			if _, found := tx.Tokens().ByID(id); !found {
				return Refuse(http.StatusNotFound, "ids[%d]: no token has that id: the list of tokens shows their ids", i)
			}
		}
		for _, id := range ids {
			tx.ReinstateToken(id)
		}
		return nil
	}})
	return err
}
