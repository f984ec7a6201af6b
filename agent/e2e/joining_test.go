package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/agent"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server"
)

func ownCertificate(options *server.Options) { options.OwnCertificate = true }

// joinToken makes one, and has the rig use the URL that comes with it.
func (r *rig) joinToken() client.Token {
	token, err := r.admin.CreateToken(r.Context(), client.TokenRequest{Role: client.RoleJoin})
	require.NoError(r, err)
	r.url = token.URLs[0]
	return token
}

// newcomer is a machine that has only a join token.
func (r *rig) newcomer(name string, join client.Token) *machine {
	m := r.newMachine("unused")
	m.name, m.token, m.flags = name, join.Secret, []string{"--memory=1GiB"}
	return m
}

func TestOneTokenBringsMachinesIn(t *testing.T) {
	r := newRig(t, ownCertificate)
	join := r.joinToken()
	a := r.newcomer("a", join).join()
	r.newcomer("b", join).join()
	twin := r.newcomer("a", join).launch()
	require.NotZero(t, twin.wait())
	require.Contains(t, twin.log.String(), "cannot take its name")

	require.NoError(t, r.admin.DeleteToken(t.Context(), join.ID))
	a.end(syscall.SIGTERM)
	a.join().end(syscall.SIGTERM)
	a.token, r.url = "", ""
	a.join().end(syscall.SIGTERM)

	// A machine that was retired comes back with a new secret, and the revoked one stays dead.
	old, err := agent.Enrolled(a.dataDir)
	require.NoError(t, err)
	me, err := r.server.Client(old.Token).WhoAmI(t.Context())
	require.NoError(t, err)
	require.NoError(t, errors.Join(r.admin.DeleteToken(t.Context(), me.TokenID), r.admin.DeleteMachine(t.Context(), "a")))
	a.token = r.joinToken().Secret
	a.join()
	_, err = r.server.Client(old.Token).WhoAmI(t.Context())
	require.ErrorContains(t, err, "revoked")
}

func TestPersonOnALoginMachineNeedsNoToken(t *testing.T) {
	r := newRig(t, ownCertificate)
	r.user = ordinaryAccount(r)
	r.newcomer("head", r.joinToken()).join()
	plainURL, _, _ := strings.Cut(r.url, "#")
	person := func(account *syscall.Credential, args ...string) *program {
		p := newProgram(t, []string{r.agents}, args...)
		p.Dir, p.SysProcAttr = r.dir, &syscall.SysProcAttr{Credential: account}
		p.start().wait()
		return p
	}
	var account *syscall.Credential
	if isRoot() {
		account = credentialOf(t, r.user)
	}
	require.Contains(t, person(account, "whoami").log.String(), "head is not a login machine")
	_, err := r.admin.SetLogin(t.Context(), "head", true)
	require.NoError(t, err)
	require.Equal(t, r.user+" (user)\n", person(account, "run", "--memory=64MiB", "--", "env", "GORACE=atexit_sleep_ms=0", binary, "whoami").out.String())
	require.Contains(t, person(account, "ui").out.String(), plainURL+"/signin?code=")
	require.Equal(t, r.user+" (user)\n", person(account, "whoami", "--url", plainURL).out.String())
	elsewhere := newProgram(t, nil, "whoami", "--url", plainURL)
	elsewhere.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	elsewhere.start().wait()
	require.Contains(t, elsewhere.log.String(), client.ErrNoVoucher.Error(), "with another BERTH_RUNTIME_DIR it finds no agent")
	if isRoot() {
		require.Contains(t, person(nil, "whoami").log.String(), "neither root nor")
		require.Contains(t, person(credentialOf(t, "nobody"), "whoami").log.String(), "neither root nor")
	}
}

func TestLoginKeepsAddressCertificateAndToken(t *testing.T) {
	r := newRig(t, ownCertificate)
	r.joinToken()
	config := t.TempDir()
	berth := func(input string, args ...string) string {
		p := newProgram(t, []string{"XDG_CONFIG_HOME=" + config}, args...)
		p.Stdin = strings.NewReader(input)
		p.start().wait()
		return p.out.String() + p.log.String()
	}
	require.Contains(t, berth(r.token, "login", r.server.URL), "berth login '"+r.url+"'")
	require.Contains(t, berth("wrong\n", "login", r.url), "not known")
	require.NoFileExists(t, config+"/berth/login")
	require.Contains(t, berth("\uFEFF"+r.token+" \r\n", "login", r.url), "logged in")
	info, err := os.Stat(config + "/berth/login")
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
	require.Equal(t, r.user+" (user)\n", berth("", "whoami"))
	require.Equal(t, r.user+" (user)\n", berth("", "whoami", "--url", r.server.URL))
	require.Contains(t, berth("", "whoami", "--url", "http://127.0.0.1:1"), "BERTH_TOKEN is not set", "the token is for its own server only")
	require.Empty(t, berth("", "logout"))
	require.NoFileExists(t, config+"/berth/login")
}

func TestHealthCheckLiftsOnlyItsOwnDrain(t *testing.T) {
	r := newRig(t)
	check := filepath.Join(r.dir, "check")
	require.NoError(t, os.WriteFile(check, []byte("#!/bin/sh\n. "+check+".body\n"), 0o755))
	becomes := func(body string) {
		require.NoError(t, os.WriteFile(check+".new", []byte(body), 0o644))
		require.NoError(t, os.Rename(check+".new", check+".body"))
	}
	awaitDrains := func(want string) {
		r.eventually("the drains to be "+want, func() bool {
			var reasons string
			for _, drain := range r.machine("a").Drains {
				reasons += drain.Reason + ";"
			}
			return reasons == want
		})
	}
	becomes(`echo checking; printf 'disk %sis full\r\n\n' "$BERTH_TOKEN" >&2; exit 1`)
	r.agent("a", "--health-check", check, "--health-every=20ms", "--health-timeout=3s")
	require.Equal(t, "disk is full", r.machine("a").Drain.Reason, "it joins drained")
	id := r.submit(client.Request{}, "true")
	require.Equal(t, nodepool.Deferred, r.job(id).State)
	becomes("true")
	r.succeeds(id)

	_, err := r.admin.Drain(t.Context(), "a", client.DrainRequest{Reason: "new fans"})
	require.NoError(t, err)
	becomes("exit 3")
	awaitDrains("new fans;its health check failed: exit status 3;")
	becomes("sleep 100")
	awaitDrains("new fans;its health check did not end within 3s;")
	becomes("true")
	awaitDrains("new fans;")
}
