package server_test

import (
	"crypto/x509"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/servertest"
)

func TestOwnCertificateIsSharedAndKept(t *testing.T) {
	t.Parallel()
	own := func(options *server.Options) { options.OwnCertificate = true }
	leader, other := servertest.Start(t, own), servertest.Start(t, own)
	standby, first := leader.Standby(), leader.Certificate()
	token, err := leader.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "ann", Role: client.RoleUser})
	require.NoError(t, err)
	_, pin, _ := strings.Cut(token.URLs[0], "#")
	call := func(url string) error {
		c, err := client.New(client.Options{URLs: []string{url}, Token: token.Secret})
		require.NoError(t, err)
		return whoami(t.Context(), c)
	}
	require.NoError(t, call(token.URLs[0]))
	require.NoError(t, call(standby.URL+"#"+pin))
	require.ErrorIs(t, call(other.URL+"#"+pin), client.ErrWrongPin)
	require.ErrorAs(t, call(leader.URL), new(x509.UnknownAuthorityError))

	leader.Restart()
	require.Equal(t, first.Raw, leader.Certificate().Raw)
	require.NoError(t, call(token.URLs[0]))

	for _, url := range []string{leader.URL + "#" + pin[:20], leader.URL + "#", "http://head#" + pin} {
		_, err := client.New(client.Options{URLs: []string{url}, Token: token.Secret})
		require.ErrorContains(t, err, "pin")
	}
}
