package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
)

func TestSharesShowTheTeamsOfEachTree(t *testing.T) {
	var out strings.Builder
	gpus := func(n string) quantity.List {
		list, err := quantity.ParseList([]string{"gpu=" + n})
		assert.NoError(t, err)
		return list
	}
	Shares(&out, client.Shares{Teams: []client.Party{
		{Name: "physics", Kind: "team", Nodepool: "main", Weight: 300, RecentUse: 0.4, Held: 0.25, Due: 0.75, Limit: gpus("64"), Use: gpus("8")},
		{Name: "ann", Kind: "user", Nodepool: "main", Depth: 1, Weight: 100, RecentUse: 1e-6, Due: 0.75},
		{Name: "bob", Kind: "user", Nodepool: "lab", Weight: 100, Due: 1},
	}})
	assert.Contains(t, out.String(), `
The line for non-preemptable work, in nodepool main
  TEAM AND USER  WEIGHT  RECENT USE  HOLDS  IS DUE  USE/LIMIT
  physics/       300     40.0%       25.0%  75.0%   8/64 gpu
    ann          100     <0.1%       0.0%   75.0%   -

The line for non-preemptable work, in nodepool lab
`)
}
