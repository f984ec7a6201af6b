// Package nodepool is Berth's scheduler: a state machine with no I/O, clock or randomness.
//
// A caller owns one working Cluster and repeats:
//
//	cluster.Advance(now)
//	ids, err := cluster.Submit(requests) // or any other commands
//	cluster.Pass()
//	snapshot, changes := cluster.Commit()
//
// A command that returns an error has changed nothing. A snapshot never changes, may be read by any
// number of goroutines, and can be forked in constant time to ask "what if". Everything that a
// Cluster hands out or is handed (jobs, machines, requests, slices) is read-only from then on.
package nodepool
