package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

type tokenCmd struct {
	Create    tokenCreateCmd    `cmd:"" help:"Make a token, and print it this once."`
	List      tokenListCmd      `cmd:"" help:"List the tokens."`
	Revoke    tokenRevokeCmd    `cmd:"" help:"Revoke a token."`
	Reinstate tokenReinstateCmd `cmd:"" help:"Make tokens that a restore has suspended work again."`
	Recover   tokenRecoverCmd   `cmd:"" help:"Make a new admin token, given the server's data directory or database."`
}

type tokenCreateCmd struct {
	Name      string             `arg:"" optional:"" help:"The user; for an agent, the machine. A join token needs none."`
	Role      client.Role        `enum:"user,admin,viewer,agent,join" default:"user" help:"user, admin, viewer, agent, or join to bring machines in."`
	ExpiresIn *quantity.Duration `placeholder:"DURATION" help:"How long it lasts, such as 90d. Default: a day for a join token, else for ever."`
}

func (cmd *tokenCreateCmd) Run(ctx context.Context, g *Globals) error {
	if cmd.Name == "" && cmd.Role != client.RoleJoin {
		return fail(exitUsage, "give the name of the user, or for an agent the machine")
	}
	return callAndShow(g, func(c *client.Client) (client.Token, error) {
		return c.CreateToken(ctx, client.TokenRequest{Name: cmd.Name, Role: cmd.Role, ExpiresIn: cmd.ExpiresIn})
	}, func(w io.Writer, token client.Token) {
		made := fmt.Sprintf("Made %s token %s for %s", token.Role, token.ID, token.Name)
		if token.Role == client.RoleJoin {
			made = "Made join token " + token.ID
		}
		if token.ExpiresAt != nil {
			made += ", good until " + render.Time(*token.ExpiresAt)
		}
		switch token.Role {
		case client.RoleJoin:
			if strings.Contains(token.JoinCommand, "://127.0.0.1:") {
				note("Only the server's own machine can reach it: give 'berth serve' --listen 0.0.0.0:7470, or --public-url.")
			}
			note("%s. It is not shown again. Run this as root on each machine:", made)
		case client.RoleAgent:
			note("%s. Give it as BERTH_TOKEN; it is not shown again.", made)
		default:
			note("%s. Give it as BERTH_TOKEN, or to this command; it is not shown again.", made)
			note("berth login '%s'", strings.Join(token.URLs, ","))
		}
		render.Line(w, "%s", cmp.Or(token.JoinCommand, token.Secret))
	})
}

type tokenListCmd struct{}

func (*tokenListCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (list client.TokenList, err error) {
		list.Tokens, err = c.Tokens(ctx)
		return list, err
	}, render.Tokens)
}

type tokenRevokeCmd struct {
	ID string `arg:"" help:"The token's id, as 'berth token list' shows it."`
}

func (cmd *tokenRevokeCmd) Run(ctx context.Context, g *Globals) error {
	type answer struct {
		Revoked string `json:"revoked"`
	}
	return callAndShow(g,
		func(c *client.Client) (answer, error) { return answer{cmd.ID}, c.DeleteToken(ctx, cmd.ID) },
		func(w io.Writer, a answer) { render.Line(w, "revoked token %s", a.Revoked) })
}

type tokenReinstateCmd struct {
	IDs  []string `arg:"" name:"id" optional:"" help:"The tokens, as 'berth token list' shows them."`
	Role []string `enum:"user,admin,viewer,agent,join" placeholder:"ROLE" help:"Every suspended token of these roles."`
}

func (*tokenReinstateCmd) Help() string {
	return "First revoke again any that was revoked after the backup."
}

func (cmd *tokenReinstateCmd) Run(ctx context.Context, g *Globals) error {
	if len(cmd.IDs)+len(cmd.Role) == 0 {
		return fail(exitUsage, "give the tokens' ids, or roles such as --role agent,user")
	}
	return callAndShow(g, func(c *client.Client) (client.Reinstatement, error) {
		tokens, err := c.Tokens(ctx)
		for _, token := range tokens {
			if token.Suspended && slices.Contains(cmd.Role, string(token.Role)) {
				cmd.IDs = append(cmd.IDs, token.ID)
			}
		}
		for batch := range slices.Chunk(cmd.IDs, client.MaxBatch) {
			if err == nil {
				err = c.ReinstateTokens(ctx, batch)
			}
		}
		return client.Reinstatement{IDs: cmd.IDs}, err
	}, func(w io.Writer, done client.Reinstatement) {
		render.Line(w, "reinstated %s", prose.Count(len(done.IDs), "token"))
	})
}

type whoamiCmd struct{}

func (*whoamiCmd) Run(ctx context.Context, g *Globals) error {
	return callAndShow(g, func(c *client.Client) (client.Identity, error) { return c.WhoAmI(ctx) },
		func(w io.Writer, me client.Identity) { render.Line(w, "%s (%s)", me.Name, me.Role) })
}
