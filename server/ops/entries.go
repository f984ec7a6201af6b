package ops

import (
	"context"
	"net/http"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/internal/loop"
)

// section is one of the document's lists of entries, which callers see as V.
type section[E config.Entry, V any] struct {
	kind    string
	entries func(*config.Document) *[]E
	view    func(*Service, *loop.Snapshot, E) V
}

var (
	classSection = section[config.Class, client.Class]{"class", func(d *config.Document) *[]config.Class { return &d.Classes }, viewClass}
	poolSection  = section[config.Nodepool, client.Nodepool]{"nodepool", func(d *config.Document) *[]config.Nodepool { return &d.Nodepools }, viewNodepool}
	teamSection  = section[config.Team, client.Team]{"team", func(d *config.Document) *[]config.Team { return &d.Teams }, viewTeam}
	userSection  = section[config.User, client.User]{"entry for the user", func(d *config.Document) *[]config.User { return &d.Users }, viewUser}
)

func viewClass(s *Service, snapshot *loop.Snapshot, class config.Class) client.Class {
	return client.Class{Class: class, Inherited: snapshot.Config.Inherited(class), ClassUse: s.classUse(snapshot.Cluster, class.Name), Versioned: versionOf(snapshot.Config)}
}

func viewNodepool(s *Service, snapshot *loop.Snapshot, pool config.Nodepool) client.Nodepool {
	quantum := quantity.Size(snapshot.Config.Pool(pool.Name).Quantum)
	return client.Nodepool{Nodepool: pool, EffectiveQuantum: quantum, NodepoolUse: s.nodepoolUse(snapshot.Cluster, pool.Name), Versioned: versionOf(snapshot.Config)}
}

func viewTeam(_ *Service, snapshot *loop.Snapshot, team config.Team) client.Team {
	return client.Team{Team: team, Versioned: versionOf(snapshot.Config)}
}

func viewUser(_ *Service, snapshot *loop.Snapshot, user config.User) client.User {
	return client.User{User: user, Versioned: versionOf(snapshot.Config)}
}

func (sec section[E, V]) list(s *Service, caller Caller) ([]V, client.Versioned, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, client.Versioned{}, err
	}
	views := []V{}
	for _, entry := range *sec.entries(&snapshot.Config.Document) {
		views = append(views, sec.view(s, snapshot, entry))
	}
	return views, versionOf(snapshot.Config), nil
}

func (sec section[E, V]) get(s *Service, caller Caller, name string) (view V, err error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return view, err
	}
	return sec.find(s, snapshot, name)
}

func (sec section[E, V]) find(s *Service, snapshot *loop.Snapshot, name string) (view V, err error) {
	entries := *sec.entries(&snapshot.Config.Document)
	entry, found := config.Find(entries, name)
	if !found {
		return view, sec.missing(entries, name)
	}
	return sec.view(s, snapshot, entry), nil
}

func (sec section[E, V]) missing(entries []E, name string) error {
	return Refuse(http.StatusNotFound, "there is no %s %s%s", sec.kind, prose.Quote(name), Suggest(name, config.Names(entries)))
}

func (sec section[E, V]) put(ctx context.Context, s *Service, caller Caller, name string, entry E, ifVersion int64) (view V, err error) {
	if err := RequireConfigure(caller); err != nil {
		return view, err
	}
	snapshot, err := s.configure(ctx, caller, ifVersion, func(document config.Document) (*config.Resolved, error) {
		entries := sec.entries(&document)
		*entries = config.Put(*entries, entry)
		return config.Resolve(document)
	})
	if err != nil {
		return view, err
	}
	return sec.find(s, snapshot, name)
}

func (sec section[E, V]) remove(ctx context.Context, s *Service, caller Caller, name string, ifVersion int64) error {
	if err := RequireConfigure(caller); err != nil {
		return err
	}
	_, err := s.configure(ctx, caller, ifVersion, func(document config.Document) (*config.Resolved, error) {
		entries := sec.entries(&document)
		entry, found := config.Find(*entries, name)
		if !found {
			return nil, sec.missing(*entries, name)
		} else if err := config.CheckUnused(document, entry); err != nil {
			return nil, Refuse(http.StatusConflict, "%s %v", sec.kind, err)
		}
		*entries, _ = config.Delete(*entries, name)
		resolved, err := config.Resolve(document)
		if err != nil {
			return nil, Refuse(http.StatusConflict, "the configuration still needs the %s %s; without it:\n%v", sec.kind, name, err)
		}
		return resolved, nil
	})
	return err
}

// Classes returns every class.
func (s *Service) Classes(_ context.Context, caller Caller) (client.ClassList, error) {
	classes, version, err := classSection.list(s, caller)
	return client.ClassList{Classes: classes, Versioned: version}, err
}

// Class returns one class.
func (s *Service) Class(_ context.Context, caller Caller, name string) (client.Class, error) {
	return classSection.get(s, caller, name)
}

// PutClass adds or replaces a class.
func (s *Service) PutClass(ctx context.Context, caller Caller, class config.Class, ifVersion int64) (client.Class, error) {
	return classSection.put(ctx, s, caller, class.Name, class, ifVersion)
}

// DeleteClass removes a class that has no live jobs.
func (s *Service) DeleteClass(ctx context.Context, caller Caller, name string, ifVersion int64) error {
	return classSection.remove(ctx, s, caller, name, ifVersion)
}

// Nodepools returns every nodepool.
func (s *Service) Nodepools(_ context.Context, caller Caller) (client.NodepoolList, error) {
	pools, version, err := poolSection.list(s, caller)
	return client.NodepoolList{Nodepools: pools, Versioned: version}, err
}

// Nodepool returns one nodepool.
func (s *Service) Nodepool(_ context.Context, caller Caller, name string) (client.Nodepool, error) {
	return poolSection.get(s, caller, name)
}

// PutNodepool adds or replaces a nodepool.
func (s *Service) PutNodepool(ctx context.Context, caller Caller, pool config.Nodepool, ifVersion int64) (client.Nodepool, error) {
	return poolSection.put(ctx, s, caller, pool.Name, pool, ifVersion)
}

// DeleteNodepool removes a nodepool that nothing refers to.
func (s *Service) DeleteNodepool(ctx context.Context, caller Caller, name string, ifVersion int64) error {
	return poolSection.remove(ctx, s, caller, name, ifVersion)
}

// Teams returns every team.
func (s *Service) Teams(_ context.Context, caller Caller) (client.TeamList, error) {
	teams, version, err := teamSection.list(s, caller)
	return client.TeamList{Teams: teams, Versioned: version}, err
}

// Team returns one team.
func (s *Service) Team(_ context.Context, caller Caller, name string) (client.Team, error) {
	return teamSection.get(s, caller, name)
}

// PutTeam adds or replaces a team.
func (s *Service) PutTeam(ctx context.Context, caller Caller, team config.Team, ifVersion int64) (client.Team, error) {
	return teamSection.put(ctx, s, caller, team.Name, team, ifVersion)
}

// DeleteTeam removes a team that has no live jobs and no teams below it.
func (s *Service) DeleteTeam(ctx context.Context, caller Caller, name string, ifVersion int64) error {
	return teamSection.remove(ctx, s, caller, name, ifVersion)
}

// Users returns every user that the configuration names.
func (s *Service) Users(_ context.Context, caller Caller) (client.UserList, error) {
	users, version, err := userSection.list(s, caller)
	return client.UserList{Users: users, Versioned: version}, err
}

// User returns one user's own settings.
func (s *Service) User(_ context.Context, caller Caller, name string) (client.User, error) {
	return userSection.get(s, caller, name)
}

// PutUser sets a user's own allotment and limit.
func (s *Service) PutUser(ctx context.Context, caller Caller, user config.User, ifVersion int64) (client.User, error) {
	return userSection.put(ctx, s, caller, user.Name, user, ifVersion)
}

// DeleteUser returns a user to the document's allotment and limit.
func (s *Service) DeleteUser(ctx context.Context, caller Caller, name string, ifVersion int64) error {
	return userSection.remove(ctx, s, caller, name, ifVersion)
}
