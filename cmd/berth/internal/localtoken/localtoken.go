// Package localtoken hands the admin token of a running server to the commands of the same Unix account.
//
// The server keeps the token in a private file named after its address, and locks that file for as long
// as it listens there. A token is given out only while the lock is held, so whatever takes over the port
// of a stopped server never sees it.
package localtoken

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Offer is a live server's token.
type Offer struct {
	Address string // where it listens, as IP:port
	URL     string // with its pin; empty for plain HTTP
	Token   string
}

func dir() (string, error) {
	config, err := os.UserConfigDir()
	return filepath.Join(config, "berth", "tokens"), err
}

// Publish offers the token of a server that has begun to listen. It must call withdraw before it stops listening.
func Publish(offer Offer) (withdraw func(), err error) {
	host, port, err := net.SplitHostPort(offer.Address)
	if err != nil {
		return nil, err
	} else if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	dir, err := dir()
	if err != nil {
		return nil, err
	}
	name := filepath.Join(dir, host+"_"+port)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(dir, ".new-")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(strings.TrimSpace(offer.Token + "\n" + offer.URL))
	if err = errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_EX)); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(file.Name()), file.Close())
	}
	return func() {
		_ = os.Remove(name) // an unlocked file is ignored anyway
		_ = file.Close()
	}, nil
}

// Live returns the offers of this account's servers that are listening now.
func Live() (offers []Offer) {
	dir, err := dir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(dir) // a missing directory has none
	for _, entry := range entries {
		if host, port, named := strings.Cut(entry.Name(), "_"); named {
			if content, locked := readLocked(filepath.Join(dir, entry.Name())); locked {
				token, url, _ := strings.Cut(content, "\n")
				offers = append(offers, Offer{net.JoinHostPort(host, port), url, token})
			}
		}
	}
	return offers
}

func readLocked(name string) (string, bool) {
	file, err := os.Open(name)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	if !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return "", false
	}
	content, err := io.ReadAll(file)
	return string(content), err == nil
}
