package api

import (
	"cmp"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

func init() { huma.DefaultArrayNullable = false }

func newSpec(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[quantity.List](), reflect.TypeFor[resourcesSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[quantity.Size](), reflect.TypeFor[sizeSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[quantity.Duration](), reflect.TypeFor[durationSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[nodepool.Code](), reflect.TypeFor[codeSchema]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "Berth", Version: cmp.Or(version, "unknown"),
			Description: "A cluster resource manager. A successful write has been committed together with the scheduling pass that it caused.",
		},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}},
		Security:   []map[string][]string{{"token": {}}},
	}
}

// schemaName tells the configuration's types from the answers of the same names.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if path.Base(t.PkgPath()) == "config" {
		return "Config" + name
	}
	return name
}

// These stand in for types whose JSON is not their structure.
type (
	resourcesSchema struct{}
	sizeSchema      struct{}
	durationSchema  struct{}
	codeSchema      struct{}
)

func (resourcesSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, Examples: []any{map[string]string{"memory": "28GiB", "cpu": "0.5", "gpu": "1"}},
		Description:          "memory and disk are sizes with a unit, cpu is exact to 0.001, and the rest are counts. Answers give strings.",
		AdditionalProperties: &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}}},
	}
}

func (sizeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Examples: []any{"28GiB"}}
}

func (durationSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Examples: []any{"1h30m"}}
}

func (codeSchema) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, code := range nodepool.Codes {
		schema.Enum = append(schema.Enum, string(code))
	}
	return schema
}

// declaration is what the OpenAPI document says of a route. The document is large, so it is made only when it is asked for.
type declaration struct {
	route        route
	params       parameters
	body, answer reflect.Type
}

// describe adds a route to the document.
func describe(spec *huma.OpenAPI, rt route, params parameters, body, answer reflect.Type) {
	schemas := spec.Components.Schemas
	content := func(t reflect.Type, media ...string) map[string]*huma.MediaType {
		types := map[string]*huma.MediaType{}
		for _, name := range media {
			types[name] = &huma.MediaType{Schema: schemas.Schema(t, true, rt.ID)}
		}
		return types
	}
	success := &huma.Response{Description: http.StatusText(rt.Status)}
	operation := &huma.Operation{
		Method: rt.Method, Path: client.Prefix + rt.Path, OperationID: rt.ID, Tags: []string{rt.Tag}, Summary: rt.Summary,
		Responses: map[string]*huma.Response{
			strconv.Itoa(rt.Status): success,
			"default":               {Description: "A refusal", Content: content(reflect.TypeFor[client.Problem](), "application/problem+json")},
		},
	}
	for _, p := range params {
		schema := huma.SchemaFromField(schemas, p.field, p.name)
		schema.Nullable = false
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: p.name, In: p.in, Required: p.in == "path", Description: schema.Description, Schema: schema})
	}
	if rt.Method != http.MethodGet {
		operation.Parameters = append(operation.Parameters, &huma.Param{
			Name: "Idempotency-Key", In: "header", Description: "A repeat with the same key takes effect once",
			Schema: &huma.Schema{Type: huma.TypeString, MaxLength: new(maxKeyLength)},
		})
	}
	switch {
	case rt.Method == http.MethodPatch:
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
			"application/merge-patch+json": {Schema: mergePatchOf(schemas, schemas.Schema(reflect.TypeOf(rt.Document), true, rt.ID))},
		}}
	case rt.Document != nil:
		operation.RequestBody = &huma.RequestBody{Required: true, Content: content(reflect.TypeOf(rt.Document), "application/json", "application/yaml")}
	case body == reflect.TypeFor[[]byte]():
		operation.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{"application/octet-stream": {}}}
	case body != reflect.TypeFor[none]():
		operation.RequestBody = &huma.RequestBody{Content: content(body, "application/json")}
	}
	switch answer {
	case reflect.TypeFor[none]():
	case reflect.TypeFor[written]():
		success.Content = content(cmp.Or(reflect.TypeOf(rt.Answer), reflect.TypeFor[string]()), strings.Fields(cmp.Or(rt.Media, "text/plain"))...)
	default:
		success.Content = content(answer, "application/json")
	}
	if cmp.Or(reflect.TypeOf(rt.Answer), answer).Implements(reflect.TypeFor[interface{ ETag() string }]()) {
		success.Headers = map[string]*huma.Param{"ETag": {Description: "The configuration's version, for If-Match", Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	spec.AddOperation(operation)
}

// mergePatchOf describes a JSON merge patch of a document: each member of an object may be left out, or be null to remove it.
func mergePatchOf(schemas huma.Registry, document *huma.Schema) *huma.Schema {
	whole := document
	if document.Ref != "" {
		whole = schemas.SchemaFromRef(document.Ref)
	}
	if whole.Type != huma.TypeObject {
		return document
	}
	member := func(schema *huma.Schema) *huma.Schema {
		return &huma.Schema{Description: schema.Description, OneOf: []*huma.Schema{mergePatchOf(schemas, schema), {Type: "null"}}}
	}
	patch := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}, AdditionalProperties: whole.AdditionalProperties}
	for name, property := range whole.Properties {
		patch.Properties[name] = member(property)
	}
	if values, ok := whole.AdditionalProperties.(*huma.Schema); ok {
		patch.AdditionalProperties = member(values)
	}
	return patch
}

// allowNulls makes null valid for each field that is a pointer and always present. huma does so only for scalars.
func allowNulls(schemas huma.Registry) {
	for name, schema := range schemas.Map() {
		for _, field := range reflect.VisibleFields(schemas.TypeFromRef("#/components/schemas/" + name)) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Type.Kind() != reflect.Pointer || !slices.Contains(schema.Required, key) {
				continue
			}
			if property := schema.Properties[key]; property.Ref == "" {
				property.Nullable = true
			} else {
				schema.Properties[key] = &huma.Schema{Description: property.Description, OneOf: []*huma.Schema{{Ref: property.Ref}, {Type: "null"}}}
			}
		}
	}
}

func (a *API) openAPIRoutes(version string) {
	a.openAPI = sync.OnceValue(func() []byte {
		spec := newSpec(version)
		for _, d := range a.routes {
			describe(spec, d.route, d.params, d.body, d.answer)
		}
		allowNulls(spec.Components.Schemas)
		document, err := json.Marshal(spec)
		if err != nil {
			panic(err) // it is made of declarations alone
		}
		return document
	})
	serve := func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = jsonMedia
		_, _ = w.Write(a.OpenAPI())
	}
	a.router.Get(client.Prefix+"/openapi.json", serve)
	a.router.Get("/openapi.json", serve)
}

// OpenAPI returns the OpenAPI 3.1 document, as JSON.
func (a *API) OpenAPI() []byte { return a.openAPI() }
