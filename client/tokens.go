package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/berth/berth/nodepool/quantity"
)

// Role is what a token may do.
type Role string

// The roles.
const (
	RoleAdmin  Role = "admin"  // everything
	RoleUser   Role = "user"   // sees the queue, and changes only their own jobs
	RoleViewer Role = "viewer" // sees the queue
	RoleAgent  Role = "agent"  // its own machine only
	RoleJoin   Role = "join"   // gets new machines their agent tokens, and nothing else
)

// Roles lists every role.
var Roles = []Role{RoleAdmin, RoleUser, RoleViewer, RoleAgent, RoleJoin}

// TokenRequest asks for a token.
type TokenRequest struct {
	Name      string             `json:"name,omitzero" doc:"The user; for an agent, the machine. A join token needs none"`
	Role      Role               `json:"role" enum:"admin,user,viewer,agent,join"`
	ExpiresIn *quantity.Duration `json:"expires_in,omitzero" doc:"Unset: a day for a join token, and otherwise never"`
}

// Token describes a token.
type Token struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Role       Role       `json:"role"`
	CreatedAt  time.Time  `json:"created_at"`
	CreatedBy  string     `json:"created_by"`
	ExpiresAt  *time.Time `json:"expires_at" doc:"Null for never"`
	Expired    bool       `json:"expired,omitzero"`
	LastUsedAt *time.Time `json:"last_used_at" doc:"Null for never. A crash of the leader can lose the last minute's uses"`
	Suspended  bool       `json:"suspended,omitzero" doc:"By a restore. It does not work until an admin reinstates it"`
	Secret     string     `json:"token,omitzero" doc:"Shown once, when it is made; absent from a repeat with the same Idempotency-Key"`

	URLs        []string `json:"urls,omitempty" doc:"With the secret: where to use it, with the certificate's pin if that is needed"`
	JoinCommand string   `json:"join_command,omitzero" doc:"With a join token's secret: the command line that brings a machine in"`
}

// TokenList is every token, oldest first.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// Identity is who a token stands for.
type Identity struct {
	Name      string `json:"name"`
	Role      Role   `json:"role"`
	TokenID   string `json:"token_id" doc:"Empty for a caller whom an agent vouches for"`
	VouchedBy string `json:"vouched_by,omitzero" doc:"The machine whose agent does"`
	OnlyJob   int64  `json:"only_job,omitzero" doc:"The one job that the caller may change"`
}

// SignInLink signs one browser in to the dashboard, once.
type SignInLink struct {
	Path      string    `json:"path" doc:"To be put after the server's URL"`
	ExpiresAt time.Time `json:"expires_at"`
}

// CreateToken makes a token, whose Secret is shown this once.
func (c *Client) CreateToken(ctx context.Context, request TokenRequest) (Token, error) {
	token, err := fetch[Token](ctx, c, http.MethodPost, "/tokens", request)
	if err != nil || token.Secret != "" {
		return token, err
	}
	// The first answer was lost, and the secret with it.
	if err := c.DeleteToken(ctx, token.ID); err != nil {
		return Token{}, err
	}
	return c.CreateToken(ctx, request)
}

// Tokens returns every token, without secrets.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	list, err := fetch[TokenList](ctx, c, http.MethodGet, "/tokens", nil)
	return list.Tokens, err
}

// DeleteToken revokes a token, and ends its event streams and dashboard sessions.
func (c *Client) DeleteToken(ctx context.Context, id string) error {
	return c.Do(ctx, http.MethodDelete, Prefix+"/tokens/"+url.PathEscape(id), nil, nil)
}

// Reinstatement names suspended tokens that are to work again.
type Reinstatement struct {
	IDs []string `json:"ids"`
}

// ReinstateTokens makes tokens that a restore has suspended work again, all or none.
func (c *Client) ReinstateTokens(ctx context.Context, ids []string) error {
	return c.Do(ctx, http.MethodPost, Prefix+"/tokens/reinstate", Reinstatement{ids}, nil)
}

// WhoAmI returns who the client's token stands for.
func (c *Client) WhoAmI(ctx context.Context) (Identity, error) {
	return fetch[Identity](ctx, c, http.MethodGet, "/whoami", nil)
}

// SignInLink makes a one-time link to the dashboard for the client's token.
func (c *Client) SignInLink(ctx context.Context) (SignInLink, error) {
	return fetch[SignInLink](ctx, c, http.MethodPost, "/signin-links", nil)
}
