package config

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withTeams = `user_limit: {gpu: 8, jobs: 500}
queue_order: fifo
usage_half_life: 1d
nodepools:
  - name: default
classes:
  - name: lab
    policy: FIXED_SHARE
    nodepool: default
    users: [bob, '@lab']
    user_limit: {jobs: 2}
teams:
  - name: lattice
    parent: physics
    users: [ann, '@domain users']
  - name: physics
    weight: 300
    limit: {gpu: 64}
    users: ['@lab', ann]
users:
  - {name: ann, limit: {gpu: 16}}
  - {name: bob, limit: {}}
`

func TestTeamsResolveAndAreWrittenBack(t *testing.T) {
	r, err := Parse([]byte(withTeams))
	require.NoError(t, err)
	lattice, physics := r.Team("lattice"), r.Team("physics")
	assert.Same(t, physics, lattice.Parent)
	assert.Equal(t, []int{100, 300}, []int{lattice.Weight, physics.Weight})
	assert.Equal(t, []string{"domain users", "lab"}, r.Groups)
	assert.Equal(t, []*TeamRules{lattice, physics}, r.TeamsOf("ann", []string{"lab"}))
	assert.Equal(t, []*TeamRules{physics}, r.TeamsOf("cy", []string{"lab", "other"}))
	assert.True(t, r.Class("lab").Admits("cy", []string{"lab"}))
	assert.Empty(t, r.TeamsOf("@lab", nil))
	assert.False(t, r.Class("lab").Admits("@lab", nil))

	text, err := r.Document.YAML()
	require.NoError(t, err)
	assert.Equal(t, withTeams, string(text))
	stored, err := FromStored(r.Document.JSON())
	require.NoError(t, err)
	assert.Empty(t, Diff(r.Document, stored.Document))
	for user, want := range map[string]int{"ann": 1, "bob": 0, "cy": 2} {
		assert.Len(t, stored.UserLimit(user), want, user)
	}
}

func TestFaultsOfTeams(t *testing.T) {
	chain := func(depth int) string {
		teams := "teams: [{name: t1}"
		for i := 2; i <= depth; i++ {
			teams += fmt.Sprintf(", {name: t%d, parent: t%d}", i, i-1)
		}
		return teams + "]"
	}
	const pools = "nodepools: [{name: default}]\n"
	_, err := Parse([]byte(pools + chain(maxTeamDepth)))
	require.NoError(t, err)
	for text, want := range map[string]string{
		"teams: [{name: a, parent: b}, {name: b, parent: a}]": `the teams form a cycle: "a" → "b" → "a"`,
		"teams: [{name: a, parent: a}]":                       `the teams form a cycle: "a" → "a"`,
		"teams: [{name: physics}, {name: a, parent: physic}]": `did you mean "physics"?`,
		chain(maxTeamDepth + 2):                               `teams may be nested 16 deep: move team "t17" up`,
		"teams: [{name: a}, {name: a}]":                       "is defined twice",
		"teams: [{name: a/b}]":                                "cannot name a team",
		"teams: [{name: a, weight: 0}]":                       "teams[0].weight",
		"teams: [{name: a, users: ['@']}]":                    "teams[0].users[0]",
		"teams: [{name: a, users: [ann, @lab]}]":              "put the @group in single quotes",
		"teams: [{name: a, limit: {gpus: 8}}]":                "teams[0].limit.gpus: would not count gpu: write gpu",
		"user_limit: {job: 8}":                                "write jobs",
		"users: [{name: ann, limit: {cpus: 8}}]":              "write cpu",
		"users: [{name: '@lab', limit: {gpu: 8}}]":            "give the group a team",
		"queue_order: lifo":                                   "use fair or fifo",
		"fair_share_tolerance: 5":                             "use a fraction from 0 to 1, such as 0.05",
		"usage_half_life: 0":                                  "is under a second",
	} {
		_, err := Parse([]byte(pools + text))
		var problems Problems
		require.ErrorAs(t, err, &problems, text)
		require.Len(t, problems, 1, text)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, 2, problems[0].Line, text)
	}
}

func TestDiffOfTeams(t *testing.T) {
	r, err := Parse([]byte(withTeams))
	require.NoError(t, err)
	after := r.Document
	lattice, physics := after.Teams[0], after.Teams[1]
	lattice.Users, physics.Weight, after.QueueOrder = []string{"ann", "@new"}, nil, Fair
	after.Teams = []Team{physics, lattice, {Name: "bio"}}
	var texts []string
	for _, change := range Diff(r.Document, after) {
		texts = append(texts, change.Text)
	}
	assert.Equal(t, []string{
		"queue_order fifo → fair",
		"team physics: weight unset (was 300)",
		"team lattice: users gains @new; loses @domain users",
		"team bio added",
		"teams reordered: physics, lattice, bio",
	}, texts)
}

func TestASlipInAClassesLimitIsRefusedUnlessStored(t *testing.T) {
	const text = `{"nodepools": [{"name": "p"}], "classes": [{"name": "c", "policy": "FIXED_SHARE", "nodepool": "p", "limit": {"gpus": "8"}, "guarantee": {"cpus": "1"}}]}`
	_, err := Parse([]byte(text))
	require.ErrorContains(t, err, "classes[0].limit.gpus: would not count gpu: write gpu")
	require.ErrorContains(t, err, "classes[0].guarantee.cpus")
	stored, err := FromStored([]byte(text))
	require.NoError(t, err)
	assert.EqualValues(t, 8, stored.Class("c").Limit.Get("gpus"))
}
