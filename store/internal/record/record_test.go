package record

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/store/internal/meter"
)

// filled returns a T in which every exported field has a value of its own, so that a field added
// to the scheduler's types and not to a format fails a test.
func filled[T any]() *T {
	n := 0
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		n++
		switch value := v.Addr().Interface().(type) {
		case *nodepool.Indices:
			value.Add(nil, 0, 2)
			value.Add(nil, int32(n+4), int32(n+4))
		case *nodepool.Array:
			*value, _ = model.ParseArray("1,5,10-90:10")
		}
		switch v.Kind() {
		case reflect.Bool:
			v.SetBool(true)
		case reflect.String:
			v.SetString(fmt.Sprint("é", n))
		case reflect.Uint8:
			v.SetUint(uint64(nodepool.Promised))
		case reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case reflect.Map:
			v.Set(reflect.ValueOf(map[string]string{fmt.Sprint("k", n): "v", "empty": ""}))
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					fill(value)
				}
			}
		default:
			v.SetInt(int64(n))
		}
	}
	v := new(T)
	fill(reflect.ValueOf(v).Elem())
	return v
}

func checkFormat[T any](t *testing.T, name string, want *T, format Format[T]) {
	t.Run(name, func(t *testing.T) {
		data := format.Encode(new(Codec), want)
		var got T
		require.NoError(t, format.Decode(NewReader(), data, &got))
		require.Equal(t, want, &got)
		require.ErrorIs(t, format.Decode(NewReader(), data[:len(data)-1], new(T)), ErrUnreadable)

		// The library itself reads it, keeps every field, and adds one that this release has never heard of.
		var generic emptypb.Empty
		require.NoError(t, proto.Unmarshal(data, &generic))
		again, err := proto.Marshal(&generic)
		require.NoError(t, err)
		got = *new(T)
		require.NoError(t, format.Decode(NewReader(), protowire.AppendString(protowire.AppendTag(again, 99, protowire.BytesType), "later"), &got))
		require.Equal(t, want, &got)
	})
}

func TestFormatsKeepEveryField(t *testing.T) {
	job := filled[nodepool.Job]()
	request := job.Request
	job.ID, job.Request = 0, nodepool.Request{} // in columns of their own
	request.SetExec(request.Exec)
	request.Exec.Service.RollBack = false // a patch uses it up
	stable := &job.Progress.Roster.Stable.Request
	stable.Name, stable.Batch, stable.Exec.Service.RollBack, stable.Exec.Script = "", nil, false, "" // a version has only its shape and command
	job.Position = 0                                                                                 // only an array's tasks have one
	result := filled[nodepool.Result]()
	result.Job, result.Position = 0, 0
	p := filled[nodepool.Process]()
	p.Job, p.MachineID, p.Preemptable, p.Serial = 0, 0, false, 1 // they follow from the job and the machine
	job.Put(nil, p)
	events := *filled[[]Event]()
	events = append(events, events[1], Event{})
	for i := range events {
		events[i].ID = 0
	}
	step := filled[Event]()
	step.Job = 0

	checkFormat(t, "request", &request, Request)
	checkFormat(t, "status", job, Status)
	checkFormat(t, "result", result, Result)
	checkFormat(t, "machine", filled[nodepool.Machine](), Machine)
	checkFormat(t, "holds", filled[[]nodepool.Hold](), Holds)
	checkFormat(t, "bouts", filled[[]nodepool.Bout](), Bouts)
	checkFormat(t, "history", &[]*Event{{ID: step.ID, Event: step.Event}}, History)
	checkFormat(t, "journal", &events, Journal)
	checkFormat(t, "usage", filled[[]meter.Change](), UsageChanges)
	checkFormat(t, "totals", filled[[]*meter.Account](), Totals)
}

func TestLikeRequestsAreReadIntoOneShape(t *testing.T) {
	data := Request.Encode(new(Codec), filled[nodepool.Request]())
	var a, b nodepool.Request
	in := NewReader()
	require.NoError(t, Request.Decode(in, data, &a))
	require.NoError(t, Request.Decode(in, data, &b))
	require.Same(t, a.Shape, b.Shape)
	require.Same(t, a.Exec, b.Exec)
}

func TestLikeProcessesAreWrittenBriefly(t *testing.T) {
	var page []*nodepool.Process
	for i, machine := range []string{"a", "a", "a", "b", "b", "a"} {
		p := filled[nodepool.Process]()
		p.Job, p.MachineID, p.Preemptable = 0, 0, false
		p.Serial, p.Index, p.Machine = int32(i), int32(9-i), machine
		page = append(page, p)
	}
	checkFormat(t, "page", &page, Processes)
	require.Less(t, len(Processes.Encode(new(Codec), &page)), 4*len(Processes.Encode(new(Codec), new(page[:1]))))
}
