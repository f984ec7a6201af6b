package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// listenFlags say how a server is reached.
type listenFlags struct {
	Listen       string `env:"BERTH_LISTEN" default:"127.0.0.1:7470" placeholder:"HOST:PORT" help:"The address to listen on (default ${default})."`
	AdvertiseURL string `name:"advertise-url" env:"BERTH_ADVERTISE_URL" placeholder:"URL" help:"Where other instances reach this one (default: from --listen and the host's name)."`
	TLSCert      string `name:"tls-cert" env:"BERTH_TLS_CERT" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey       string `name:"tls-key" env:"BERTH_TLS_KEY" placeholder:"FILE" help:"The certificate's PEM private key."`
	InsecureHTTP bool   `name:"insecure-http" env:"BERTH_INSECURE_HTTP" help:"Allow plain HTTP beyond loopback, where tokens can be read in transit."`
}

func (f *listenFlags) listen() (net.Listener, error) {
	text := strings.TrimSpace(f.Listen)
	address, err := net.ResolveTCPAddr("tcp", text)
	if _, port, _ := net.SplitHostPort(text); err != nil || port == "" {
		return nil, fail(exitUsage, "--listen %q is not an address of this machine: write it like 127.0.0.1:7470", f.Listen)
	}
	if !address.IP.IsLoopback() && f.TLSCert == "" && !f.InsecureHTTP {
		return nil, fail(exitUsage, "--listen %s reaches beyond this machine, where tokens could be read in transit: "+
			"give --tls-cert and --tls-key, or --insecure-http if the network or a proxy protects them", text)
	}
	listener, err := net.Listen("tcp", address.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use, perhaps by another berth serve: stop that, or choose another port with --listen", text)
	}
	return listener, err
}

// loadTLS returns the certificate, if any, and what to check a leader's against: the system's roots,
// the CA file, and this instance's own chain, so that instances can share a self-signed certificate.
func (f *listenFlags) loadTLS(caFile string) (*tls.Certificate, *x509.CertPool, error) {
	if (f.TLSCert == "") != (f.TLSKey == "") {
		return nil, nil, errors.New("--tls-cert and --tls-key go together: give both")
	}
	if f.TLSCert == "" && caFile == "" {
		return nil, nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, nil, err
	}
	for flag, file := range map[string]string{"--tls-cert": f.TLSCert, "--ca-cert": caFile} {
		if file != "" {
			if err := trustFile(roots, file); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", flag, err)
			}
		}
	}
	if f.TLSCert == "" {
		return nil, roots, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, nil, fmt.Errorf("--tls-key: %w", err)
	}
	return &certificate, roots, nil
}

// trustFile adds the certificates of a PEM file to roots.
func trustFile(roots *x509.CertPool, file string) error {
	pem, err := os.ReadFile(file)
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s holds no certificate in PEM form", file)
	}
	return err
}

// advertised returns the URL that standbys forward to while this instance leads.
func (f *listenFlags) advertised(listener net.Listener) (string, error) {
	text := strings.TrimRight(strings.TrimSpace(f.AdvertiseURL), "/")
	if text == "" {
		hostname, err := os.Hostname()
		return f.ownURL(listener, hostname), err
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || !strings.EqualFold(text, u.Scheme+"://"+u.Host) {
		return "", errors.New("--advertise-url must be a scheme, host and port and no more, like https://head1.example.com:7470")
	}
	return u.String(), nil
}

// browserURL is where a person at this machine reaches the server.
func (f *listenFlags) browserURL(listener net.Listener) string {
	if f.TLSCert != "" { // the certificate is likely to name this host, and not its loopback address
		advertised, _ := f.advertised(listener) // checked at the start
		return advertised
	}
	return f.ownURL(listener, "127.0.0.1")
}

// ownURL describes the listener, with anyHost standing for an address that means every interface.
func (f *listenFlags) ownURL(listener net.Listener, anyHost string) string {
	address := listener.Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(strings.TrimSpace(f.Listen))
	if address.IP.IsUnspecified() {
		host = anyHost
	}
	scheme := "http://"
	if f.TLSCert != "" {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
