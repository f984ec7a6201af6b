package client

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const pinPrefix = "sha256-"

// PinOf names a certificate's key. Put after a server's URL and a #, it makes a client trust that key and nothing else.
func PinOf(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return pinPrefix + base64.RawURLEncoding.EncodeToString(sum[:])
}

// ErrWrongPin is why a server is refused when its certificate is not the pinned one.
var ErrWrongPin = errors.New("the server's key is not the one that its URL pins")

func splitURLs(texts []string) (urls, pins []string, err error) {
	for _, text := range texts {
		base, pin, err := splitURL(text)
		if err != nil {
			return nil, nil, err
		}
		if urls = append(urls, base); pin != "" {
			pins = append(pins, pin)
		}
	}
	return urls, pins, nil
}

// splitURL returns a server's URL in its usual form, and its pin if it has one.
func splitURL(text string) (base, pin string, err error) {
	base, pin, pinned := strings.Cut(strings.TrimSpace(text), "#")
	base = strings.TrimSuffix(strings.TrimRight(base, "/"), Prefix)
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", "", fmt.Errorf("%q is not a server's URL: write it like http://127.0.0.1:7470", base)
	}
	encoded, named := strings.CutPrefix(pin, pinPrefix)
	sum, err := base64.RawURLEncoding.DecodeString(encoded)
	if pinned && (!named || err != nil || len(sum) != sha256.Size) {
		return "", "", fmt.Errorf("what follows the # of %s is not a whole pin: copy the URL again", base)
	} else if pinned && u.Scheme != "https" {
		return "", "", fmt.Errorf("%s has a pin, so it must begin with https://", base)
	}
	return base, pin, nil
}

func newHTTPClient(options Options, pins []string) (*http.Client, error) {
	if options.HTTPClient != nil {
		if len(pins) > 0 || options.CACert != "" {
			return nil, errors.New("an HTTPClient decides by itself whom to trust, so it cannot go with a pin or CACert")
		}
		return options.HTTPClient, nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	if options.Dial != nil {
		transport.Proxy, transport.DialContext = nil, options.Dial
	}
	if len(pins) > 0 {
		transport.TLSClientConfig = Pinning(pins...)
	} else if options.CACert != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(options.CACert)) {
			return nil, errors.New("the CA file holds no certificate in PEM form")
		}
	}
	return &http.Client{
		Transport: transport,
		// Following a redirect would turn a write into a GET, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// Pinning trusts a server that has one of the pinned keys, under any name.
func Pinning(pins ...string) *tls.Config {
	return &tls.Config{
		InsecureSkipVerify: true, //nolint:gosec // the handshake has proved that the server holds the key that is checked below
		VerifyConnection: func(state tls.ConnectionState) error {
			if slices.Contains(pins, PinOf(state.PeerCertificates[0])) {
				return nil
			}
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: ErrWrongPin}
		},
	}
}
