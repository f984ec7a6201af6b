package server_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/client/local"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/servertest"
)

func refused(t *testing.T, status int, text string, err error) {
	t.Helper()
	require.ErrorContains(t, err, text)
	require.Equal(t, status, client.StatusOf(err))
}

func whoami(ctx context.Context, c *client.Client) error {
	_, err := c.WhoAmI(ctx)
	return err
}

func joinAs(t *testing.T, c *client.Client, name string, key local.Key) {
	t.Helper()
	resources := quantity.List{}.With(quantity.Memory, 1<<34).With(quantity.CPU, 4000)
	_, err := c.Join(t.Context(), name, client.Join{Instance: "i", Session: "s", Key: key.Public(), Resources: resources})
	require.NoError(t, err)
}

func TestJoinTokenTakesOnlyNewNames(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	token, err := s.Admin.CreateToken(ctx, client.TokenRequest{Role: client.RoleJoin})
	require.NoError(t, err)
	require.Equal(t, token.CreatedAt.Add(24*time.Hour), *token.ExpiresAt)
	require.Equal(t, "BERTH_URL='"+s.URL+"' BERTH_TOKEN="+token.Secret+" berth agent", token.JoinCommand)
	enrol := func(name, secret string) error {
		_, err := s.Client(token.Secret).Enrol(ctx, name, secret)
		return err
	}
	require.NoError(t, enrol("a", "a's"))
	require.NoError(t, enrol("a", "a's"), "as after a lost answer")
	refused(t, http.StatusConflict, "has a token already", enrol("a", "another's"))
	joinAs(t, s.Client("a's"), "a", local.KeyOf("a"))
	joinAs(t, s.Admin, "b", local.KeyOf("b"))
	refused(t, http.StatusConflict, "machine named b already", enrol("b", "b's"))
	require.ErrorContains(t, enrol("c", "a's"), "another token's")
	require.ErrorContains(t, enrol("c/d", "c's"), "cannot name a machine")

	require.NoError(t, s.Admin.DeleteToken(ctx, token.ID))
	refused(t, http.StatusUnauthorized, "revoked", enrol("c", "c's"))
	require.NoError(t, whoami(ctx, s.Client("a's")), "a machine's own token outlives the join token")
}

func TestExpiryAndLastUseAreKept(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	create := func(life time.Duration) (client.Token, error) {
		return s.Admin.CreateToken(ctx, client.TokenRequest{Name: "ann", Role: client.RoleUser, ExpiresIn: new(quantity.Duration(life))})
	}
	_, err := create(0)
	require.ErrorContains(t, err, "expires_in")
	brief, err := create(time.Second)
	require.NoError(t, err)
	long, err := create(time.Hour)
	require.NoError(t, err)
	unused, err := create(time.Hour)
	require.NoError(t, err)
	require.NoError(t, whoami(ctx, s.Client(long.Secret)))
	servertest.Eventually(t, "the token to expire", func() bool { return whoami(ctx, s.Client(brief.Secret)) != nil })

	listed := func() map[string]client.Token {
		tokens, err := s.Admin.Tokens(ctx)
		require.NoError(t, err)
		byID := map[string]client.Token{}
		for _, token := range tokens[1:] {
			byID[token.ID] = token
		}
		return byID
	}
	before := listed()
	require.True(t, before[brief.ID].Expired)
	require.NotNil(t, before[long.ID].LastUsedAt)
	require.Nil(t, before[unused.ID].LastUsedAt)
	s.Restart()
	require.Equal(t, before, listed())
	refused(t, http.StatusUnauthorized, "expired", whoami(ctx, s.Client(brief.Secret)))
}

func TestOnlyALoginMachineVouchesForPeople(t *testing.T) {
	t.Parallel()
	s, ctx, key := servertest.Start(t), t.Context(), local.KeyOf("the agent's")
	token, err := s.Admin.CreateToken(ctx, client.TokenRequest{Name: "head", Role: client.RoleAgent})
	require.NoError(t, err)
	agent := s.Client(token.Secret)
	joinAs(t, agent, "head", key)
	vouched := func(key local.Key, user string, life time.Duration) *client.Client {
		return s.Client(key.Sign(local.Claim{Machine: "head", User: user, Until: time.Now().Add(life).Unix()}))
	}
	mark := func(login bool) {
		_, err := s.Admin.SetLogin(ctx, "head", login)
		require.NoError(t, err)
	}
	ann := vouched(key, "ann", time.Hour)
	refused(t, http.StatusUnauthorized, "login machine", whoami(ctx, ann))
	_, err = agent.PutMachine(ctx, client.MachineSpec{Name: "head", Login: new(true)})
	refused(t, http.StatusForbidden, "only an admin", err)

	mark(true)
	joinAs(t, agent, "head", key)
	s.Restart()
	me, err := vouched(key, servertest.AdminName, time.Hour).WhoAmI(ctx)
	require.NoError(t, err)
	require.Equal(t, client.Identity{Name: servertest.AdminName, Role: client.RoleUser, VouchedBy: "head"}, me)
	refused(t, http.StatusUnauthorized, `vouch for "root"`, whoami(ctx, vouched(key, "root", time.Hour)))
	refused(t, http.StatusUnauthorized, "expired", whoami(ctx, vouched(key, "ann", -time.Minute)))
	refused(t, http.StatusUnauthorized, "not from", whoami(ctx, vouched(local.KeyOf("another"), "ann", time.Hour)))

	link, err := ann.SignInLink(ctx)
	require.NoError(t, err)
	session, err := s.Ops.SignInWithCode(ctx, strings.TrimPrefix(link.Path, "/signin?code="))
	require.NoError(t, err)
	caller, err := s.Ops.Session(ctx, session)
	require.NoError(t, err)
	stream, err := s.Ops.Events(ctx, caller, client.EventQuery{})
	require.NoError(t, err)

	mark(false)
	refused(t, http.StatusUnauthorized, "login machine", whoami(ctx, ann))
	mark(true) // which brings back nothing that rested on the old mark
	_, err = s.Ops.Session(ctx, session)
	require.ErrorContains(t, err, "login machine")
	_, err = s.Admin.Drain(ctx, "head", client.DrainRequest{})
	require.NoError(t, err)
	_, err = stream.Next(ctx)
	require.ErrorContains(t, err, "login machine")

	require.NoError(t, whoami(ctx, ann))
	require.NoError(t, s.Admin.DeleteToken(ctx, token.ID))
	refused(t, http.StatusUnauthorized, "can vouch for nobody", whoami(ctx, ann))
}

func TestALoginMarkStaysUnlessItIsStated(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	marked := func(login *bool) bool {
		resources := quantity.List{}.With(quantity.Memory, 1<<34).With(quantity.CPU, 4000)
		machine, err := s.Admin.PutMachine(ctx, client.MachineSpec{Name: "head", Resources: resources, Login: login})
		require.NoError(t, err)
		return machine.Login
	}
	require.False(t, marked(nil))
	require.True(t, marked(new(true)))
	require.True(t, marked(nil))
	require.False(t, marked(new(false)))
}

func TestJobsVoucherIsGoodOnlyFromItsMachine(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	joinAs(t, s.Admin, "a", local.KeyOf("a"))
	joinAs(t, s.Admin, "b", local.KeyOf("b"))
	_, err := s.User("ann").Submit(ctx, client.Request{Command: []string{"true"}, Machines: []string{"a"}})
	require.NoError(t, err)
	orders, err := s.Admin.Heartbeat(ctx, "a", client.Heartbeat{Instance: "i", Session: "s"})
	require.NoError(t, err)
	id := orders.Start[0].Processes[0].ID
	from := func(machine string, id client.ProcessID) *client.Client {
		return s.Client(local.KeyOf(machine).Sign(local.Claim{Machine: machine, Process: id.String(), User: "bob"}))
	}
	s.Restart()
	me, err := from("a", id).WhoAmI(ctx)
	require.NoError(t, err)
	require.Equal(t, client.Identity{Name: "ann", Role: client.RoleUser, VouchedBy: "a"}, me)
	refused(t, http.StatusUnauthorized, "ended", whoami(ctx, from("b", id)))
	id.Granted++
	refused(t, http.StatusUnauthorized, "ended", whoami(ctx, from("a", id)))
}

func TestACredentialForOneJobCannotChangeWhatRuns(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	joinAs(t, s.Admin, "a", local.KeyOf("a"))
	job, err := s.User("ann").Submit(ctx, client.Request{Name: "web", Command: []string{"serve"}, Service: &model.ServiceSpec{}})
	require.NoError(t, err)
	orders, err := s.Admin.Heartbeat(ctx, "a", client.Heartbeat{Instance: "i", Session: "s", Protocol: client.AgentProtocol})
	require.NoError(t, err)
	shared, err := s.Ops.Authenticate(local.KeyOf("a").Sign(local.Claim{Machine: "a", Process: orders.Start[0].Processes[0].ID.String(), Shared: true}))
	require.NoError(t, err)
	for _, patch := range []string{`{"command": ["other"]}`, `{"env": {"LD_PRELOAD": "other"}}`, `{"notify_to": "bob"}`} {
		_, err = s.Ops.Patch(ctx, shared, job.ID, []byte(patch))
		refused(t, http.StatusForbidden, "covers job 1 only", err)
		_, err = s.Ops.ApplyRemedy(ctx, shared, client.Steps{Job: job.ID, Patch: []byte(patch)})
		refused(t, http.StatusForbidden, "covers job 1 only", err)
	}
	job, err = s.Ops.Patch(ctx, shared, job.ID, []byte(`{"processes": 2}`))
	require.NoError(t, err)
	require.Equal(t, 2, job.Processes)
}
