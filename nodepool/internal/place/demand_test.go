package place

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool/model"
)

// A field that the key left out would put unlike jobs in one cohort.
func TestTheKeyHasEveryFieldOfAShape(t *testing.T) {
	for field := range reflect.TypeFor[model.Shape]().Fields() {
		var shape model.Shape
		switch v := reflect.ValueOf(&shape).Elem().FieldByIndex(field.Index); {
		case field.Name == "Policy": // which follows from the class
			continue
		case v.Kind() == reflect.String:
			v.SetString("x")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
		default:
			v.SetInt(1)
		}
		require.NotEqual(t, Key(nil, new(model.Shape), ""), Key(nil, &shape, ""), field.Name)
	}
}
