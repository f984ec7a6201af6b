package config

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/berth/berth/nodepool/quantity"
)

// layout holds a struct's keys, from its json tags, with embedded structs flattened. Reading, writing
// and comparing all go by it, so a key is declared once.
type layout struct {
	keys    []string
	indexes [][]int // of each key's field
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if cached, ok := layouts.Load(t); ok {
		return cached.(*layout)
	}
	l := &layout{}
	for _, field := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "-" && field.IsExported() && (key != "" || !field.Anonymous) {
			l.keys, l.indexes = append(l.keys, cmp.Or(key, strings.ToLower(field.Name))), append(l.indexes, field.Index)
		}
	}
	layouts.Store(t, l)
	return l
}

// stated yields the keys that a document or an entry sets, with their values, pointers followed.
func stated(part any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		v := reflect.ValueOf(part)
		l := layoutOf(v.Type())
		for i, key := range l.keys {
			if field := v.FieldByIndex(l.indexes[i]); !field.IsZero() && !yield(key, reflect.Indirect(field).Interface()) {
				return
			}
		}
	}
}

// Values returns the text of each key that the entry sets: "2h", "ann, bob", "memory=8GiB, gpu=1".
func Values[E Entry](entry E) map[string]string {
	values := map[string]string{}
	for key, value := range stated(entry) {
		values[key] = valueText(value)
	}
	return values
}

func valueText(value any) string {
	var items []string
	switch value := value.(type) {
	case []string:
		items = value
	case quantity.List:
		for _, a := range value {
			items = append(items, a.Name+"="+quantity.Format(a.Name, a.Value))
		}
	case map[string]string:
		for _, label := range slices.Sorted(maps.Keys(value)) {
			items = append(items, label+"="+value[label])
		}
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(items, ", ")
}

// over returns the class with its unset keys taken from base, but for those that are never inherited.
func (c Class) over(base Class) Class {
	base.Name, base.Extends, base.Abstract, base.Default = "", "", false, false
	to, from := reflect.ValueOf(&c).Elem(), reflect.ValueOf(&base).Elem()
	for i := range to.NumField() {
		if to.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
	return c
}
