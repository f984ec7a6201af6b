// Package systemtest tests the berth program from outside: real processes on a real PostgreSQL, on
// loopback. It holds only tests.
//
// The fault tests put each fault once to a leader, a standby and two agents under load. The long run adds large
// batches, sick machines and steps of the servers' wall clocks. It goes in rounds, each of which puts the faults
// to a new installation in a seeded order:
//
//	go test ./systemtest -run TestFaults -v -timeout 0 -faults.for 1h
//
// The time that a failover takes is measured by
//
//	go test ./systemtest -run '^$' -bench Failover -benchtime 3x
package systemtest
