package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

// Versioned is a configuration's version, which travels as the ETag and not in the body. Given to
// a write as ifVersion, it makes the write fail with 412 if anyone has changed the configuration
// since; 0 sets no condition.
type Versioned struct {
	Version int64 `json:"-"`
}

// ETag returns the version as an entity tag.
func (v Versioned) ETag() string { return `"` + strconv.FormatInt(v.Version, 10) + `"` }

func (v *Versioned) setETag(tag string) {
	v.Version, _ = strconv.ParseInt(strings.Trim(tag, `W/"`), 10, 64)
}

// Config is the configuration document.
type Config struct {
	config.Document
	Versioned
}

// ConfigChange is one difference between two documents.
type ConfigChange = config.Change

// Class is a class as the document states it, and its live state.
type Class struct {
	config.Class
	Inherited config.Class `json:"inherited" doc:"What its keys would be if it did not state them"`
	ClassUse
	Versioned
}

// ClassList is every class, in the document's order.
type ClassList struct {
	Classes []Class `json:"classes"`
	Versioned
}

// Nodepool is a nodepool as the document states it, and its live state.
type Nodepool struct {
	config.Nodepool
	EffectiveQuantum quantity.Size `json:"effective_quantum" doc:"That of its top-level pool"`
	NodepoolUse
	Versioned
}

// NodepoolList is every nodepool, in the document's order.
type NodepoolList struct {
	Nodepools []Nodepool `json:"nodepools"`
	Versioned
}

// Team is a team as the document states it. Shares has what it holds and has used.
type Team struct {
	config.Team
	Versioned
}

// TeamList is every team, in the document's order.
type TeamList struct {
	Teams []Team `json:"teams"`
	Versioned
}

// User is one user's exceptions to the document's settings.
type User struct {
	config.User
	Versioned
}

// UserList is every user that the document names.
type UserList struct {
	Users []User `json:"users"`
	Versioned
}

// ConfigCheck is the answer for a valid document.
type ConfigCheck struct {
	Changes []ConfigChange `json:"changes" doc:"How it differs from the present configuration"`
	Versioned
}

// ConfigVersion is a stored version of the configuration.
type ConfigVersion struct {
	Version  int64            `json:"version"`
	At       time.Time        `json:"at"`
	Author   string           `json:"author"`
	Document *config.Document `json:"document,omitzero" doc:"Absent in a list"`
}

// ConfigVersionList is a page of versions, newest first.
type ConfigVersionList struct {
	Versions   []ConfigVersion `json:"versions"`
	NextCursor string          `json:"next_cursor,omitzero" doc:"Absent at the end"`
}

// VersionPair names two versions to compare.
type VersionPair struct {
	From int64 `json:"from" query:"from" doc:"Unset: the version before to"`
	To   int64 `json:"to" query:"to" doc:"Unset: the present version"`
}

// ConfigDiff is how one version differs from another.
type ConfigDiff struct {
	VersionPair
	Changes []ConfigChange `json:"changes"`
}

// Config returns the present configuration.
func (c *Client) Config(ctx context.Context) (Config, error) {
	return fetch[Config](ctx, c, http.MethodGet, "/config", nil)
}

// PutConfig replaces the configuration with a document in YAML or JSON.
func (c *Client) PutConfig(ctx context.Context, document []byte, ifVersion int64) (Config, error) {
	return configure[Config](ctx, c, http.MethodPut, "/config", document, ifVersion)
}

// CheckConfig checks a document in YAML or JSON, and changes nothing.
func (c *Client) CheckConfig(ctx context.Context, document []byte) (ConfigCheck, error) {
	return fetch[ConfigCheck](ctx, c, http.MethodPost, "/config/check", document)
}

// ConfigVersions returns a page of versions, newest first.
func (c *Client) ConfigVersions(ctx context.Context, page Page) (ConfigVersionList, error) {
	return fetch[ConfigVersionList](ctx, c, http.MethodGet, "/config/versions"+query("limit", text(page.Limit), "cursor", page.Cursor), nil)
}

// ConfigVersion returns one version with its document.
func (c *Client) ConfigVersion(ctx context.Context, version int64) (ConfigVersion, error) {
	return fetch[ConfigVersion](ctx, c, http.MethodGet, fmt.Sprintf("/config/versions/%d", version), nil)
}

// CompareConfig returns the differences between two versions.
func (c *Client) CompareConfig(ctx context.Context, pair VersionPair) (ConfigDiff, error) {
	return fetch[ConfigDiff](ctx, c, http.MethodGet, "/config/diff"+query("from", text(pair.From), "to", text(pair.To)), nil)
}

// RollBackConfig applies an earlier version's document as a new version.
func (c *Client) RollBackConfig(ctx context.Context, version, ifVersion int64) (Config, error) {
	return configure[Config](ctx, c, http.MethodPost, fmt.Sprintf("/config/versions/%d/rollback", version), nil, ifVersion)
}

// Classes returns every class.
func (c *Client) Classes(ctx context.Context) (ClassList, error) {
	return fetch[ClassList](ctx, c, http.MethodGet, "/classes", nil)
}

// Class returns one class.
func (c *Client) Class(ctx context.Context, name string) (Class, error) {
	return fetch[Class](ctx, c, http.MethodGet, "/classes/"+url.PathEscape(name), nil)
}

// PutClass adds or replaces a class.
func (c *Client) PutClass(ctx context.Context, class config.Class, ifVersion int64) (Class, error) {
	return configure[Class](ctx, c, http.MethodPut, "/classes/"+url.PathEscape(class.Name), class, ifVersion)
}

// DeleteClass removes a class that has no live jobs.
func (c *Client) DeleteClass(ctx context.Context, name string, ifVersion int64) error {
	return c.deleteEntry(ctx, "/classes/", name, ifVersion)
}

// Nodepools returns every nodepool.
func (c *Client) Nodepools(ctx context.Context) (NodepoolList, error) {
	return fetch[NodepoolList](ctx, c, http.MethodGet, "/nodepools", nil)
}

// Nodepool returns one nodepool.
func (c *Client) Nodepool(ctx context.Context, name string) (Nodepool, error) {
	return fetch[Nodepool](ctx, c, http.MethodGet, "/nodepools/"+url.PathEscape(name), nil)
}

// PutNodepool adds or replaces a nodepool.
func (c *Client) PutNodepool(ctx context.Context, pool config.Nodepool, ifVersion int64) (Nodepool, error) {
	return configure[Nodepool](ctx, c, http.MethodPut, "/nodepools/"+url.PathEscape(pool.Name), pool, ifVersion)
}

// DeleteNodepool removes a nodepool that nothing refers to.
func (c *Client) DeleteNodepool(ctx context.Context, name string, ifVersion int64) error {
	return c.deleteEntry(ctx, "/nodepools/", name, ifVersion)
}

// Teams returns every team.
func (c *Client) Teams(ctx context.Context) (TeamList, error) {
	return fetch[TeamList](ctx, c, http.MethodGet, "/teams", nil)
}

// Team returns one team.
func (c *Client) Team(ctx context.Context, name string) (Team, error) {
	return fetch[Team](ctx, c, http.MethodGet, "/teams/"+url.PathEscape(name), nil)
}

// PutTeam adds or replaces a team.
func (c *Client) PutTeam(ctx context.Context, team config.Team, ifVersion int64) (Team, error) {
	return configure[Team](ctx, c, http.MethodPut, "/teams/"+url.PathEscape(team.Name), team, ifVersion)
}

// DeleteTeam removes a team that has no live jobs and no teams below it.
func (c *Client) DeleteTeam(ctx context.Context, name string, ifVersion int64) error {
	return c.deleteEntry(ctx, "/teams/", name, ifVersion)
}

// Users returns every user that the configuration names.
func (c *Client) Users(ctx context.Context) (UserList, error) {
	return fetch[UserList](ctx, c, http.MethodGet, "/users", nil)
}

// User returns one user's own settings.
func (c *Client) User(ctx context.Context, name string) (User, error) {
	return fetch[User](ctx, c, http.MethodGet, "/users/"+url.PathEscape(name), nil)
}

// PutUser sets a user's own allotment and limit.
func (c *Client) PutUser(ctx context.Context, user config.User, ifVersion int64) (User, error) {
	return configure[User](ctx, c, http.MethodPut, "/users/"+url.PathEscape(user.Name), user, ifVersion)
}

// DeleteUser returns a user to the document's allotment and limit.
func (c *Client) DeleteUser(ctx context.Context, name string, ifVersion int64) error {
	return c.deleteEntry(ctx, "/users/", name, ifVersion)
}

func (c *Client) deleteEntry(ctx context.Context, section, name string, ifVersion int64) error {
	return c.Call(ctx, Call{Method: http.MethodDelete, Path: Prefix + section + url.PathEscape(name), Header: ifMatch(ifVersion)}, nil)
}

func configure[T any](ctx context.Context, c *Client, method, path string, body any, ifVersion int64) (answer T, err error) {
	err = c.Call(ctx, Call{Method: method, Path: Prefix + path, Body: body, Header: ifMatch(ifVersion)}, &answer)
	return answer, err
}

func ifMatch(version int64) http.Header {
	if version == 0 {
		return nil
	}
	return http.Header{"If-Match": {Versioned{version}.ETag()}}
}
