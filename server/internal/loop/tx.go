package loop

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/store"
)

// Tx is the state as the commands of one turn change it. Advance, Attribute, Pass and Commit are
// the loop's to call.
type Tx struct {
	*nodepool.Cluster

	writer     *writer
	endings    []store.Ending
	config     *Config
	tokens     Tokens
	ownsTokens bool // they are a copy that no snapshot shares
	update     store.Update
	memo       []byte
	cause      string
}

// Remember keeps what is needed to answer a repeat of an idempotent command. It is stored as it
// is, so it must hold no secret.
func (tx *Tx) Remember(memo []byte) { tx.memo = memo }

// Fetch reads some finished jobs and gives them to Recall. All other commands wait meanwhile, so it is
// only for jobs that could not be read beforehand.
func (tx *Tx) Fetch(ids []nodepool.JobID) error {
	if err := tx.writer.flush(); err != nil {
		return err
	}
	jobs, err := tx.writer.lease.Finished(ids)
	tx.Recall(jobs...)
	return err
}

// Configuration returns the configuration, with the changes of earlier commands.
func (tx *Tx) Configuration() *Config { return tx.config }

// Configure applies a configuration and stores it as a new version, unless it is the present one.
func (tx *Tx) Configure(resolved *config.Resolved, author string) error {
	document := resolved.Document.JSON()
	if tx.config.Version > 0 && bytes.Equal(document, tx.config.stored) {
		return nil
	}
	err := tx.SetConfig(resolved)
	if err == nil {
		tx.addVersion(author, document)
	}
	return err
}

// Apply is the cluster's, and stores a configuration that the steps have changed.
func (tx *Tx) Apply(steps *nodepool.Steps, job nodepool.JobID, by string) (nodepool.JobID, error) {
	job, err := tx.Cluster.Apply(steps, job, by)
	if err == nil && steps.Configures() {
		tx.addVersion(by, tx.Config().Document.JSON())
	}
	return job, err
}

func (tx *Tx) addVersion(author string, document []byte) {
	tx.config = &Config{Version: tx.config.Version + 1, At: tx.Now(), Author: author, Resolved: tx.Config(), stored: document}
	tx.update.Configs = append(tx.update.Configs,
		store.ConfigVersion{Version: tx.config.Version, At: tx.config.At, Author: author, Document: document})
	if tx.cause != "" {
		tx.cause = fmt.Sprintf("configuration version %d by %s", tx.config.Version, author)
	}
}

// Tokens returns the tokens, with the changes of earlier commands. Do not keep them.
func (tx *Tx) Tokens() Tokens { return tx.tokens }

// AddToken stores a token with the present time, unless one has that hash already.
func (tx *Tx) AddToken(token store.Token) {
	if _, exists := tx.tokens.ByHash(token.Hash); exists {
		return
	}
	token.CreatedAt = tx.Now()
	tx.editTokens().add(&token)
	tx.update.Tokens = append(tx.update.Tokens, token)
}

// DeleteToken reports whether there was such a token.
func (tx *Tx) DeleteToken(id string) bool {
	token, exists := tx.tokens.ByID(id)
	if !exists {
		return false
	}
	tokens := tx.editTokens()
	delete(tokens.byID, id)
	delete(tokens.byHash, token.Hash)
	tx.update.Tokens = slices.DeleteFunc(tx.update.Tokens, func(t store.Token) bool { return t.ID == id })
	tx.update.DeletedTokens = append(tx.update.DeletedTokens, id)
	return true
}

// ReinstateToken lifts a token's suspension, if it has one.
func (tx *Tx) ReinstateToken(id string) {
	if token, _ := tx.tokens.ByID(id); token.Suspended {
		token.Suspended = false
		tx.editTokens().add(&token)
		tx.update.ReinstatedTokens = append(tx.update.ReinstatedTokens, id)
	}
}

func (tx *Tx) editTokens() Tokens {
	if !tx.ownsTokens {
		tx.tokens, tx.ownsTokens = tx.tokens.clone(), true
	}
	return tx.tokens
}

// apply runs a command, and makes its receipt if it needs one.
func (tx *Tx) apply(r *request) (Result, error) {
	tx.memo = nil
	if err := r.Apply(tx); err != nil {
		return Result{}, err
	}
	if once := r.Idempotency; once != nil {
		tx.update.Receipts = append(tx.update.Receipts, store.Receipt{Key: once.key(), Body: once.Body, Memo: tx.memo})
	}
	return Result{Memo: tx.memo}, nil
}
