package web

import (
	"fmt"
	"strconv"

	"github.com/berth/berth/client"
)

type versionsPage struct {
	Current  int64
	Versions []client.ConfigVersion
	Pager    pager
}

func (s *site) versions(v *visit) (answer, error) {
	list, err := s.ops.ConfigVersions(v.Context(), v.caller, client.Page{Limit: pageSize, Cursor: v.query.Get("cursor")})
	if err != nil {
		return nil, err
	}
	current, err := s.ops.Config(v.Context(), v.caller)
	p := versionsPage{current.Version, list.Versions, v.cursorPager("versions", list.NextCursor)}
	return page{Template: "versions", Title: "Versions", Live: true, Data: p}, err
}

type versionPage struct {
	client.ConfigVersion
	Current bool
	Tabs    []tab
	Changes []client.ConfigChange
	Pager   pager
}

func (s *site) version(v *visit) (answer, error) {
	number, err := v.numbered("version")
	if err != nil {
		return nil, err
	}
	current, err := s.ops.Config(v.Context(), v.caller)
	if err != nil {
		return nil, err
	}
	// A page of one version gives its author and time without decoding its document again.
	list, err := s.ops.ConfigVersions(v.Context(), v.caller, client.Page{Limit: 1, Cursor: strconv.FormatInt(min(max(number, 0), current.Version)+1, 10)})
	if err != nil {
		return nil, err
	}
	if len(list.Versions) == 0 || list.Versions[0].Version != number {
		return nil, missing("there is no configuration version %d", number)
	}
	p := versionPage{ConfigVersion: list.Versions[0], Current: number == current.Version}
	pair, view := client.VersionPair{To: number}, v.query.Get("show")
	if view == "since" {
		pair = client.VersionPair{From: number, To: current.Version}
	}
	p.Tabs = v.tabs("show", view, option{"", "What it changed"}, option{"since", "What has changed since"})
	diff, err := s.ops.CompareConfig(v.Context(), v.caller, pair)
	p.Changes, p.Pager = paged(v, "changes", pageSize, diff.Changes)
	return page{Template: "version", Title: fmt.Sprint("Version ", number), Data: p}, err
}

func (s *site) rollBack(v *visit) (answer, error) {
	number, err := v.numbered("version")
	if err != nil {
		return nil, err
	}
	old, err := s.ops.ConfigVersion(v.Context(), v.caller, number)
	if err != nil {
		return nil, err
	}
	r, err := s.openReview(v)
	if err != nil {
		return nil, err
	}
	return s.confirm(v, r, *old.Document, fmt.Sprint("Roll back to version ", number), "/admin/versions")
}
