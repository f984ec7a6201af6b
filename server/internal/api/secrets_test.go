package api_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/server/ops"
)

func TestOthersCommandsStayHidden(t *testing.T) {
	s := start(t)
	s.as("node1", client.RoleAgent).send("PUT", "/machines/node1", machineSpec).want(200)
	ann := s.as("ann", client.RoleUser)
	const request = `{"command": ["hunter2"], "env": {"hunter2": "hunter2"}, "workdir": "/hunter2", "driver": {"command": ["hunter2"]}}`
	ann.submit(request)
	ann.submit(request)
	_, err := s.Loop.Do(t.Context(), loop.Command{Apply: func(tx *loop.Tx) error {
		for _, process := range tx.Job(1).List() {
			tx.Exited(1, process.Serial, nodepool.Exit{Code: 127, Cause: "could not start hunter2"})
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	ann.send("POST", "/jobs/2/cancel", "").want(200)
	s.machine("last", "1GiB")

	views := func(c caller) []answer {
		stream := c.follow("/events?after=0")
		return []answer{c.get("/jobs"), c.get("/jobs/1"), c.get("/jobs/2"), c.get("/jobs/1/history"), stream.through(`"machine":"last"`)}
	}
	for _, c := range []caller{ann, s.admin} {
		for _, view := range views(c) {
			view.mentions("hunter2")
		}
	}
	for _, c := range []caller{s.as("bob", client.RoleUser), s.as("ann", client.RoleViewer)} {
		for _, view := range views(c) {
			view.omits("hunter2")
		}
		c.get("/jobs/1").has("state", `"failed"`, "redacted", "true", "exit_code", "127")
	}
}

type logBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(line)
}

func TestSecretsAreNeitherStoredNorLogged(t *testing.T) {
	var log logBuffer
	s := start(t, func(o *server.Options) { o.Log = zerolog.New(&log).Level(zerolog.DebugLevel) })
	const request = `{"name": "ann", "role": "user"}`
	made := s.admin.send("POST", "/tokens", request, "Idempotency-Key", "k").want(201)
	s.admin.send("POST", "/tokens", request, "Idempotency-Key", "k").want(201).has("id", made.at("id"), "token", "absent")
	token := made.text("token")
	s.admin.get("/tokens").has("tokens.*.name", `["admin","ann"]`).omits(token)
	s.admin.send("DELETE", "/tokens/"+token, "").want(404).omits(token)
	_, code, _ := strings.Cut(caller{s, token}.send("POST", "/signin-links", "", "Idempotency-Key", "k").want(201).text("path"), "code=")
	session, err := s.Ops.SignIn(t.Context(), token)
	if err != nil {
		t.Fatal(err)
	}
	s.Stop()

	db, err := pgx.Connect(t.Context(), s.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close(t.Context()) }()
	var stored string
	err = db.QueryRow(t.Context(), `SELECT concat_ws(' ', (SELECT string_agg(t::text, ' ') FROM tokens t),
		(SELECT string_agg(t::text, ' ') FROM sessions t), (SELECT string_agg(t::text, ' ') FROM idempotency_keys t))`).Scan(&stored)
	if err != nil || !strings.Contains(stored, made.text("id")) {
		t.Fatalf("read %q, %v", stored, err)
	}
	for _, secret := range []string{token, code, session, s.AdminToken} {
		if kept := stored + log.text.String(); strings.Contains(kept, secret) || strings.Contains(kept, hex.EncodeToString([]byte(secret))) {
			t.Errorf("%s is in the database or the log", secret)
		}
	}
}

func TestSessionsSurviveARestartAndEndWithTheirToken(t *testing.T) {
	s := start(t)
	ann := s.as("ann", client.RoleUser)
	link := func() string {
		_, code, _ := strings.Cut(ann.send("POST", "/signin-links", "").want(201).text("path"), "code=")
		return code
	}
	refused := func(what string, err error) {
		t.Helper()
		if err == nil || ops.ProblemOf(err).Status != 401 {
			t.Errorf("%s: got %v, want 401", what, err)
		}
	}
	code, unused := link(), link()
	session, err := s.Ops.SignInWithCode(t.Context(), code)
	if err != nil {
		t.Fatal(err)
	}
	_, err = s.Ops.SignInWithCode(t.Context(), code)
	refused("a used link", err)
	_, err = s.Ops.Session(t.Context(), unused)
	refused("a link as a session", err)
	caller{s, session}.send("GET", "/whoami", "").want(401)

	s.Restart()
	if who, err := s.Ops.Session(t.Context(), session); err != nil || who.Name != "ann" {
		t.Fatalf("after a restart: %+v, %v", who, err)
	}
	s.admin.send("DELETE", "/tokens/"+ann.get("/whoami").has("name", `"ann"`, "role", `"user"`).text("token_id"), "").want(204)
	ann.send("GET", "/whoami", "").want(401)
	_, err = s.Ops.Session(t.Context(), session)
	refused("a revoked token's session", err)
	_, err = s.Ops.SignInWithCode(t.Context(), unused)
	refused("a revoked token's link", err)

	s.admin.send("DELETE", "/tokens/"+s.admin.get("/whoami").text("token_id"), "").want(409)
}
