package client

import "time"

// RetryingFor returns a client like c, but with another Options.RetryFor.
func (c *Client) RetryingFor(d time.Duration) *Client {
	other := &Client{urls: c.urls, authorization: c.authorization, http: c.http, retryFor: d, attemptTimeout: c.attemptTimeout}
	other.current.Store(c.current.Load())
	other.reached.Store(c.reached.Load())
	return other
}
