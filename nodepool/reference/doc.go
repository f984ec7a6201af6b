// Package reference holds the scheduler's tests, which use only its public API.
//
// Every test is a script of one-line commands (see commands_test.go). After each pass the cluster is
// compared with a slow, obvious statement of the scheduling rules, and with twins that must decide
// the same: one restarted from what a store would have kept, one with a tiny budget, one with a further tree.
//
// The scripts in testdata show what users read; -rewrite updates their expected output. Random
// histories are scripts too, and one that fails is cut down and printed ready to be saved there:
//
//	go test ./nodepool/reference -run Random -histories 5000 -seed 1000 -timeout 0
package reference
