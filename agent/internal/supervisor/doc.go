// Package supervisor runs commands in processes that outlive the agent.
//
// A supervisor is this same executable under another name. It starts a command as the job's account,
// keeps its output, enforces its memory, ends its whole process tree and records how it went. It holds no
// secret of the agent's and never uses the network. Starting one costs more than a short command does, so
// it runs one command after another, but only for the agent that started it. The two share a Spool:
//
//	processes/DIR/record  the present command's Spec, then each new Status, as lines of JSON
//	processes/DIR/wake    a FIFO that the supervisor holds open, and writes to when there is news; its end is the supervisor's
//	processes/DIR/stop    a FIFO that takes orders for the command; see order.go
//	processes/DIR/door    a socket that takes further commands to run beside it, and clients' streams; see door.go
//	DIR.record            a second link to the record, so that deleting the directory cannot hide that the command ran
//	output/NAME/          all that a command wrote, as far as the budget allows; see output.go
//
// A nameless pipe tells the supervisor that a new Spec is in the record. When the agent goes, that pipe
// ends, and so does the supervisor once its command has.
//
// "Started" is recorded before the command starts, so within one boot a record either has never run its
// command or will never be run again. Records are not flushed: what a crash of the machine may have taken
// from them is for the agent to bound.
//
// Earlier releases had one supervisor for each command, in a DIR of the command's NAME. Those are taken up too.
//
// Importing this package makes a program, or a test, able to serve as a supervisor. It takes over in init
// and imports little, because Go initialises packages as soon as their imports are ready: the set-up of the
// server's libraries is then never reached.
package supervisor
