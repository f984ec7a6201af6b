// Package supervisor runs one command in a process that outlives the agent.
//
// A supervisor is this same executable under another name. It starts the command as the job's account,
// keeps its output, enforces its memory, ends its whole process tree and records how it went. It holds no
// secret of the agent's and never uses the network. The two share only a Spool:
//
//	processes/NAME/record  the Spec, then each new Status, as lines of JSON
//	processes/NAME/wake    a FIFO that the supervisor holds open, and writes to when there is news; its end is the supervisor's
//	processes/NAME/stop    a FIFO that takes a grace period
//	NAME.record            a second link to the record, so that deleting the directory cannot hide that the command ran
//	output/NAME/           all that it wrote, as far as the budget allows; see output.go
//
// "Started" reaches the disk before the command starts, so after any crash a directory either has never run
// its command or will never be run again.
//
// Importing this package makes a program, or a test, able to serve as a supervisor. It takes over in init
// and imports little, because Go initialises packages as soon as their imports are ready: the set-up of the
// server's libraries, which costs more than a short job does, is then never reached.
package supervisor
