package store

import (
	"encoding/hex"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
)

// filled returns a T in which every exported field has a value of its own, so that a field added
// to the scheduler's types and not to a format fails a test.
func filled[T any]() *T {
	n := 0
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		n++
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

func checkFormat[T any](t *testing.T, name string, want *T, visit format[T]) {
	t.Run(name, func(t *testing.T) {
		record := encode(new(codec), want, visit)
		var got T
		require.NoError(t, decode(newReader(), record, &got, visit))
		require.Equal(t, want, &got)

		for n := 1; n < len(record); n++ {
			require.ErrorIs(t, decode(newReader(), record[:n], new(T), visit), errUnreadable, "cut to %d bytes", n)
		}

		// What format 1 wrote must stay readable, and mean the same, for ever.
		pinned, err := os.ReadFile("testdata/format1/" + name + ".hex")
		require.NoError(t, err)
		old, err := hex.DecodeString(strings.TrimSpace(string(pinned)))
		require.NoError(t, err)
		var opened T
		require.NoError(t, decode(newReader(), old, &opened, visit))
		if !slices.Contains([]string{"request", "status", "machine"}, name) { // which have more fields now; the stored dump covers their meaning
			require.Equal(t, want, &opened)
		}
	})
}

func TestFormatsKeepEveryField(t *testing.T) {
	job := filled[nodepool.Job]()
	request := job.Request
	job.ID, job.Request = 0, nodepool.Request{} // in columns of their own
	job.Progress.Done = []int32{0, 1, 2, 7, 9, 10}
	for i, p := range job.Processes {
		p.Job, p.Serial = 0, int32(i+1)
	}
	events := *filled[[]Event]()
	events = append(events, events[1], Event{})
	for i := range events {
		events[i].ID = 0
	}
	reason := filled[nodepool.ReasonChange]()
	step := filled[Event]()
	step.Job = 0
	sum := &account{"ann", "fixed", []meter{{"memory", wide{1, 2}, wide{-3, 4}}}}

	checkFormat(t, "request", &request, requestFormat)
	checkFormat(t, "status", job, statusFormat)
	checkFormat(t, "machine", filled[nodepool.Machine](), machineFormat)
	checkFormat(t, "holds", filled[[]nodepool.Hold](), holdsFormat)
	checkFormat(t, "reason", &nodepool.ReasonChange{At: reason.At, Deferral: reason.Deferral, Cause: reason.Cause}, reasonFormat)
	checkFormat(t, "job-event", &Event{ID: step.ID, Event: step.Event}, jobEventFormat)
	checkFormat(t, "journal", &events, journalFormat)
	checkFormat(t, "usage", &[]usageChange{{gauge{"ann", "fixed", "memory"}, -1 << 40}}, usageFormat)
	checkFormat(t, "totals", &[]*account{sum}, totalsFormat)
}

func TestARecordOfALaterFormatIsRefused(t *testing.T) {
	record := encode(new(codec), filled[nodepool.Machine](), machineFormat)
	record[0] += 2
	require.ErrorContains(t, decode(newReader(), record, new(nodepool.Machine), machineFormat), "its format is 3")
}

func TestLikeRequestsAreReadIntoOneShape(t *testing.T) {
	record := encode(new(codec), filled[nodepool.Request](), requestFormat)
	var a, b nodepool.Request
	in := newReader()
	require.NoError(t, decode(in, record, &a, requestFormat))
	require.NoError(t, decode(in, record, &b, requestFormat))
	require.Same(t, a.Shape, b.Shape)
}
