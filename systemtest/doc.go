// Package systemtest tests the berth program from outside: real processes on a real PostgreSQL, on
// loopback. It holds only tests.
//
// The fault tests put each fault once to a leader, a standby and two agents under load. The long run puts them
// in a seeded random order to one installation, and steps the servers' wall clocks too:
//
//	go test ./systemtest -run TestFaults -v -timeout 0 -faults.for 10m -faults.seed 7
//
// The time that a failover takes is measured by
//
//	go test ./systemtest -run '^$' -bench Failover -benchtime 3x
package systemtest
