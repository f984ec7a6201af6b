package client

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
)

// JoinPrefix begins every join token, so that an agent can tell one from its own while the server is away.
const JoinPrefix = "berth_join_"

// Enrolment asks for a new machine's agent token.
type Enrolment struct {
	Hash string `json:"hash" doc:"The SHA-256 of the secret that the agent has made for itself, in hexadecimal"`
}

// Enrol uses a join token to make a secret the agent token of a new machine. Repeating it is harmless.
func (c *Client) Enrol(ctx context.Context, machine, secret string) (Token, error) {
	return fetch[Token](ctx, c, http.MethodPost, machinePath(machine)+"/agent/token", Enrolment{fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))})
}

// SetLogin lets a machine's agent vouch for the people logged in to it, or stops that at once.
func (c *Client) SetLogin(ctx context.Context, machine string, login bool) (Machine, error) {
	method := http.MethodDelete
	if login {
		method = http.MethodPut
	}
	return fetch[Machine](ctx, c, method, machinePath(machine)+"/login", nil)
}
