package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/pgtest"
)

// rig drives a real cluster on a simulated clock, and stores each of its commits.
type rig struct {
	*Store
	t         testing.TB
	url       string
	contender *Contender
	lease     *Lease
	cluster   *nodepool.Cluster
	snapshot  *nodepool.Cluster
	events    []Event
	results   map[nodepool.JobID]map[int32]nodepool.Result
}

func newRig(t testing.TB, document string) *rig {
	cfg, err := config.Resolve(config.Default())
	if document != "" {
		cfg, err = config.Parse([]byte(document))
	}
	require.NoError(t, err)
	r := &rig{t: t, url: pgtest.URL(t), results: map[nodepool.JobID]map[int32]nodepool.Result{}}
	r.Store = open(t, r.url)
	r.contender = contend(t, r.Store, "")
	r.lease = take(t, r.contender)
	_, err = r.lease.Load(t.Context())
	require.NoError(t, err)
	r.cluster = nodepool.New(cfg, nodepool.TimeOf(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)))
	return r
}

// after lets time pass, makes changes, runs a pass and stores the result.
func (r *rig) after(wait time.Duration, change func(c *nodepool.Cluster)) nodepool.Changes {
	r.t.Helper()
	r.cluster.Advance(r.cluster.Now().Add(quantity.Duration(wait)))
	if change != nil {
		change(r.cluster)
	}
	r.cluster.Pass()
	var u Update
	if r.snapshot, u.Changes = r.cluster.Commit(); !u.Empty() {
		u.After = r.snapshot
		events, err := r.lease.Commit(&u).Wait()
		require.NoError(r.t, err)
		r.events = append(r.events, events[0]...)
	}
	for _, result := range u.Results {
		if r.results[result.Job] == nil {
			r.results[result.Job] = map[int32]nodepool.Result{}
		}
		r.results[result.Job][result.Position] = result
	}
	return u.Changes
}

func (r *rig) addMachine(wait time.Duration, name string, gib int64) {
	r.t.Helper()
	r.after(wait, func(c *nodepool.Cluster) {
		require.NoError(r.t, c.PutMachines([]nodepool.MachineSpec{machine(name, gib)}))
	})
}

func (r *rig) submit(wait time.Duration, requests ...nodepool.Request) nodepool.JobID {
	r.t.Helper()
	var ids []nodepool.JobID
	r.after(wait, func(c *nodepool.Cluster) {
		var err error
		ids, err = c.Submit(requests)
		require.NoError(r.t, err)
	})
	return ids[0]
}

func (r *rig) release(wait time.Duration, ids ...nodepool.JobID) {
	r.t.Helper()
	r.after(wait, func(c *nodepool.Cluster) {
		for _, id := range ids {
			c.End(id, nodepool.EndReleased, "ann")
		}
	})
}

func (r *rig) count(sql string) (n int64) {
	r.t.Helper()
	require.NoError(r.t, r.pool.QueryRow(r.t.Context(), sql).Scan(&n))
	return n
}

// restore goes on as a new leader would.
func (r *rig) restore(state *State) {
	r.t.Helper()
	var err error
	state.Config = r.cluster.Config()
	r.cluster, err = nodepool.Restore(state.Stored, r.cluster.Now())
	require.NoError(r.t, err)
}

func resources(gib, cpu int64) quantity.List {
	return quantity.List{{Name: quantity.Memory, Value: gib << 30}, {Name: quantity.CPU, Value: cpu}}
}

func machine(name string, gib int64) nodepool.MachineSpec {
	return nodepool.MachineSpec{Name: name, Resources: resources(gib, gib*1000)}
}

func request(user string, gib int64) nodepool.Request {
	return nodepool.Request{Shape: &nodepool.Shape{User: user, Resources: resources(gib, 500)}}
}

// dump spells out a value's exported fields, and does not tell nil from empty.
func dump(value any) string {
	var b strings.Builder
	var walk func(reflect.Value)
	walk = func(v reflect.Value) {
		switch value := v.Interface().(type) {
		case nodepool.Job:
			walk(reflect.ValueOf(value.List()))
			walk(reflect.ValueOf(slices.Collect(value.TasksFrom(0))))
		case nodepool.Array:
			b.WriteString(value.String())
		case nodepool.Indices:
			fmt.Fprint(&b, maps.Collect(value.Ranges()))
		}
		switch v.Kind() {
		case reflect.Pointer:
			if !v.IsNil() {
				walk(v.Elem())
			}
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
				b.WriteString(",")
			}
		case reflect.Struct:
			b.WriteString("{")
			for field, value := range v.Fields() {
				if field.IsExported() {
					b.WriteString(" " + field.Name + ":")
					walk(value)
				}
			}
			b.WriteString("}")
		case reflect.Int64:
			fmt.Fprint(&b, v.Int())
		default:
			fmt.Fprint(&b, v.Interface())
		}
	}
	walk(reflect.ValueOf(value))
	return b.String()
}

// pageThrough returns the ids of all the finished jobs that match, read so many at a time.
func (r *rig) pageThrough(f JobFilter, limit int) (ids []nodepool.JobID) {
	r.t.Helper()
	for f.Cursor, f.Limit = 0, limit; ; f.Cursor = ids[len(ids)-1] {
		page, err := r.FinishedJobs(r.t.Context(), f)
		require.NoError(r.t, err)
		require.LessOrEqual(r.t, len(page), limit)
		for _, job := range page {
			ids = append(ids, job.ID)
		}
		if len(page) < limit {
			return ids
		}
	}
}
