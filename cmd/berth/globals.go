package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/localtoken"
)

const defaultURL = "http://127.0.0.1:7470"

// Globals are the flags of every command. A token has no flag, since other accounts can read a command line.
type Globals struct {
	URL     []string         `name:"url" env:"BERTH_URL" placeholder:"URL" help:"The server (default http://127.0.0.1:7470). Several, separated by commas, are tried in turn."`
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
	c, err := client.New(options)
	if !errors.Is(err, client.ErrNoVoucher) {
		return c, err
	} else if client.InJob() {
		return nil, fail(exitDenied, "%v", err)
	}
	return nil, fail(exitDenied, "BERTH_TOKEN is not set, this account has no server running at %s, and %v\n"+
		"Start one with 'berth serve', or set BERTH_URL and BERTH_TOKEN. An admin makes tokens with 'berth token create'.",
		strings.Join(g.servers(), ", "), err)
}

func (g *Globals) statedServers() []string { return strings.Fields(strings.Join(g.URL, " ")) }

func (g *Globals) servers() []string {
	if stated := g.statedServers(); len(stated) > 0 {
		return stated
	}
	return []string{defaultURL}
}

// clientOptions leaves the token out if the agent is to be asked.
func (g *Globals) clientOptions() (client.Options, error) {
	options := client.Options{URLs: g.statedServers(), Token: strings.TrimSpace(os.Getenv("BERTH_TOKEN"))}
	if options.Token == "" && client.InJob() { // before anything in its home, which may be an admin's
		return options, nil
	}
	if g.CACert != "" {
		if err := trustFile(x509.NewCertPool(), g.CACert); err != nil {
			return options, fmt.Errorf("--ca-cert: %w", err)
		}
		pem, _ := os.ReadFile(g.CACert)
		options.CACert = string(pem)
	}
	if options.Token != "" {
		options.URLs = g.servers()
		return options, nil
	}
	for _, server := range g.servers() {
		if token, ok := localtoken.Lookup(addressOf(server)); ok {
			options.URLs, options.Token, options.Dial = []string{server}, token, dialIssuer(addressOf(server), token)
			break
		}
	}
	return options, nil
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
func dialIssuer(address, token string) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		if current, _ := localtoken.Lookup(address); current != token {
			_ = conn.Close()
			return nil, fmt.Errorf("what listens on %s is no longer this account's server", address)
		}
		return conn, nil
	}
}
