package api_test

import "testing"

func TestAForecastComesFromFinishedJobsAlsoAfterARestart(t *testing.T) {
	s := start(t)
	s.machine("node1", "64GiB")
	const whole = `{"resources": {"cpu": 8}}`
	first := s.admin.submit(whole)
	s.admin.submit(whole)
	why := s.admin.submit(whole) + "/explanation"
	s.admin.get(why).has("estimate.forecast", "null")
	s.admin.send("POST", first+"/release", "").want(200)
	for range 2 {
		s.admin.get(why).has("estimate.start_by", "null", "estimate.promise", "false").mentions(`"likely_start":"2`)
		s.Restart()
	}
}
