package web

import (
	"slices"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

type tokensPage struct {
	Form    *form
	Fields  []field
	Made    *client.Token
	Own     string
	Filters filters
	Tokens  []client.Token
	Pager   pager
}

var tokenFields = []field{
	{Name: "holder", Label: "Name", Full: true, Hint: "The user; for an agent, the machine. A join token needs none."},
	{Name: "role", Label: "Role", Full: true, Options: []option{
		{string(client.RoleUser), "user: submits and changes own jobs"},
		{string(client.RoleViewer), "viewer: only looks"},
		{string(client.RoleAgent), "agent: runs one machine"},
		{string(client.RoleJoin), "join: brings new machines in"},
		{string(client.RoleAdmin), "admin: everything"},
	}},
	{Name: "expires_in", Label: "Lasts for", Full: true, Placeholder: "For ever", Hint: "Such as 90d. Left empty, a join token lasts a day."},
}

var tokenPaths = map[string]string{"name": "holder", "role": "role", "expires_in": "expires_in"}

func (s *site) tokens(v *visit) (answer, error) {
	p := tokensPage{Form: newForm(nil), Own: v.caller.TokenID, Filters: v.filters(searchField)}
	if v.posted() {
		f := v.typed()
		request := client.TokenRequest{Name: f.text("holder"), Role: client.Role(f.Get("role"))}
		if f.text("expires_in") != "" {
			request.ExpiresIn = new(parsed(f, "expires_in", quantity.ParseDuration))
		}
		if f.Refused() {
			p.Form = f
		} else if made, err := s.ops.CreateToken(v.Context(), v.caller, request); err == nil {
			p.Made = &made
		} else if p.Form = f; f.absorb(err, func(path string) string { return tokenPaths[path] }) != nil {
			return nil, err
		}
	}
	tokens, err := s.ops.Tokens(v.Context(), v.caller)
	if err != nil {
		return nil, err
	}
	tokens = slices.DeleteFunc(tokens, func(t client.Token) bool { return !v.searched(t.Name) })
	slices.Reverse(tokens)
	p.Tokens, p.Pager = paged(v, "tokens", pageSize, tokens)
	p.Fields = p.Form.fill(tokenFields...)
	return page{Template: "tokens", Title: "Tokens", Status: p.Form.status(), Live: true, Data: p}, nil
}

func (s *site) revokeToken(v *visit) (answer, error) {
	return redirect{"/admin/tokens", "The token is revoked."}, s.ops.DeleteToken(v.Context(), v.caller, v.PathValue("id"))
}

func (s *site) reinstateToken(v *visit) (answer, error) {
	return redirect{"/admin/tokens", "The token works again."}, s.ops.ReinstateTokens(v.Context(), v.caller, []string{v.PathValue("id")})
}
