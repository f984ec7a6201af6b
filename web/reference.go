package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"
)

// openAPI is as much of an OpenAPI document as the reference shows.
type openAPI struct {
	Info       struct{ Description string }
	Servers    []struct{ URL string }
	Paths      map[string]map[string]*operation
	Components struct{ Schemas map[string]*schema }

	Groups []operationGroup `json:"-"`
}

type operationGroup struct {
	Tag        string
	Operations []*operation
}

type operation struct {
	Method, Path string `json:"-"`

	OperationID, Summary, Description string
	Tags                              []string
	Parameters                        []struct {
		Name, In, Description string
		Required              bool
		Schema                *schema
	}
	RequestBody *payload
	Responses   map[string]payload
}

type payload struct {
	Description string
	Content     map[string]struct{ Schema *schema }
}

type schema struct {
	Ref          string         `json:"$ref"`
	Type         jsontext.Value // a name, or a list of them
	Format       string
	Description  string
	Enum         []any
	Items        *schema
	Properties   map[string]*schema
	Required     []string
	OneOf, AnyOf []*schema
}

// Name is that of the component that the schema refers to, if it does.
func (s *schema) Name() string { return strings.TrimPrefix(s.Ref, "#/components/schemas/") }

func (s *schema) Choices() []*schema { return slices.Concat(s.OneOf, s.AnyOf) }

func (s *schema) Requires(property string) bool { return slices.Contains(s.Required, property) }

func (s *schema) TypeText() string {
	return strings.NewReplacer(`"`, "", "[", "", "]", "", ",", " or ").Replace(cmp.Or(string(s.Type), "any"))
}

var methodOrder = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

func (o *operation) Tone() string {
	return [...]string{"plain", "info", "good", "warn", "warn", "bad"}[1+slices.Index(methodOrder, o.Method)]
}

func parseOpenAPI(document []byte) (*openAPI, error) {
	var api openAPI
	if err := json.Unmarshal(document, &api, json.MatchCaseInsensitiveNames(true)); err != nil {
		return nil, fmt.Errorf("read the OpenAPI document: %w", err)
	}
	base := "/"
	if len(api.Servers) > 0 {
		base = api.Servers[0].URL
	}
	byTag := map[string][]*operation{}
	for route, methods := range api.Paths {
		for method, op := range methods {
			op.Method, op.Path = strings.ToUpper(method), path.Join(base, route)
			tag := cmp.Or(append(op.Tags, "Other")...)
			byTag[tag] = append(byTag[tag], op)
		}
	}
	// The groups with most operations are the ones that most people come for.
	for _, tag := range slices.SortedFunc(maps.Keys(byTag), func(a, b string) int { return cmp.Or(len(byTag[b])-len(byTag[a]), cmp.Compare(a, b)) }) {
		slices.SortFunc(byTag[tag], func(a, b *operation) int {
			return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Index(methodOrder, a.Method)-slices.Index(methodOrder, b.Method))
		})
		api.Groups = append(api.Groups, operationGroup{tag, byTag[tag]})
	}
	return &api, nil
}

func (s *site) reference(*visit) (answer, error) {
	api, err := s.openAPI()
	return page{Template: "reference", Title: "API reference", Data: api}, err
}

func (s *site) schema(v *visit) (answer, error) {
	api, err := s.openAPI()
	if err != nil {
		return nil, err
	}
	name := v.PathValue("name")
	found := api.Components.Schemas[name]
	if found == nil {
		return nil, missing("the API has no type named %.80q", name)
	}
	return page{Template: "schema", Title: name, Data: struct {
		Name   string
		Schema *schema
	}{name, found}}, nil
}

func (s *site) downloadOpenAPI(*visit) (answer, error) {
	return file{kind: "application/json", content: s.openAPIText()}, nil
}
