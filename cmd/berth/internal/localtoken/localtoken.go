// Package localtoken hands the admin token of a running server to the commands of the same Unix account.
//
// The server keeps the token in a private file named after its address, and locks that file for as long
// as it listens there. A token is given out only while the lock is held, so whatever takes over the port
// of a stopped server never sees it.
package localtoken

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

func path(address string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", err
	}
	if ip := net.ParseIP(host); ip == nil {
		return "", fmt.Errorf("%q is not an IP address", host)
	} else if ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return filepath.Join(dir, "berth", "tokens", host+"_"+port), nil
}

// Publish offers the token of the server that has begun to listen on address (IP:port).
// The server must call withdraw before it stops listening.
func Publish(address, token string) (withdraw func(), err error) {
	name, err := path(address)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".new-")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(token)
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

// Lookup returns the token of this account's server on address (IP:port), if one listens there now.
func Lookup(address string) (token string, ok bool) {
	name, err := path(address)
	if err != nil {
		return "", false
	}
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
