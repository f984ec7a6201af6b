package main

import (
	"context"
	"io"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/render"
)

type uiCmd struct{}

func (*uiCmd) Run(ctx context.Context, g *Globals) error {
	type answer struct {
		URL       string    `json:"url"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	return callAndShow(g, func(c *client.Client) (answer, error) {
		link, err := c.SignInLink(ctx)
		return answer{c.URL() + link.Path, link.ExpiresAt}, err
	}, func(w io.Writer, a answer) {
		note("This link signs one browser in as you, until %s:", render.Time(a.ExpiresAt))
		render.Line(w, "%s", a.URL)
	})
}
