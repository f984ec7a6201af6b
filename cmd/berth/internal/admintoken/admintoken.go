// Package admintoken makes an installation's first admin token, and new ones for whoever can reach
// the database. Their secrets are kept in private files in a data directory.
//
// A file is never overwritten, since one directory may serve several databases: a second token goes
// in admin-token-2, and so on. The database says which of them are still good.
package admintoken

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/store"
)

const fileName = "admin-token"

// ErrNone means that the database has admin tokens, but none whose secret is at hand.
var ErrNone = errors.New("no admin token is kept here")

// Token is an admin token with its secret.
type Token struct {
	auth.Caller
	Secret string
	File   string // empty if the secret was given
}

// Establish returns a good admin token: the given secret, or else one that is kept in dir. If the
// database has no admin yet it makes one. It never brings back a token that was revoked.
func Establish(ctx context.Context, db *store.Store, dir, given string) (Token, error) {
	admins, err := adminTokens(ctx, db)
	if err != nil {
		return Token{}, err
	}
	if len(admins) > 0 {
		return find(admins, append([]Token{{Secret: given}}, kept(dir)...))
	}
	if given == "" {
		return Create(ctx, db, dir, "berth serve")
	}
	return insert(ctx, db, Token{Secret: given}, "berth serve")
}

// Create makes a new admin token and keeps it in dir.
func Create(ctx context.Context, db *store.Store, dir, by string) (Token, error) {
	token := Token{Secret: auth.NewSecret()}
	// The file comes first: a token that nobody knows would lock everyone out.
	var err error
	if token.File, err = keep(dir, token.Secret); err != nil {
		return Token{}, fmt.Errorf("keeping the admin token: %w", err)
	}
	defer func() { _ = os.Chtimes(dir, time.Time{}, time.Now()) }() // for Changed
	return insert(ctx, db, token, by)
}

// Changed returns a time that moves when a token in dir has become good.
func Changed(dir string) time.Time {
	info, err := os.Stat(dir)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func insert(ctx context.Context, db *store.Store, token Token, by string) (Token, error) {
	if err := db.InsertToken(ctx, auth.NewToken(token.Secret, login(), client.RoleAdmin, by)); err != nil {
		return Token{}, err
	}
	// Another instance may have inserted the same secret first, under another id.
	admins, err := adminTokens(ctx, db)
	if err != nil {
		return Token{}, err
	}
	return find(admins, []Token{token})
}

func adminTokens(ctx context.Context, db *store.Store) ([]store.Token, error) {
	tokens, err := db.Tokens(ctx)
	return slices.DeleteFunc(tokens, func(t store.Token) bool { return !auth.CallerOf(t).IsAdmin() }), err
}

func find(admins []store.Token, candidates []Token) (Token, error) {
	for _, token := range candidates {
		hash := store.HashOf(token.Secret)
		if i := slices.IndexFunc(admins, func(t store.Token) bool {
			return t.Hash == hash && !t.Suspended && !t.ExpiredBy(nodepool.TimeOf(time.Now()))
		}); i >= 0 {
			token.Caller = auth.CallerOf(admins[i])
			return token, nil
		}
	}
	return Token{}, ErrNone
}

func kept(dir string) []Token {
	var tokens []Token
	entries, _ := os.ReadDir(dir) // a missing directory keeps none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), fileName) {
			continue
		}
		file := filepath.Join(dir, entry.Name())
		if content, err := os.ReadFile(file); err == nil {
			tokens = append(tokens, Token{Secret: strings.TrimSpace(string(content)), File: file})
		}
	}
	return tokens
}

func keep(dir, secret string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, fileName)
	for n := 2; ; n++ {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			path = filepath.Join(dir, fmt.Sprintf("%s-%d", fileName, n))
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.WriteString(secret + "\n")
		return path, errors.Join(err, file.Sync(), file.Close())
	}
}

// login is the Unix account's name. In a container the account may have none.
func login() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "admin"
}
