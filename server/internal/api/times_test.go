package api_test

import (
	"testing"
	"time"

	"github.com/berth/berth/server"
)

func TestAJobIsExplainedBetweenItsTimeLimitAndTheNextPass(t *testing.T) {
	s := start(t, func(o *server.Options) { o.Interval = time.Hour })
	s.machine("a", "8GiB")
	job := s.admin.submit(`{"time_limit": "1ms"}`)
	time.Sleep(2 * time.Millisecond)
	s.admin.get(job+"/explanation").has("job", "1", "deferral", "null")
}

func TestADrainCannotBePlannedPastWhatAnAnswerCanHold(t *testing.T) {
	s := start(t)
	s.machine("a", "8GiB")
	for _, field := range []string{`"at"`, `"until"`} {
		s.admin.send("POST", "/machines/a/drain", `{`+field+`: "9999-12-31T23:59:59-08:00"}`).want(422).has("errors.0.field", field)
	}
	s.admin.get("/machines").has("machines.0.drain", "null")
}

func TestAnEstimateStopsAtACentury(t *testing.T) {
	s := start(t)
	s.machine("a", "8GiB")
	s.admin.send("POST", "/jobs/batch", `{"jobs": [`+repeated(`{"resources": {"memory": "8GiB"}, "time_limit": "36500d"}`, 100)+`]}`).want(201)
	s.admin.get("/jobs/100/explanation").has("estimate.start_by", "null").mentions("too far off")
}
