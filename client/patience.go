package client

import "time"

// RetryingFor returns a client like c, but with another Options.RetryFor.
func (c *Client) RetryingFor(d time.Duration) *Client {
	other := &Client{server: c.server, urls: c.urls, credential: c.credential, http: c.http, retryFor: d, attemptTimeout: c.attemptTimeout}
	other.current.Store(c.current.Load())
	other.reached.Store(c.reached.Load())
	return other
}

// Awaiting is RetryingFor where the address is known to be right, so that even a first connection is tried again.
func (c *Client) Awaiting(d time.Duration) *Client {
	other := c.RetryingFor(d)
	other.reached.Store(true)
	return other
}
