package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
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

// connect returns a client for the server that the flags and environment name.
func (g *Globals) connect() (*client.Client, error) {
	options, err := g.clientOptions()
	if err != nil {
		return nil, err
	}
	return client.New(options)
}

func (g *Globals) clientOptions() (client.Options, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	options := client.Options{
		URLs:  strings.Fields(strings.Join(g.URL, " ")),
		Token: strings.TrimSpace(os.Getenv("BERTH_TOKEN")),
		HTTPClient: &http.Client{
			Transport: transport,
			// Following a redirect would turn a write into a GET, and report success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	if len(options.URLs) == 0 {
		options.URLs = []string{defaultURL}
	}
	if g.CACert != "" {
		pem, err := os.ReadFile(g.CACert)
		if err != nil {
			return options, fmt.Errorf("--ca-cert: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return options, fmt.Errorf("--ca-cert: %s holds no certificate in PEM form", g.CACert)
		}
	}
	if options.Token != "" {
		return options, nil
	}
	if _, err := client.New(options); err != nil { // a misspelt URL is the likelier cause
		return options, err
	}
	for _, server := range options.URLs {
		if token, ok := localtoken.Lookup(addressOf(server)); ok {
			options.URLs, options.Token = []string{server}, token
			transport.Proxy, transport.DialContext = nil, dialIssuer(addressOf(server), token)
			return options, nil
		}
	}
	return options, fail(exitDenied, "BERTH_TOKEN is not set, and this account has no server running at %s\n"+
		"Start one with 'berth serve', or set BERTH_URL and BERTH_TOKEN. An admin makes tokens with 'berth token create'.",
		strings.Join(options.URLs, ", "))
}

// addressOf returns the host and port of a valid URL.
func addressOf(server string) string {
	parsed, _ := url.Parse(server)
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
