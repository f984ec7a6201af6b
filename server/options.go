package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"time"

	"github.com/rs/zerolog"
)

// DefaultMaxConnections leaves room for 10,000 agents and as many clients.
const DefaultMaxConnections = 20_000

// Options configures a Server. Only DatabaseURL is required, and AdvertiseURL if there are standbys.
type Options struct {
	DatabaseURL string
	// AdvertiseURL is where other instances reach this one.
	AdvertiseURL string
	// PublicURLs are where agents and people are told to go; unset means AdvertiseURL.
	PublicURLs []string
	// Certificate turns on TLS.
	Certificate *tls.Certificate
	// OwnCertificate does so with one that the instance makes, from a key that is kept in the database.
	OwnCertificate bool
	// Roots are what the leader's certificate is checked against; nil means the system's.
	Roots *x509.CertPool

	Interval         time.Duration // between periodic passes; 0 means 1s
	Retention        time.Duration // 0 keeps everything
	DownAfter        time.Duration // of an agent's silence; 0 means agents.DefaultDownAfter
	MaxLiveJobs      int           // for each user; 0 means ops.DefaultMaxLiveJobs
	MaxLiveProcesses int           // for each user; 0 means ops.DefaultMaxLiveProcesses
	MaxOutput        int64         // bytes in the database for each user; 0 means agents.DefaultOutputBudget
	StallAfter       time.Duration // see loop.Options
	MaxConnections   int           // 0 means DefaultMaxConnections

	NotifyCommand string        // see notices.Options
	NotifyTimeout time.Duration // likewise

	// Groups returns the Unix groups that a user is in; nil asks the system.
	Groups func(ctx context.Context, user string) ([]string, error)

	Version string
	Log     zerolog.Logger
}
