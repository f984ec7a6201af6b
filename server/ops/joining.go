package ops

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// JoinLine makes a join token that lasts a day. Its JoinCommand brings in any machine on which it is run.
func (s *Service) JoinLine(ctx context.Context, caller Caller) (client.Token, error) {
	return s.CreateToken(ctx, caller, client.TokenRequest{Role: client.RoleJoin})
}

// joinCommand puts the token in a variable, since other accounts can read a command's arguments.
func joinCommand(urls []string, secret string) string {
	return "BERTH_URL='" + strings.ReplaceAll(strings.Join(urls, ","), "'", `'\''`) + "' BERTH_TOKEN=" + secret + " berth agent"
}

// Enrol gives a new machine an agent token. The agent has made the secret, so a repeat after a lost answer loses nothing.
func (s *Service) Enrol(ctx context.Context, caller Caller, name string, request client.Enrolment) (client.Token, error) {
	if err := cmp.Or(require(caller, auth.Enrol, "bring machines in"), checkTokenName(name)); err != nil {
		return client.Token{}, err
	} else if refusal := nodepool.CheckMachineName(name); refusal != nil {
		return client.Token{}, refusal
	}
	hash, err := hex.DecodeString(request.Hash)
	if err != nil || len(hash) != len(store.Hash{}) {
		return client.Token{}, Invalid("hash", "must be the SHA-256 of the new token's secret, in hexadecimal")
	}
	token := auth.NewToken("", name, client.RoleAgent, caller.Name)
	token.Hash = store.Hash(hash)
	result, err := s.loop.Do(ctx, loop.Command{Apply: func(tx *loop.Tx) error {
		if old, found := tx.Tokens().ByHash(token.Hash); found && auth.CallerOf(old).IsAgentOf(name) {
			return nil
		} else if found {
			return Invalid("hash", "is another token's: make a new secret")
		}
		if err := requireNewName(tx.Cluster, tx.Tokens(), name); err != nil {
			return err
		}
		tx.AddToken(token)
		return nil
	}})
	if err != nil {
		return client.Token{}, err
	}
	token, _ = result.Tokens.ByHash(token.Hash)
	return s.viewToken(token), nil
}

// requireNewName counts a token as a machine, since its agent may not have joined yet.
func requireNewName(cluster *nodepool.Cluster, tokens loop.Tokens, name string) error {
	if _, found := cluster.Machine(name); found {
		return Refuse(http.StatusConflict, "there is a machine named %s already, and a join token cannot take its name: "+
			"use another --name, or ask an admin for the token that 'berth token create %[1]s --role agent' makes", name)
	}
	for token := range tokens.Each() {
		if auth.CallerOf(token).IsAgentOf(name) {
			return Refuse(http.StatusConflict, "an agent named %s has a token already: use another --name, or ask an admin to run 'berth token revoke %s'", name, token.ID)
		}
	}
	return nil
}

// SetLogin lets a machine's agent vouch for the people logged in to it, or stops that.
func (s *Service) SetLogin(ctx context.Context, caller Caller, name string, login bool) (client.Machine, error) {
	if err := require(caller, auth.Administer, "mark login machines"); err != nil {
		return client.Machine{}, err
	}
	result, err := s.do(ctx, caller, loop.Command{Urgent: true, Apply: func(tx *loop.Tx) error {
		machine, found := tx.Machine(name)
		if !found {
			return noMachine(name)
		}
		spec := machine.MachineSpec
		markLogin(&spec, login, tx.Now())
		return tx.PutMachines([]nodepool.MachineSpec{spec})
	}})
	if err != nil {
		return client.Machine{}, err
	}
	return findMachine(result.Cluster, caller, name)
}

// markLogin leaves a mark its time, on which sessions and streams rest.
func markLogin(spec *nodepool.MachineSpec, login bool, now nodepool.Time) {
	if spec.Login = cmp.Or(spec.Login, now); !login {
		spec.Login = 0
	}
}
