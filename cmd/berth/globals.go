package main

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/localtoken"
)

const (
	defaultPort = "7470"
	defaultURL  = "http://127.0.0.1:" + defaultPort
)

// Globals are the flags of every command. A token has no flag, since other accounts can read a command line.
type Globals struct {
	URL     []string         `name:"url" env:"BERTH_URL" placeholder:"URL" help:"The server (default: that of 'berth login' or of this machine's agent, or http://127.0.0.1:7470). Several, separated by commas, are tried in turn."`
	CACert  string           `name:"ca-cert" env:"BERTH_CA_CERT" placeholder:"FILE" help:"Trust the certificates in this PEM file for TLS."`
	JSON    bool             `name:"json" help:"Print JSON, as the API gives it."`
	Version kong.VersionFlag `help:"Print the version."`
}

// connect returns a client for the server that the flags and environment name, or else that this machine's agent does.
func (g *Globals) connect() (*client.Client, error) {
	options, err := g.clientOptions()
	if err != nil {
		return nil, err
	}
	options.StillTrying = func(cause error, left time.Duration) {
		note("berth: %v; trying again for up to %s", cause, left.Round(time.Second))
	}
	c, err := client.New(options)
	if !errors.Is(err, client.ErrNoVoucher) {
		return c, err
	} else if client.InJob() {
		return nil, fail(exitDenied, "%v", err)
	}
	return nil, fail(exitDenied, "BERTH_TOKEN is not set, this account has no server running at %s, and %v\n"+
		"Start one with 'berth serve', or use 'berth login URL'. An admin makes tokens with 'berth token create'.",
		strings.Join(orDefault(options.URLs), ", "), err)
}

// clientOptions leaves the token out if the agent is to be asked.
func (g *Globals) clientOptions() (client.Options, error) {
	if client.InJob() && statedToken() == "" { // before anything in its home, which may be an admin's
		return client.Options{URLs: splitServers(g.URL)}, nil
	}
	access, err := g.statedAccess()
	if err != nil {
		return client.Options{}, err
	}
	saved, err := savedLogin()
	if err != nil && access.Token == "" {
		return client.Options{}, err
	} else if saved.URLs != nil && saved.Reaches(access.URLs) {
		access = overlay(access, saved)
	}
	if access.Token != "" {
		access.URLs = orDefault(access.URLs)
	} else if own, found := ownServer(access); found {
		return own, nil
	}
	return access.Options(), nil
}

func statedToken() string { return trimToken(os.Getenv("BERTH_TOKEN")) }

// trimToken leaves out what an editor puts around a token in a file.
func trimToken(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")) }

// statedAccess is what the flags and the environment say.
func (g *Globals) statedAccess() (client.Access, error) {
	access := client.Access{URLs: splitServers(g.URL), Token: statedToken()}
	if g.CACert == "" {
		return access, nil
	}
	pem, err := trustFile(x509.NewCertPool(), g.CACert)
	if access.CACert = string(pem); err != nil {
		return access, fmt.Errorf("--ca-cert: %w", err)
	}
	return access, nil
}

// overlay fills in from what was kept for the same installation. A kept token goes only to the URLs kept with it.
func overlay(stated, kept client.Access) client.Access {
	if stated.Token != "" && slices.ContainsFunc(stated.URLs, func(url string) bool { return strings.Contains(url, "#") }) {
		return stated
	}
	return client.Access{URLs: kept.URLs, CACert: cmp.Or(stated.CACert, kept.CACert), Token: cmp.Or(stated.Token, kept.Token)}
}

func splitServers(list []string) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(list, " "), ",", " "))
}

func orDefault(urls []string) []string {
	if len(urls) == 0 {
		return []string{defaultURL}
	}
	return urls
}

// ownServer finds a server of this account's that has one of the URLs, or with none stated, the usual port.
func ownServer(stated client.Access) (options client.Options, found bool) {
	offers := localtoken.Live()
	for _, server := range orDefault(stated.URLs) {
		for _, offer := range offers {
			usual := len(stated.URLs) == 0 && offer.URL != "" && strings.HasSuffix(offer.Address, ":"+defaultPort)
			if address := addressOf(server); address == offer.Address || offer.URL != "" && address == addressOf(offer.URL) || usual {
				return client.Options{URLs: []string{cmp.Or(offer.URL, server)}, Token: offer.Token, Dial: dialIssuer(offer)}, true
			}
		}
	}
	return options, false
}

// addressOf returns the host and port of a URL, or nothing if it is not one.
func addressOf(server string) string {
	parsed, err := url.Parse(server)
	if err != nil {
		return ""
	}
	host, port := parsed.Hostname(), parsed.Port()
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	}
	return net.JoinHostPort(host, port)
}

// dialIssuer connects only to the server that issued a local token. It checks after each new
// connection, since a long wait may outlive that server and find something else on its port.
func dialIssuer(offer localtoken.Offer) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, offer.Address)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(localtoken.Live(), offer) {
			_ = conn.Close()
			return nil, fmt.Errorf("what listens on %s is no longer this account's server", offer.Address)
		}
		return conn, nil
	}
}
