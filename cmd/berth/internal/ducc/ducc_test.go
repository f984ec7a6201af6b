package ducc

import (
	"io"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

type files map[string]string

func (f files) site() Site {
	return Site{Classes: "ducc.classes", Open: func(path string) (io.ReadCloser, error) {
		text, ok := f[path]
		if !ok {
			return nil, fs.ErrNotExist
		}
		return io.NopCloser(strings.NewReader(text)), nil
	}}
}

func (f files) with(name, text string) files {
	changed := maps.Clone(f)
	changed[name] = text
	return changed
}

func imported(t *testing.T, site Site) (*config.Resolved, []string) {
	t.Helper()
	doc, remarks, err := Import(site)
	require.NoError(t, err)
	text, err := doc.YAML()
	require.NoError(t, err)
	resolved, err := config.Parse(text)
	require.NoError(t, err)
	var notes []string
	for _, remark := range remarks {
		notes = append(notes, remark.String())
	}
	return resolved, notes
}

var campus = files{
	"ducc.classes": `# A campus cluster.
Nodepool --default-- { domain = lab.test }
Nodepool wet  { nodefile wet.nodes; parent --default--; search-order 5 }
Nodepool dry  { nodefile dry.nodes; parent wet }
Nodepool gpu
{
    nodefile = gpu.regex   # by name
    share-quantum=4
}
Class quick shared { weight = 300; default = true; users = ann, bob cy }
Class shared { policy FAIR_SHARE; nodepool --default--; abstract = true; cap = 40; initialization-cap 2; expand-by-doubling true }
Class JobDriver { parent shared; policy FIXED_SHARE; priority 0; max-processes 8; default = false }
Class whole { policy RESERVE; nodepool gpu; max-machines 2; default }
User bob { max-allotment 30 }
`,
	"wet.nodes":       "w1\nw2.other.test # lent\n\ndomain skipped.test\nimport ./dry.nodes\nimport more/wet.nodes\n10.0.0.1\n10.0.0.2\n",
	"more/wet.nodes":  "w3\ngpu-9\n",
	"dry.nodes":       "d1\n",
	"gpu.regex":       "# cards\ngpu-\\d+(\\..*)?|\n  accel\n",
	"ducc.users":      "User ann { max-allotment = 100; max_allotment.JobDriver = 5 }\nUser bob { }\n",
	"ducc.properties": "ducc.rm.share.quantum = 15\nducc.rm.global_allotment: 60 # each\nducc.rm.reserve_overage=8\nducc.rm.default.memory 4\nducc.rm.fast.recovery = true\nducc.database.password = hunter2\n",
}

func TestImport(t *testing.T) {
	r, notes := imported(t, campus.site())
	for pool, hosts := range map[string][]string{
		"--default--": {"w1.other.test", "w2.lab.test", "w3.skipped.test", "w11", "accelerator", "10"},
		"wet":         {"w1", "w1.lab.test", "w2", "w2.other.test", "w3", "w3.lab.test", "10.0.0.2"},
		"dry":         {"d1", "d1.lab.test"},
		"gpu":         {"gpu-9", "gpu-9.lab.test", "gpu-10", "accel"},
	} {
		for _, host := range hosts {
			assert.Equal(t, pool, r.PoolOf(host, nil).Name, host)
		}
	}
	assert.EqualValues(t, 15*quantity.GiB, r.Pool("dry").Quantum)
	assert.EqualValues(t, 4*quantity.GiB, r.Pool("gpu").Quantum)

	quick := r.DefaultClass(config.FairShare)
	assert.Equal(t, []int{300, 10, 2}, []int{quick.Weight, quick.Priority, quick.InitializationCap})
	assert.True(t, quick.ExpandByDoubling)
	assert.Equal(t, []string{"ann", "bob", "cy"}, quick.Users)
	assert.Equal(t, "4GiB memory, 0.1 cpu", quick.DefaultResources.String())
	assert.Nil(t, r.DefaultClass(config.FixedShare))
	assert.Equal(t, new(8), r.Class("JobDriver").MaxProcesses)
	whole := r.DefaultClass(config.Reserve)
	assert.Equal(t, new(2), whole.MaxProcesses)
	assert.EqualValues(t, 8*quantity.GiB, whole.ReserveOverage)
	for user, want := range map[string]int64{"ann": 100, "bob": 30, "cy": 60} {
		bytes, _ := r.Allotment(user)
		assert.Equal(t, want*quantity.GiB, bytes, user)
	}

	all := strings.Join(notes, "\n")
	for _, want := range []string{
		"ducc.classes:3: search-order", "ducc.classes:11: cap", "ducc.classes:12: class JobDriver is not a default",
		"ducc.users:1: max_allotment.JobDriver", `ducc.properties:5: "ducc.rm.fast.recovery"`, "ducc.database.password",
		"wet.nodes:4: this domain line", "more/wet.nodes:2: host gpu-9 joins nodepool gpu",
	} {
		assert.Contains(t, all, want)
	}
	assert.NotContains(t, all, "hunter2")
}

func TestShortNamesWithoutADomain(t *testing.T) {
	site := campus.with("ducc.classes", strings.Replace(campus["ducc.classes"], "domain = lab.test", "", 1)).site()
	r, _ := imported(t, site)
	for host, pool := range map[string]string{"w1": "wet", "w1.any.test": "wet", "d1.x": "dry", "w11.x": "--default--", "gpu-9.x": "gpu"} {
		assert.Equal(t, pool, r.PoolOf(host, nil).Name, host)
	}
	site.Domain = "lab.test"
	r, _ = imported(t, site)
	want, _ := imported(t, campus.site())
	assert.Equal(t, want.Document, r.Document)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _ := imported(t, campus.site())
	for name, save := range map[string]func(string) string{
		"BOM and CRLF": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", " \t\r\n") },
		"no last line": strings.TrimSpace,
		"Latin-1":      func(s string) string { return "# caf\xe9\n" + s },
		"letter case":  strings.NewReplacer("Class ", "CLASS ", "policy", "Policy", "RESERVE", "reserve", "true", "True").Replace,
		"UTF-16": func(s string) string {
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			require.NoError(t, err)
			return wide
		},
	} {
		saved := files{}
		for path, text := range campus {
			saved[path] = save(text)
		}
		got, _ := imported(t, saved.site())
		assert.Equal(t, want.Document, got.Document, name)
	}
}

func TestFaults(t *testing.T) {
	const next = "ducc.classes:15: " // the line after the end
	for _, c := range []struct{ file, added, at, message string }{
		{"ducc.classes", "Nodepool dry { nodefile empty; parent wet }", next, "defined twice"},
		{"ducc.classes", "Class quick shared { }", next, "defined twice"},
		{"ducc.classes", "Class c shared { weight 1; weight 2 }", next, "twice"},
		{"ducc.classes", "Class c shared {\nwieght 1 }", "ducc.classes:16: ", `did you mean "weight"`},
		{"ducc.classes", "Class c whole { weight 100 }", next, "not a key of a RESERVE class"},
		{"ducc.classes", "Class c shared { weight heavy }", next, "must be an integer"},
		{"ducc.classes", "Class c shared { nodepool wet priority 3 }", next, "takes one value"},
		{"ducc.classes", "Class c shared { weight = 1 priority = 3 }", next, "unexpected ="},
		{"ducc.classes", "Class c nothing { }", next, "there is no class"},
		{"ducc.classes", "Class c d { }; Class d c { }", next, "cycle"},
		{"ducc.classes", "Class c { nodepool wet }", next, "needs a policy"},
		{"ducc.classes", "Class c shared {\n\nnodepool damp }", "ducc.classes:17: ", "there is no nodepool"},
		{"ducc.classes", "Class c shared { default true }", next, "both the default"},
		{"ducc.classes", "Class c shared { default true; abstract true }", next, "cannot be a default"},
		{"ducc.classes", "Class c shared {\n", next, "no closing }"},
		{"ducc.classes", "Class c shared {\nClass d shared { }", next, "no closing }"},
		{"ducc.classes", "Class c", next, "expected {"},
		{"ducc.classes", "Queue q { }", next, "expected Nodepool, Class or User"},
		{"ducc.classes", "Nodepool p { nodefile empty; parent p }", next, "cycle"},
		{"ducc.classes", "Nodepool p { nodefile empty; parent q }", next, "there is no nodepool"},
		{"ducc.classes", "Nodepool p { parent wet }", next, "both have no nodefile"},
		{"ducc.classes", "Nodepool p { nodefile gone }", next, "cannot read"},
		{"ducc.classes", "Nodepool p { nodefile dry.nodes }", next, "listed twice"},
		{"ducc.classes", "Nodepool p { nodefile empty; domain x }", next, "only the first"},
		{"ducc.classes", "Nodepool p { nodefile empty; parent wet; share-quantum 2 }", next, "top-level"},
		{"dry.nodes", "w1.lab.test", "dry.nodes:2: ", "first at wet.nodes:1"},
		{"dry.nodes", "d2 d3", "dry.nodes:2: ", "expected one host"},
		{"dry.nodes", "d2,d3", "dry.nodes:2: ", "not a host name"},
		{"dry.nodes", "d\x002", "dry.nodes:2: ", "control character"},
		{"more/wet.nodes", "import more/wet.nodes", "more/wet.nodes:3: ", "cycle"},
		{"gpu.regex", "(?!x)", "gpu.regex:2: ", "not a regular expression"},
		{"gpu.regex", "[a-c[x-z]]", "gpu.regex:2: ", "unions"},
		{"ducc.users", "User u { .quick 1 }", "ducc.users:3: ", "no name before the dot"},
		{"ducc.users", "User u { max_allotment.slow 1 }", "ducc.users:3: ", "there is no class"},
		{"ducc.users", "User u { max_allotment.quick lots }", "ducc.users:3: ", "must be an integer"},
		{"ducc.users", "User bob { max-allotment 1 }", "ducc.users:3: ", "first at ducc.classes:14"},
		{"ducc.users", "Class c shared { }", "ducc.users:3: ", "belongs in ducc.classes"},
		{"ducc.properties", "ducc.rm.share.quantum = 0", "ducc.properties:7: ", "more than 0"},
		{"ducc.properties", "ducc.rm.global_allotment = -1", "ducc.properties:7: ", "cannot be -1"},
	} {
		_, _, err := Import(campus.with("empty", "").with(c.file, campus[c.file]+c.added).site())
		var faults Faults
		require.ErrorAs(t, err, &faults, c.added)
		assert.Len(t, faults, 1, c.added)
		assert.Equal(t, c.at, faults[0].Position.String()+": ", c.added)
		assert.Contains(t, faults[0].Message, c.message, c.added)
	}
}

// FuzzImport checks that any site gives either faults that name a file, or a document that Berth reads.
func FuzzImport(f *testing.F) {
	names := []string{"ducc.classes", "ducc.users", "ducc.properties", "wet.nodes", "gpu.regex"}
	for i, name := range names {
		f.Add(uint8(i), campus[name])
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		site := campus.with(names[int(file)%len(names)], text).site()
		_, _, err := Import(site)
		if err == nil {
			imported(t, site)
			return
		}
		var faults Faults
		require.ErrorAs(t, err, &faults)
		for _, fault := range faults {
			require.NotEmpty(t, fault.File, fault.Message)
		}
	})
}
