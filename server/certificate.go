package server

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"math/big"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/store"
)

// identity is how an instance proves who it is, and how it tells others to check that.
type identity struct {
	certificate *tls.Certificate // nil for plain HTTP
	leaf        *x509.Certificate
	leader      *tls.Config // checks the leader's
	urls        []string    // for agents and people, pinned if need be
}

func identityOf(ctx context.Context, db *store.Store, options Options) (id identity, err error) {
	id = identity{certificate: options.Certificate, leader: &tls.Config{RootCAs: options.Roots}, urls: slices.Clone(options.PublicURLs)}
	if len(id.urls) == 0 {
		id.urls = []string{options.AdvertiseURL}
	}
	if options.OwnCertificate {
		if id.certificate, err = ownCertificate(ctx, db, append([]string{options.AdvertiseURL}, id.urls...)); err != nil {
			return id, fmt.Errorf("making a certificate: %w", err)
		}
		id.leader = client.Pinning(client.PinOf(id.certificate.Leaf))
	}
	if id.certificate == nil {
		return id, nil
	}
	chain, err := x509.ParseCertificates(slices.Concat(id.certificate.Certificate...))
	if err != nil {
		return id, err
	}
	id.leaf = chain[0]
	// A pin would break when a certificate that every machine trusts anyway is renewed with a new key.
	if options.OwnCertificate || !trustedBySystem(chain, id.urls) {
		for i, address := range id.urls {
			if strings.HasPrefix(address, "https:") && !strings.Contains(address, "#") {
				id.urls[i] += "#" + client.PinOf(chain[0])
			}
		}
	}
	return id, nil
}

func trustedBySystem(chain []*x509.Certificate, urls []string) bool {
	rest := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		rest.AddCert(certificate)
	}
	return slices.ContainsFunc(hostsOf(urls), func(host string) bool {
		_, err := chain[0].Verify(x509.VerifyOptions{Intermediates: rest, DNSName: host})
		return err == nil
	})
}

func hostsOf(urls []string) (hosts []string) {
	for _, address := range urls {
		if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
			hosts = append(hosts, u.Hostname())
		}
	}
	return hosts
}

// ownCertificate signs one for the hosts of some URLs, with the installation's key. Nothing in it is random or
// depends on the day, so a browser that has accepted it still does after a restart.
func ownCertificate(ctx context.Context, db *store.Store, urls []string) (*tls.Certificate, error) {
	key, err := serverKey(ctx, db)
	if err != nil {
		return nil, err
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(append(hostsOf(urls), "localhost", "127.0.0.1"))))
	public, err := key.PublicKey.Bytes()
	if err != nil {
		return nil, err
	}
	serial := sha256.Sum256(fmt.Append(public, hosts))
	template := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(serial[:16]), Subject: pkix.Name{CommonName: "Berth"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), // RFC 5280's "never"
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	signed, err := x509.CreateCertificate(nil, template, template, &key.PublicKey, key) // with no randomness, as in RFC 6979
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(signed)
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}, err
}

func serverKey(ctx context.Context, db *store.Store) (*ecdsa.PrivateKey, error) {
	fresh, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	encoded, err := x509.MarshalECPrivateKey(fresh)
	if err == nil {
		encoded, err = db.ServerKey(ctx, encoded)
	}
	if err != nil {
		return nil, err
	}
	return x509.ParseECPrivateKey(encoded)
}

// Certificate returns the one that the instance serves, or nil for plain HTTP.
func (s *Server) Certificate() *x509.Certificate { return s.identity.leaf }
