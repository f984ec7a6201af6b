package main

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATimeIsReadAsProgramsPrintIt(t *testing.T) {
	for _, text := range []string{
		"2030-06-01T18:00:00Z", "2030-06-01 18:00:00z", "2030-06-01T20:00:00+0200", "2030-06-01 20:00:00.000+02", "2030-06-01 13:00 -05:00", "2030-06-01 20:00:00 +0200",
	} {
		var m moment
		require.NoError(t, m.UnmarshalText([]byte(text)))
		require.Equal(t, time.Date(2030, 6, 1, 18, 0, 0, 0, time.UTC), m.ahead(), text)
	}
}

func TestADirectiveMayBeInLowerCase(t *testing.T) {
	parsed, err := parseScript("job.sh", []byte("#berth --name x\n#berth submit --name y\nwork\n"))
	require.NoError(t, err)
	require.Equal(t, "x", parsed.flags.Name)
}

func TestACertificateMayBeSavedOnWindows(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	save := func(kind string, data []byte) string {
		file, text := filepath.Join(t.TempDir(), "pem"), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
		require.NoError(t, os.WriteFile(file, []byte("\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
		return file
	}
	flags := listenFlags{TLSCert: save("CERTIFICATE", server.Certificate().Raw), TLSKey: save("PRIVATE KEY", key)}
	certificate, _, err := flags.loadTLS(flags.TLSCert)
	require.NoError(t, err)
	require.Equal(t, server.Certificate().Raw, certificate.Certificate[0])
}
