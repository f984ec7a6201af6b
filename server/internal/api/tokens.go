package api

import (
	"net/http"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

func (a *API) tokenRoutes() {
	const tag = "Tokens"
	type tokenPath struct {
		ID string `path:"id"`
	}
	add(a, route{Method: http.MethodPost, Path: "/tokens", ID: "create-token", Tag: tag, Summary: "Make a token, which is shown once", Status: http.StatusCreated},
		func(c *call, _ none, request client.TokenRequest) (client.Token, error) {
			return a.ops.CreateToken(c.ctx, c.caller, request)
		})
	add(a, route{Method: http.MethodGet, Path: "/tokens", ID: "list-tokens", Tag: tag, Summary: "List tokens, without their secrets"},
		func(c *call, _ none, _ none) (client.TokenList, error) {
			tokens, err := a.ops.Tokens(c.ctx, c.caller)
			return client.TokenList{Tokens: tokens}, err
		})
	add(a, route{Method: http.MethodDelete, Path: "/tokens/{id}", ID: "delete-token", Tag: tag, Summary: "Revoke a token, with its streams and sessions", Urgent: true},
		func(c *call, p tokenPath, _ none) (none, error) {
			return none{}, a.ops.DeleteToken(c.ctx, c.caller, p.ID)
		})
	add(a, route{Method: http.MethodPost, Path: "/tokens/reinstate", ID: "reinstate-tokens", Tag: tag, Summary: "Make tokens that a restore has suspended work again"},
		func(c *call, _ none, tokens client.Reinstatement) (none, error) {
			return none{}, a.ops.ReinstateTokens(c.ctx, c.caller, tokens.IDs)
		})
	add(a, route{Method: http.MethodGet, Path: "/whoami", ID: "whoami", Tag: tag, Summary: "Get who this token stands for"},
		func(c *call, _ none, _ none) (client.Identity, error) {
			return ops.WhoAmI(c.caller), nil
		})
	add(a, route{Method: http.MethodPost, Path: "/signin-links", ID: "create-signin-link", Tag: tag, Summary: "Make a one-time link to the dashboard", Status: http.StatusCreated},
		func(c *call, _ none, _ none) (client.SignInLink, error) { return a.ops.SignInLink(c.ctx, c.caller) })
}
