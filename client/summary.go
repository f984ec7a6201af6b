package client

import (
	"context"
	"net/http"

	"github.com/berth/berth/nodepool/report"
)

// The summaries, as the scheduler gives them.
type (
	Deferrals          = report.Deferrals
	DeferralGroup      = report.DeferralGroup
	Fragmentation      = report.Fragmentation
	Shares             = report.Shares
	Share              = report.Share
	ClassShare         = report.ClassShare
	UncoveredGuarantee = report.UncoveredGuarantee
	NodepoolUse        = report.NodepoolUse
	Bucket             = report.Bucket
	ClassUse           = report.ClassUse
)

// Deferrals returns the waiting work, summed by class and code.
func (c *Client) Deferrals(ctx context.Context) (Deferrals, error) {
	return fetch[Deferrals](ctx, c, http.MethodGet, "/deferrals", nil)
}

// Shares returns each class's and user's demand, entitlement and use.
func (c *Client) Shares(ctx context.Context) (Shares, error) {
	return fetch[Shares](ctx, c, http.MethodGet, "/shares", nil)
}
