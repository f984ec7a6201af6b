package ops

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/auth"
	"github.com/berth/berth/server/internal/loop"
	"github.com/berth/berth/store"
)

// RequireConfigure refuses a caller who may not change the configuration.
func RequireConfigure(caller Caller) error {
	return require(caller, auth.Administer, "change the configuration")
}

func versionOf(c *loop.Config) client.Versioned { return client.Versioned{Version: c.Version} }

func viewConfig(c *loop.Config) client.Config {
	document := c.Document
	document.Nodepools, document.Classes, document.Users = orEmpty(document.Nodepools), orEmpty(document.Classes), orEmpty(document.Users)
	return client.Config{Document: document, Versioned: versionOf(c)}
}

// Config returns the present configuration.
func (s *Service) Config(_ context.Context, caller Caller) (client.Config, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.Config{}, err
	}
	return viewConfig(snapshot.Config), nil
}

// CheckConfig checks a document in YAML or JSON, and changes nothing.
func (s *Service) CheckConfig(_ context.Context, caller Caller, document []byte) (client.ConfigCheck, error) {
	if err := RequireConfigure(caller); err != nil {
		return client.ConfigCheck{}, err
	}
	resolved, err := config.Parse(document)
	if err != nil {
		return client.ConfigCheck{}, err
	}
	snapshot, err := s.loop.Snapshot()
	if err != nil {
		return client.ConfigCheck{}, err
	}
	if err := snapshot.Cluster.Fork().SetConfig(resolved); err != nil {
		return client.ConfigCheck{}, err
	}
	return client.ConfigCheck{Changes: config.Diff(snapshot.Config.Document, resolved.Document), Versioned: versionOf(snapshot.Config)}, nil
}

// PutConfig replaces the configuration with a document in YAML or JSON. Here and in the other writes
// of the configuration, an ifVersion that is not 0 must be the present version.
func (s *Service) PutConfig(ctx context.Context, caller Caller, document []byte, ifVersion int64) (client.Config, error) {
	if err := RequireConfigure(caller); err != nil {
		return client.Config{}, err
	}
	resolved, err := config.Parse(document)
	if err != nil {
		return client.Config{}, err
	}
	snapshot, err := s.configure(ctx, caller, ifVersion, func(config.Document) (*config.Resolved, error) { return resolved, nil })
	if err != nil {
		return client.Config{}, err
	}
	return viewConfig(snapshot.Config), nil
}

// configure stores what edit makes of the present document. The caller's permission must have been checked.
func (s *Service) configure(ctx context.Context, caller Caller, ifVersion int64, edit func(config.Document) (*config.Resolved, error)) (*loop.Snapshot, error) {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	return afresh(func() (*loop.Snapshot, error) {
		snapshot, err := s.loop.Snapshot()
		if err != nil {
			return nil, err
		}
		// The rest of the last change would otherwise be done in one step, while everyone waits.
		last, err := s.loop.Await(ctx, &loop.Commit{Snapshot: snapshot}, func(now *loop.Snapshot) bool { return !now.Cluster.Reconfiguring() })
		if err != nil {
			return nil, err
		}
		snapshot = last.Snapshot
		// A fault waits for the loop, since a repeat of a deletion has one, and must still succeed.
		resolved, fault := edit(snapshot.Config.Document)
		result, err := s.do(ctx, caller, loop.Command{Cause: "configuration", Apply: func(tx *loop.Tx) error {
			if tx.Configuration().Version != snapshot.Config.Version {
				return loop.ErrStale
			} else if err := cmp.Or(requireVersion(tx, ifVersion), fault); err != nil {
				return err
			}
			return tx.Configure(resolved, caller.Name)
		}})
		if err != nil {
			return nil, err
		}
		return result.Snapshot, nil
	})
}

func requireVersion(tx *loop.Tx, version int64) error {
	if present := tx.Configuration(); version != 0 && version != present.Version {
		return Refuse(http.StatusPreconditionFailed,
			"the configuration has changed, and is now version %d by %s: read it again, and make your change on that", present.Version, present.Author)
	}
	return nil
}

// ConfigVersions returns a page of versions, newest first.
func (s *Service) ConfigVersions(ctx context.Context, caller Caller, page client.Page) (client.ConfigVersionList, error) {
	limit, limitErr := pageSize(page, 100)
	before, cursorErr := numericCursor(page)
	if err := cmp.Or(require(caller, auth.Read, "see the configuration"), limitErr, cursorErr); err != nil {
		return client.ConfigVersionList{}, err
	}
	stored, err := s.store.ConfigVersions(ctx, before, limit+1)
	if err != nil {
		return client.ConfigVersionList{}, err
	}
	list := client.ConfigVersionList{Versions: []client.ConfigVersion{}}
	if len(stored) > limit {
		stored = stored[:limit]
		list.NextCursor = strconv.FormatInt(stored[limit-1].Version, 10)
	}
	for _, v := range stored {
		list.Versions = append(list.Versions, client.ConfigVersion{Version: v.Version, At: v.At.UTC(), Author: v.Author})
	}
	return list, nil
}

func (s *Service) storedVersion(ctx context.Context, caller Caller, version int64) (store.ConfigVersion, error) {
	if err := require(caller, auth.Read, "see the configuration"); err != nil {
		return store.ConfigVersion{}, err
	}
	stored, err := s.store.ConfigVersion(ctx, version)
	if errors.Is(err, store.ErrNotFound) {
		err = Refuse(http.StatusNotFound, "there is no configuration version %d", version)
	}
	return stored, err
}

// ConfigVersion returns one version with its document.
func (s *Service) ConfigVersion(ctx context.Context, caller Caller, version int64) (client.ConfigVersion, error) {
	stored, err := s.storedVersion(ctx, caller, version)
	if err != nil {
		return client.ConfigVersion{}, err
	}
	view := client.ConfigVersion{Version: version, At: stored.At.UTC(), Author: stored.Author, Document: new(config.Document)}
	err = json.Unmarshal(stored.Document, view.Document)
	return view, err
}

// CompareConfig returns the differences between two versions. Before the first there was an empty document.
func (s *Service) CompareConfig(ctx context.Context, caller Caller, pair client.VersionPair) (client.ConfigDiff, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.ConfigDiff{}, err
	}
	pair.To = cmp.Or(pair.To, snapshot.Config.Version)
	pair.From = cmp.Or(pair.From, pair.To-1)
	to, err := s.ConfigVersion(ctx, caller, pair.To)
	from := client.ConfigVersion{Document: new(config.Document)}
	if err == nil && pair.From != 0 {
		from, err = s.ConfigVersion(ctx, caller, pair.From)
	}
	if err != nil {
		return client.ConfigDiff{}, err
	}
	return client.ConfigDiff{VersionPair: pair, Changes: config.Diff(*from.Document, *to.Document)}, nil
}

// RollBackConfig applies an earlier version's document as a new version.
func (s *Service) RollBackConfig(ctx context.Context, caller Caller, version, ifVersion int64) (client.Config, error) {
	if err := RequireConfigure(caller); err != nil {
		return client.Config{}, err
	}
	stored, err := s.storedVersion(ctx, caller, version)
	if err != nil {
		return client.Config{}, err
	}
	return s.PutConfig(ctx, caller, stored.Document, ifVersion)
}
