package config

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool/quantity"
)

// keysOf holds the key of each field of the document's structs. Reading, writing, inheriting and
// comparing all go by it, so a key is declared once, in its struct tag.
var keysOf = func() map[reflect.Type][]string {
	keys := map[reflect.Type][]string{}
	for _, part := range []any{Document{}, Nodepool{}, Class{}, User{}} {
		t := reflect.TypeOf(part)
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys[t] = append(keys[t], key)
		}
	}
	return keys
}()

// stated yields the keys that a document or an entry sets, with their values, pointers followed.
func stated(part any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		v := reflect.ValueOf(part)
		for i, key := range keysOf[v.Type()] {
			if field := v.Field(i); !field.IsZero() && !yield(key, reflect.Indirect(field).Interface()) {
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
