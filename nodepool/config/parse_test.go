package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func problemsOf(t *testing.T, text string) Problems {
	t.Helper()
	_, err := Parse([]byte(text))
	var problems Problems
	require.ErrorAs(t, err, &problems)
	return problems
}

func TestYAMLIsWrittenAsItWasRead(t *testing.T) {
	text, err := site(t).Document.YAML()
	require.NoError(t, err)
	assert.Equal(t, string(siteText(t)), string(text))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean, want := string(siteText(t)), site(t).Document
	compact, err := json.Marshal(want)
	require.NoError(t, err)
	tabbed, err := json.Marshal(want, jsontext.WithIndent("  "))
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM and CRLF":  "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":        wide,
		"markers":       "---\n# ours\n" + clean + "---\n",
		"letter case":   strings.NewReplacer("FAIR_SHARE", "Fair-share", "true", "Yes", "memory", "Memory", "GiB", " gb").Replace(clean),
		"bare numbers":  strings.NewReplacer("'1001'", "1001", "weight: 50", "weight: 50.0").Replace(clean),
		"stray spaces":  strings.ReplaceAll(clean, "nodepool: main", `nodepool: " main "  `),
		"merge keys":    strings.Replace(clean, "    abstract: true\n", "    <<: [{abstract: true, name: other}, {abstract: false}]\n", 1),
		"aliases":       strings.NewReplacer("parent: main", "parent: &m main", "nodepool: main", "nodepool: *m").Replace(clean),
		"JSON":          string(compact),
		"JSON and tabs": string(tabbed),
	} {
		resolved, err := Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, resolved.Document, name)
	}
}

func TestJSONEscapes(t *testing.T) {
	pool, err := Decode[Nodepool]([]byte(`{"name":"\u00e9","selector":{"a\/b":"\ud83d\ude00","c":"\\ud83d\\ude00"}}`))
	require.NoError(t, err)
	assert.Equal(t, Nodepool{Name: "é", Selector: map[string]string{"a/b": "😀", "c": `\ud83d\ude00`}}, pool)
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	problems := problemsOf(t, `allotment: 512
nodepools:
  - {name: main, hosts: [n1]}
  - name: sub
    parent: main
    quantum: 2GiB
    hosts:
      - n2
      - n1
classes:
  - name: fixed
    policy: [FIXED_SHARE]
    nodepool: mian
    wieght: 1
    priority: 1.5
    limit: {fpga: 0.5}
`)
	assert.Equal(t, `line 1: allotment: "512" has no unit: use 512GiB or 512MiB
line 6: nodepools[1].quantum: subpool "sub" has the quantum of its top-level nodepool: set it there
line 9: nodepools[1].hosts[1]: host "n1" is in both nodepool "main" and nodepool "sub": a machine is in exactly one
line 12: classes[0].policy: expected a single value, but found a list
line 13: classes[0].nodepool: there is no nodepool "mian"; did you mean "main"?
line 14: classes[0].wieght: unknown key "wieght"; did you mean "weight"?
line 15: classes[0].priority: expected a whole number, but found "1.5"
line 16: classes[0].limit.fpga: "0.5" is not a whole count: use 0 or 1`, problems.Error())
	section, index, key := problems[7].Place()
	assert.Equal(t, "classes 0 limit", fmt.Sprint(section, " ", index, " ", key))
}

func TestRefusals(t *testing.T) {
	pools := func(list string) string { return "nodepools: [" + list + "]" }
	classes := func(list string) string { return "nodepools: [{name: p}]\nclasses: [" + list + "]" }
	fixed := func(keys string) string { return classes("{name: c, nodepool: p, policy: FIXED_SHARE, " + keys + "}") }
	for _, c := range [][2]string{
		{"", "the document is empty"},
		{"[]", "expected keys and values"},
		{"null", "the document is empty"},
		{"{\"nodepools\": [{\"name\": \"a\",\n\n\"quantum\": 4}]}", "line 3: nodepools[0].quantum"},
		{"nodepools:\n\t- name: a", "on line 2, indent with spaces"},
		{"allotment:\u00a01G\nnodepools: []", "on line 1, replace the no-break space"},
		{pools("{name: a, host_pattern: n[0-9]}"), "single quotes"},
		{"{}", "at least one nodepool"},
		{"a: 1\n---\nb: 2", "second YAML document"},
		{"users: []\nnodepools: [\x00]", "line 2: this is not valid YAML"},
		{"nodepools: [{name: a}\nclasses: []", "line 2: this is not valid YAML"},
		{pools(`{name: "a\0"}`), "cannot name a nodepool"},
		{pools("{name: a/b}"), "cannot name a nodepool"},
		{pools("{}"), "needs a name"},
		{pools("{name: a}, {name: a}"), "defined twice"},
		{pools("{name: a, name: b}"), "given twice"},
		{pools("{name: a, parent: b}, {name: b, parent: a}"), `cycle: "a" → "b" → "a"`},
		{pools("{name: a, quantum: 0}"), "more than 0"},
		{pools("{name: a, hosts: n1}"), "expected a list"},
		{pools("{name: a, hosts: [~]}"), "expected an item"},
		{pools("{name: a, hosts: [n1 n2]}"), "one name an item"},
		{pools("{name: a, host_pattern: 'a)|(b'}"), "not a regular expression"},
		{pools(`{name: a, selector: {k: "\0"}}`), "cannot be a label's value"},
		{classes("{name: c, extends: c}"), "cycle"},
		{classes("{name: c, extends: d}"), `there is no class "d"`},
		{classes("{name: c, nodepool: p}"), "needs a policy"},
		{classes("{name: c, policy: RESERVE}"), "needs a nodepool"},
		{classes("{name: c, nodepool: p, policy: fixed}"), `did you mean "FIXED_SHARE"`},
		{classes("{name: c, nodepool: p, policy: FAIR_SHARE, weight: 0}"), "use 1 to"},
		{fixed("default: true}, {name: d, extends: c, default: true"), "both the default"},
		{fixed("default: true, abstract: true"), "cannot be a default"},
		{fixed("weight: 5"), "no effect"},
		{fixed("reserve_overage: 1G"), "no effect"},
		{fixed("limit: {gpu: 1}, guarantee: {gpu: 2}"), "over its limit"},
		{fixed("default_resources: {gpu: 1.5}"), "part of one GPU or whole ones"},
		{fixed("limit: {gpu: 1, GPU: 2}"), "given twice"},
		{fixed("priority: '5'"), "without quotes"},
		{fixed("priority: 99999999999999999999"), "out of range"},
		{fixed("paused: 1"), "true or false"},
		{fixed("max_time: 60"), "has no unit"},
		{fixed("max_driver_share: NaN"), "from 0 to 1"},
		{fixed("hold_patience: 0"), "more than 0"},
		{fixed(`users: ["a\e"]`), "cannot name a user"},
	} {
		problems := problemsOf(t, c[0])
		assert.ErrorContains(t, problems, c[1], c[0])
		assert.Len(t, problems, 1, c[0])
	}
}

func TestLimits(t *testing.T) {
	bomb := "classes:\n  - &a0 {name: x}\n"
	for i := range 12 {
		bomb += fmt.Sprintf("  - &a%d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for name, c := range map[string][2]string{
		"merge bomb":   {bomb, "aliases"},
		"own merge":    {"&a {<<: *a}", "aliases"},
		"list bomb":    {"nodepools: [{hosts: &h [" + strings.Repeat(strings.Repeat("n", 200)+",", 1000) + "]}" + strings.Repeat(",{hosts: *h}", 5000) + "]", "aliases"},
		"nesting":      {strings.Repeat("[", 10_000), "depth"},
		"JSON nesting": {strings.Repeat("[", 50) + strings.Repeat("]", 50), "depth"},
		"size":         {strings.Repeat(" ", MaxBytes+1), "larger than 16MiB"},
		"many values":  {"[" + strings.Repeat("a,", maxItems+1), "lines and commas"},
	} {
		assert.ErrorContains(t, problemsOf(t, c[0]), c[1], name)
	}
	assert.Len(t, problemsOf(t, "users: ["+strings.Repeat("{},", 5000)+"]"), maxProblems)
}

func TestUnmarshal(t *testing.T) {
	type Job struct {
		Command []string `json:"command"`
		Port    uint16   `json:"port"`
		Driver  *User    `json:"driver"`
	}
	type file struct {
		Job
		Jobs []Job `json:"jobs"`
	}
	var one, many file
	require.NoError(t, Unmarshal([]byte(`{command: [echo, " a ", 1], driver: {name: d}}`), &one))
	assert.Equal(t, Job{Command: []string{"echo", " a ", "1"}, Driver: &User{Name: "d"}}, one.Job)
	require.NoError(t, Unmarshal([]byte("- port: 80"), &many))
	assert.Equal(t, []Job{{Port: 80}}, many.Jobs)
	assert.ErrorContains(t, Unmarshal([]byte("- port: 65536"), &many), "line 1: jobs[0].port")
}

// FuzzParse checks that whatever is accepted survives being written as YAML and as JSON.
func FuzzParse(f *testing.F) {
	f.Add(siteText(f))
	f.Add([]byte(`{"nodepools":[&p {"name":"--a--","selector":{"<<":"~"}},{<<: *p, name: b}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		resolved, err := Parse(data)
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		asYAML, err := resolved.Document.YAML()
		require.NoError(t, err)
		asJSON, err := json.Marshal(resolved.Document)
		require.NoError(t, err)
		for _, text := range [][]byte{asYAML, asJSON} {
			again, err := Parse(text)
			require.NoError(t, err, "%s", text)
			require.Empty(t, Diff(resolved.Document, again.Document))
		}
		require.NotNil(t, resolved.PoolOf("node", nil))
	})
}
