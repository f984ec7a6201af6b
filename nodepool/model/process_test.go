package model

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A field that Like left out would be stored as that of the process before.
func TestLikeComparesEveryFieldButAProcessOwn(t *testing.T) {
	for field := range reflect.TypeFor[Process]().Fields() {
		var p Process
		switch v := reflect.ValueOf(&p).Elem().FieldByIndex(field.Index); v.Kind() {
		case reflect.String:
			v.SetString("x")
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
		case reflect.Struct:
			v.Field(0).SetInt(1)
		default:
			v.Set(reflect.ValueOf(1).Convert(v.Type()))
		}
		assert.Equal(t, slices.Contains([]string{"Serial", "Index", "Ports"}, field.Name), p.Like(new(Process)), field.Name)
	}
}
