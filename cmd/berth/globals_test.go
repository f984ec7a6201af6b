package main

import (
	"context"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/localtoken"
)

// closedURL names a loopback port on which nothing listens.
func closedURL(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return "http://" + listener.Addr().String()
}

// recorder counts the requests that reach it, and answers with the token as the caller's name.
type recorder struct{ requests atomic.Int64 }

func (rec *recorder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rec.requests.Add(1)
	w.Header().Set("Connection", "close")
	_, _ = io.WriteString(w, `{"name": "`+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")+`"}`)
}

func TestLocalTokenGoesOnlyToItsLiveServer(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("BERTH_TOKEN", "")
	t.Setenv("BERTH_AGENT_SOCKET", "")
	t.Setenv("BERTH_RUNTIME_DIR", t.TempDir())
	var atOwn, atOther recorder
	own, other := httptest.NewServer(&atOwn), httptest.NewServer(&atOther)
	defer own.Close()
	defer other.Close()
	withdraw, err := localtoken.Publish(localtoken.Offer{Address: own.Listener.Addr().String(), Token: "secret"})
	require.NoError(t, err)

	_, err = (&Globals{URL: []string{other.URL}}).connect()
	require.ErrorContains(t, err, "BERTH_TOKEN is not set")

	options, err := (&Globals{URL: []string{other.URL, strings.Replace(own.URL, "127.0.0.1", "localhost", 1)}}).clientOptions()
	require.NoError(t, err)
	options.RetryFor = 200 * time.Millisecond
	c, err := client.New(options)
	require.NoError(t, err)
	me, err := c.WhoAmI(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "secret", me.Name)

	withdraw() // the port now belongs to something else
	_, err = c.WhoAmI(t.Context())
	require.ErrorContains(t, err, "no longer this account's server")
	assert.EqualValues(t, 1, atOwn.requests.Load())
	assert.Zero(t, atOther.requests.Load())
}

func TestCACertIsTrusted(t *testing.T) {
	t.Setenv("BERTH_TOKEN", "given")
	server := httptest.NewTLSServer(&recorder{})
	defer server.Close()
	whoami := func(caCert string) error {
		c, err := (&Globals{URL: []string{server.URL}, CACert: caCert}).connect()
		if err == nil {
			_, err = c.WhoAmI(context.Background())
		}
		return err
	}
	_, advice := diagnose(whoami(""))
	assert.Contains(t, advice, "--ca-cert")

	file := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(file, []byte("not a certificate"), 0o600))
	require.ErrorContains(t, whoami(file), "holds no certificate")
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	require.NoError(t, whoami(file))
}
