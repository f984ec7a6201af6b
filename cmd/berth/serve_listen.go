package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
)

// listenFlags say how a server is reached.
type listenFlags struct {
	Listen       string   `env:"BERTH_LISTEN" default:"127.0.0.1:7470" placeholder:"HOST:PORT" help:"The address to listen on (default ${default})."`
	AdvertiseURL string   `name:"advertise-url" env:"BERTH_ADVERTISE_URL" placeholder:"URL" help:"Where other instances reach this one (default: from --listen and the host's name)."`
	PublicURL    []string `name:"public-url" env:"BERTH_PUBLIC_URL" placeholder:"URL" help:"Where agents and people are told to go: every instance, or a proxy (default: --advertise-url)."`
	TLSCert      string   `name:"tls-cert" env:"BERTH_TLS_CERT" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain (default beyond loopback: one of its own making)."`
	TLSKey       string   `name:"tls-key" env:"BERTH_TLS_KEY" placeholder:"FILE" help:"The certificate's PEM private key."`
	InsecureHTTP bool     `name:"insecure-http" env:"BERTH_INSECURE_HTTP" help:"Serve plain HTTP beyond loopback, where tokens can be read in transit."`
}

func (f *listenFlags) listen() (net.Listener, error) {
	text := strings.TrimSpace(f.Listen)
	address, err := net.ResolveTCPAddr("tcp", text)
	if _, port, _ := net.SplitHostPort(text); err != nil || port == "" {
		return nil, fail(exitUsage, "--listen %q is not an address of this machine: write it like 127.0.0.1:7470", f.Listen)
	}
	listener, err := net.Listen("tcp", address.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use, perhaps by another berth serve: stop that, or choose another port with --listen", text)
	}
	return listener, err
}

// makesCertificate reports whether tokens would otherwise leave the machine in clear.
func (f *listenFlags) makesCertificate(listener net.Listener) bool {
	return !listener.Addr().(*net.TCPAddr).IP.IsLoopback() && f.TLSCert == "" && !f.InsecureHTTP
}

func (f *listenFlags) encrypts(listener net.Listener) bool {
	return f.TLSCert != "" || f.makesCertificate(listener)
}

// announceCertificate leaves a copy for programs that know nothing of pins, and logs what a browser will show.
func announceCertificate(log zerolog.Logger, certificate *x509.Certificate, dir string) {
	line := log.Info().Str("pin", client.PinOf(certificate)).Hex("sha256", new(sha256.Sum256(certificate.Raw))[:])
	if file := filepath.Join(dir, "certificate.pem"); dir != "" {
		text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
		line.Str("file", file).Err(cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(file, text, 0o644)))
	}
	line.Msg("using a certificate of its own")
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
			if _, err := trustFile(roots, file); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", flag, err)
			}
		}
	}
	if f.TLSCert == "" {
		return nil, roots, nil
	}
	chain, err := readPEM(f.TLSCert)
	if err != nil {
		return nil, nil, fmt.Errorf("--tls-cert: %w", err)
	}
	key, err := readPEM(f.TLSKey)
	if err != nil {
		return nil, nil, fmt.Errorf("--tls-key: %w", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, nil, fmt.Errorf("--tls-key: %w", err)
	}
	return &certificate, roots, nil
}

// readPEM leaves out byte order marks, each of which would hide the block after it, as in a chain joined from several files.
func readPEM(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	return bytes.ReplaceAll(text, []byte("\uFEFF"), nil), err
}

// trustFile adds the certificates of a PEM file to roots, and returns its text.
func trustFile(roots *x509.CertPool, file string) ([]byte, error) {
	text, err := readPEM(file)
	if err == nil && !roots.AppendCertsFromPEM(text) {
		err = fmt.Errorf("%s holds no certificate in PEM form", file)
	}
	return text, err
}

func (f *listenFlags) public() ([]string, error) {
	urls := splitServers(f.PublicURL)
	if _, err := client.New(client.Options{URLs: orDefault(urls), Token: "unused"}); err != nil {
		return nil, fmt.Errorf("--public-url: %w", err)
	}
	return urls, nil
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
	if u.Scheme == "http" && f.makesCertificate(listener) {
		return "", errors.New("--advertise-url must begin with https://, since the server encrypts beyond loopback unless it is told --insecure-http")
	}
	return u.String(), nil
}

// browserURL is where a person at this machine reaches the server.
func (f *listenFlags) browserURL(listener net.Listener) string {
	if f.encrypts(listener) { // the certificate is likely to name this host, and not its loopback address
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
	if f.encrypts(listener) {
		scheme = "https://"
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
