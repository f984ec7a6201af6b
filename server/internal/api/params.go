package api

import (
	"cmp"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/berth/berth/server/ops"
)

// parameter is a field that is filled from the path, the query or a header.
type parameter struct {
	in, name string
	field    reflect.StructField
}

type parameters []parameter

func parametersOf(t reflect.Type) (all parameters) {
	for _, field := range reflect.VisibleFields(t) {
		for _, in := range []string{"path", "query", "header"} {
			if name := field.Tag.Get(in); name != "" {
				all = append(all, parameter{in, name, field})
			}
		}
	}
	return all
}

// read fills a struct. A parameter with an empty value is unset.
func (all parameters) read(r *http.Request, into reflect.Value) error {
	query, err := all.checkedQuery(r.URL.RawQuery)
	if err != nil {
		return err
	}
	for _, p := range all {
		var text string
		switch p.in {
		case "path":
			text, _ = url.PathUnescape(chi.URLParam(r, p.name)) // the server has parsed the URL already
		case "query":
			text = query.Get(p.name)
		case "header":
			text = strings.Join(r.Header.Values(p.name), ",")
		}
		if text == "" {
			continue
		}
		if want := p.set(into.FieldByIndex(p.field.Index), text); want != "" {
			if p.in == "path" {
				return ops.Refuse(http.StatusNotFound, "nothing has the %s %.80q: it must be %s", p.name, text, want)
			}
			return ops.Invalid(p.name, "must be %s, not %.80q", want, text)
		}
	}
	return nil
}

func (all parameters) checkedQuery(raw string) (url.Values, error) {
	if raw == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, ops.Refuse(http.StatusBadRequest, "the query cannot be read: %.200v", err)
	}
	var known []string
	for _, p := range all {
		if p.in == "query" {
			known = append(known, p.name)
		}
	}
	for name, values := range query {
		if !slices.Contains(known, name) {
			return nil, ops.Invalid(strings.Trim(strconv.Quote(name[:min(len(name), 80)]), `"`),
				"there is no such query parameter%s", cmp.Or(ops.Suggest(name, known), ": this route takes none"))
		}
		if len(values) > 1 {
			return nil, ops.Invalid(name, "is given twice: keep one")
		}
	}
	return query, nil
}

// set parses text into a field, or says what it should have been.
func (p parameter) set(field reflect.Value, text string) (want string) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		value, err := strconv.ParseBool(text)
		if err != nil {
			return "true or false"
		}
		field.SetBool(value)
	case reflect.Struct:
		// The + of a zone that was not escaped arrives as a space.
		value, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
		if err != nil {
			value, err = time.Parse(time.DateOnly, text)
		}
		if err != nil {
			return "a time such as 2030-01-31T18:00:00Z, or a date such as 2030-01-31"
		}
		field.Set(reflect.ValueOf(value))
	default:
		least, _ := strconv.ParseInt(p.field.Tag.Get("minimum"), 10, 64)
		value, err := strconv.ParseInt(text, 10, field.Type().Bits())
		if err != nil || value < least {
			return "a whole number from " + strconv.FormatInt(least, 10)
		}
		field.SetInt(value)
	}
	return ""
}
