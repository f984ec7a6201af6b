package api

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/server/ops"
)

const configTag = "Configuration"

type precondition struct {
	IfMatch string `header:"If-Match" doc:"The ETag that was read; if the configuration has changed since, the answer is 412"`
}

// version is 0 for no condition. Of a list only the highest can be the present one, and what is no
// version at all matches nothing.
func (p precondition) version() int64 {
	if p.IfMatch == "" || p.IfMatch == "*" {
		return 0
	}
	highest := int64(-1)
	for tag := range strings.SplitSeq(p.IfMatch, ",") {
		if version, err := strconv.ParseInt(strings.Trim(tag, ` W/"`), 10, 64); err == nil && version > 0 {
			highest = max(highest, version)
		}
	}
	return highest
}

type versionPath struct {
	Version int64 `path:"version"`
}

func (a *API) configRoutes() {
	const media = "application/json application/yaml"
	add(a, route{Method: http.MethodGet, Path: "/config", ID: "get-config", Tag: configTag, Cost: pageCost, Answer: client.Config{}, Media: media,
		Summary: "Get the configuration, as YAML if Accept asks for that"},
		func(c *call, _ none, _ none) (written, error) {
			return c.writeConfig(a.ops.Config(c.ctx, c.caller))
		})
	add(a, route{Method: http.MethodPut, Path: "/config", ID: "put-config", Tag: configTag, Summary: "Replace the configuration",
		MaxBody: config.MaxBytes, Document: config.Document{}, Answer: client.Config{}, Media: media},
		func(c *call, p precondition, document []byte) (written, error) {
			return c.writeConfig(a.ops.PutConfig(c.ctx, c.caller, document, p.version()))
		})
	add(a, route{Method: http.MethodPost, Path: "/config/check", ID: "check-config", Tag: configTag, Summary: "Check a document, and change nothing",
		MaxBody: config.MaxBytes, Document: config.Document{}},
		func(c *call, _ none, document []byte) (client.ConfigCheck, error) {
			return a.ops.CheckConfig(c.ctx, c.caller, document)
		})
	add(a, route{Method: http.MethodGet, Path: "/config/versions", ID: "list-config-versions", Tag: configTag, Summary: "List the configuration's versions, newest first"},
		func(c *call, page client.Page, _ none) (client.ConfigVersionList, error) {
			return a.ops.ConfigVersions(c.ctx, c.caller, page)
		})
	add(a, route{Method: http.MethodGet, Path: "/config/versions/{version}", ID: "get-config-version", Tag: configTag, Summary: "Get one version with its document", Cost: pageCost},
		func(c *call, p versionPath, _ none) (client.ConfigVersion, error) {
			return a.ops.ConfigVersion(c.ctx, c.caller, p.Version)
		})
	add(a, route{Method: http.MethodGet, Path: "/config/diff", ID: "compare-config-versions", Tag: configTag, Summary: "Compare two versions", Cost: pageCost},
		func(c *call, pair client.VersionPair, _ none) (client.ConfigDiff, error) {
			return a.ops.CompareConfig(c.ctx, c.caller, pair)
		})
	type rollback struct {
		versionPath
		precondition
	}
	add(a, route{Method: http.MethodPost, Path: "/config/versions/{version}/rollback", ID: "roll-back-config", Tag: configTag,
		Summary: "Apply an earlier version's document as a new version"},
		func(c *call, p rollback, _ none) (client.Config, error) {
			return a.ops.RollBackConfig(c.ctx, c.caller, p.Version, p.version())
		})

	entryRoutes(a, "class", "classes", func(c *config.Class) *string { return &c.Name }, a.ops.Classes, a.ops.Class, a.ops.PutClass, a.ops.DeleteClass)
	entryRoutes(a, "nodepool", "nodepools", func(p *config.Nodepool) *string { return &p.Name }, a.ops.Nodepools, a.ops.Nodepool, a.ops.PutNodepool, a.ops.DeleteNodepool)
	entryRoutes(a, "team", "teams", func(t *config.Team) *string { return &t.Name }, a.ops.Teams, a.ops.Team, a.ops.PutTeam, a.ops.DeleteTeam)
	entryRoutes(a, "user", "users", func(u *config.User) *string { return &u.Name }, a.ops.Users, a.ops.User, a.ops.PutUser, a.ops.DeleteUser)
}

func (c *call) writeConfig(answer client.Config, err error) (written, error) {
	if err != nil {
		return written{}, err
	}
	if !strings.Contains(c.r.Header.Get("Accept"), "yaml") {
		writeAnswer(c.w, http.StatusOK, &answer)
		return written{}, nil
	}
	text, err := answer.YAML()
	if err == nil {
		c.w.Header().Set("ETag", answer.ETag())
		c.w.Header().Set("Content-Type", "application/yaml")
		_, _ = c.w.Write(text)
	}
	return written{}, err
}

// entryRoutes declares the routes of one of the document's lists, whose entries are answered as V.
func entryRoutes[E config.Entry, V, L any](a *API, one, many string, nameOf func(*E) *string,
	list func(context.Context, ops.Caller) (L, error),
	get func(context.Context, ops.Caller, string) (V, error),
	put func(context.Context, ops.Caller, E, int64) (V, error),
	remove func(context.Context, ops.Caller, string, int64) error,
) {
	type change struct {
		namePath
		precondition
	}
	path := "/" + many + "/{name}"
	stated := ops.FieldNames(reflect.TypeFor[E]())
	live := slices.DeleteFunc(ops.FieldNames(reflect.TypeFor[V]()), func(name string) bool { return slices.Contains(stated, name) })

	add(a, route{Method: http.MethodGet, Path: "/" + many, ID: "list-" + many, Tag: configTag, Summary: "List the configuration's " + many, Cost: pageCost},
		func(c *call, _ none, _ none) (L, error) { return list(c.ctx, c.caller) })
	add(a, route{Method: http.MethodGet, Path: path, ID: "get-" + one, Tag: configTag, Summary: "Get a " + one}, onName(get))
	add(a, route{Method: http.MethodPut, Path: path, ID: "put-" + one, Tag: configTag, Summary: "Add or replace a " + one, MaxBody: config.MaxBytes, Document: new(E)},
		func(c *call, p change, body []byte) (view V, err error) {
			if err := ops.RequireConfigure(c.caller); err != nil {
				return view, err // before the parsing, which is dear
			}
			entry, err := config.Decode[E](withoutLive(body, live))
			if err == nil {
				err = takeName(nameOf(&entry), p.Name)
			}
			if err != nil {
				return view, err
			}
			return put(c.ctx, c.caller, entry, p.version())
		})
	add(a, route{Method: http.MethodDelete, Path: path, ID: "delete-" + one, Tag: configTag, Summary: "Remove a " + one + " from the configuration"},
		func(c *call, p change, _ none) (none, error) {
			return none{}, remove(c.ctx, c.caller, p.Name, p.version())
		})
}

// withoutLive lets an answer be edited and sent back. Only a body with all of the live figures is
// taken for one, so that a stray key such as machines is still refused.
func withoutLive(body []byte, live []string) []byte {
	var members map[string]jsontext.Value
	if len(live) == 0 || json.Unmarshal(body, &members) != nil {
		return body
	}
	for _, name := range live {
		if members[name] == nil {
			return body
		}
		delete(members, name)
	}
	stated, _ := json.Marshal(members) // it has just been read
	return stated
}
