package config

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool/quantity"
)

func siteText(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/site.yaml")
	require.NoError(t, err)
	return text
}

func site(t testing.TB) *Resolved {
	resolved, err := Parse(siteText(t))
	require.NoError(t, err)
	return resolved
}

func TestDefault(t *testing.T) {
	r, err := Resolve(Default())
	require.NoError(t, err)
	assert.Equal(t, &Rules{
		Name: "fixed", Index: 1, Policy: FixedShare, Pool: r.Pool("default"), Priority: 5, Weight: 100, Default: true,
		DefaultResources: quantity.List{{Name: quantity.Memory, Value: quantity.GiB}, {Name: quantity.CPU, Value: 100}},

		PreemptGrace: quantity.Duration(30 * time.Second), MaxRetries: 3, MaxDriverShare: 500_000,
	}, r.DefaultClass(FixedShare))
	assert.Equal(t, "reserve", r.DefaultClass(Reserve).Name)
	assert.Equal(t, "normal", r.DefaultClass(FairShare).Name)
	_, capped := r.Allotment("ann")
	assert.False(t, capped)
}

func TestInheritance(t *testing.T) {
	r := site(t)
	assert.Nil(t, r.Class("base"))
	assert.Nil(t, r.DefaultClass(FixedShare), "default is not inherited")

	normal := r.Class("normal")
	assert.Equal(t, []int{10, 50}, []int{normal.Priority, normal.Weight})
	assert.Equal(t, "1TiB memory, 0 gpu", normal.Limit.String())
	assert.Equal(t, "15GiB memory, 0.5 cpu", normal.DefaultResources.String())
	assert.EqualValues(t, 290_000, normal.MaxDriverShare)
	assert.Nil(t, normal.MaxProcesses)

	open := r.Class("open")
	assert.Zero(t, open.Priority)
	assert.Empty(t, open.Users)
	assert.Empty(t, open.Limit)
	assert.Equal(t, new(0), open.MaxProcesses)
	assert.Equal(t, "2d", open.MaxTime.String())
	assert.Equal(t, "1GiB memory, 0.5 cpu", open.DefaultResources.String(), "the quantum is its own pool's")

	stated, _ := Find(r.Document.Classes, "open")
	inherited := Values(r.Inherited(stated))
	assert.Subset(t, inherited, map[string]string{
		"policy": "FAIR_SHARE", "priority": "5", "users": "ann, bob", "preempt_grace": "30s", "default_resources": "memory=1GiB, cpu=0.5",
	})
	assert.NotContains(t, inherited, "default")
}

func TestPoolsAndAllotments(t *testing.T) {
	r := site(t)
	assert.Same(t, r.Pool("main"), r.Pool("big").Root)
	assert.Equal(t, []*Pool{r.Pool("big")}, r.Pool("gpu").Children)
	assert.EqualValues(t, 15*quantity.GiB, r.Pool("big").Quantum)
	both := map[string]string{"model": "A100", "tier": "1"}
	for _, c := range []struct {
		machine string
		labels  map[string]string
		pool    string
	}{
		{"node7", nil, "gpu"}, {"big-1", nil, "big"}, {"big-lab", nil, "big"}, {"x-lab", nil, "lab"},
		{"abig-1", nil, "main"}, {"node77", nil, "main"},
		{"big-1", both, "gpu"}, {"n", map[string]string{"model": "A100"}, "main"},
	} {
		assert.Equal(t, c.pool, r.PoolOf(c.machine, c.labels).Name, c.machine)
	}
	for user, want := range map[string]int64{"ann": quantity.TiB, "null": 0, "bob": 512 * quantity.GiB} {
		bytes, capped := r.Allotment(user)
		assert.True(t, capped)
		assert.Equal(t, want, bytes)
	}
}

func TestEditsAndDiff(t *testing.T) {
	before := site(t).Document
	assert.Empty(t, Diff(before, before))
	after := before
	after.Allotment = nil
	gpu, _ := Find(after.Nodepools, "gpu")
	gpu.Hosts = []string{"node8", "node7"}
	after.Nodepools, _ = Delete(after.Nodepools, "gpu")
	after.Nodepools = Put(after.Nodepools, gpu)
	base, _ := Find(after.Classes, "base")
	base.Weight, base.Paused = new(200), new(true)
	after.Classes = Put(Put(after.Classes, base), Class{Name: "low", Extends: "normal", Weight: new(1)})
	after.Users, _ = Delete(after.Users, "ann")

	var texts []string
	changes := Diff(before, after)
	for _, change := range changes {
		texts = append(texts, change.Text)
	}
	assert.Equal(t, []string{
		"allotment unset (was 512GiB)",
		"nodepool gpu: hosts gains node8; loses 1001",
		"nodepools reordered: main, big, lab, gpu",
		"class base: weight 50 → 200",
		"class base: paused set to true",
		"class low added: extends normal; weight 1",
		"user ann removed",
	}, texts)
	assert.Equal(t, Change{Changed, "class", "base", "weight", "50", "200", nil, nil, texts[3]}, changes[3])
	assert.Equal(t, [][]string{{"node8"}, {"1001"}}, [][]string{changes[1].Gains, changes[1].Loses})
	assert.Equal(t, site(t).Document, before, "edits leave the original alone")
}

func TestNearest(t *testing.T) {
	names := []string{"fixed", "fixed-big", "normal", "reserve_overage", "a"}
	for word, want := range map[string]string{
		"fxied": "fixed", "FIXED": "fixed", "fixed_big": "fixed-big", "overage": "reserve_overage", "b": "", "urgent": "", "": "",
	} {
		assert.Equal(t, want, Nearest(word, names), word)
	}
}

// largeDocument has a chain of 1,000 pools and one of 1,000 classes, 10,000 users and 100,000 hosts.
func largeDocument() Document {
	doc := Default()
	pool, class := "default", "normal"
	for i := range 1000 {
		entry := Nodepool{Name: fmt.Sprint("p", i), Parent: pool, HostPattern: fmt.Sprintf("rack%d-.*", i), Selector: map[string]string{"rack": fmt.Sprint(i)}}
		for j := range 100 {
			entry.Hosts = append(entry.Hosts, fmt.Sprintf("node%d-%d", i, j))
		}
		doc.Nodepools = append(doc.Nodepools, entry)
		doc.Classes = append(doc.Classes, Class{Name: fmt.Sprint("c", i), Extends: class, Nodepool: entry.Name})
		pool, class = entry.Name, fmt.Sprint("c", i)
	}
	for i := range 10_000 {
		doc.Users = append(doc.Users, User{Name: fmt.Sprint("u", i), Allotment: new(quantity.Size(i) * quantity.GiB)})
	}
	return doc
}

func BenchmarkLargeDocument(b *testing.B) {
	doc := largeDocument()
	text, err := json.Marshal(doc)
	require.NoError(b, err)
	r, err := Parse(text)
	require.NoError(b, err)
	labels := map[string]string{"rack": "999", "model": "A100"}
	for name, work := range map[string]func(){
		"Parse":   func() { _, _ = Parse(text) },
		"Resolve": func() { _, _ = Resolve(doc) },
		"YAML":    func() { _, _ = doc.YAML() },
		"Diff":    func() { Diff(doc, r.Document) },
		"PoolOf":  func() { r.PoolOf("rack998-17", labels) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
		})
	}
}
