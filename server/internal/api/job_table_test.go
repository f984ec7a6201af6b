package api_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func init() { roleTable["GET /jobs/table"] = access{who: readers} }

func TestATableOfIDsMergesLiveAndFinishedJobs(t *testing.T) {
	s := start(t)
	s.admin.send("POST", "/jobs/batch", `{"jobs": [`+repeated(`{}`, 4)+`]}`).want(201)
	s.admin.send("POST", "/jobs/cancel", `{"ids": [1, 3]}`).want(200)
	const table = "/jobs/table?columns=state&ids=3,99,2,1,3"
	assert.Equal(t, "id,state\n1,cancelled\n2,deferred\n3,cancelled\n", s.admin.get(table).body)
	assert.Equal(t, "id,state\n3,cancelled\n1,cancelled\n", s.admin.get(table+"&state=cancelled&descending=true").body)
}
