package agent

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/agent/internal/supervisor"
	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// declined is the exit of a process that was never tried, for a reason that is not its own.
func declined(format string, args ...any) *supervisor.Exit {
	return &supervisor.Exit{Code: supervisor.CannotStart, StartError: fmt.Sprintf(format, args...), Untried: true}
}

func faulted(err error) *supervisor.Exit {
	return &supervisor.Exit{Code: supervisor.CannotStart, StartError: err.Error(), Fault: true}
}

func lost() *supervisor.Exit { return &supervisor.Exit{Code: 128 + int(syscall.SIGKILL), Lost: true} }

// told returns a process's exit as the server is told it.
func (p *process) told() *client.Exit {
	e := p.exit
	tell := func(kind nodepool.ExitKind, cause string) *client.Exit {
		return &client.Exit{
			Kind: kind, Code: e.Code, Cause: oneLine(cause),
			PeakMemory: e.Used.PeakMemory, CPUTime: e.Used.CPU.Microseconds(), RunTime: e.Used.Ran.Microseconds(),
		}
	}
	switch {
	case e.Fault || e.Untried:
		return tell(nodepool.ExitNotStarted, "was not started: "+e.StartError)
	case e.StartError != "":
		return tell(nodepool.ExitCannotStart, "could not start: "+e.StartError)
	case e.Lost:
		return tell(nodepool.ExitLost, "was lost: the machine restarted, or its supervisor was killed")
	case e.Deleted:
		return tell(nodepool.ExitLost, "was stopped, because its directory in the agent's spool was deleted")
	case e.Shutdown:
		return tell(nodepool.ExitShutdown, "was interrupted by the machine's shutdown")
	case e.Interrupted && p.handle.Idle:
		return tell(nodepool.ExitInterrupted, "ran no command, and has given up its room")
	case e.Interrupted, p.handle.OutputBudget == 0 && e.Signaled && !p.killAt.IsZero():
		return tell(nodepool.ExitInterrupted, "")
	case e.CutOff:
		exit := tell(nodepool.ExitSignal, "was killed, because the stream of its input broke")
		exit.Code = 128 + int(syscall.SIGKILL)
		return exit
	case e.Unattended:
		return tell(nodepool.ExitSignal, "was hung up: no client came to give it input within "+quantity.Duration(supervisor.AwaitTime).String())
	case e.MemoryUsed > p.handle.Memory:
		used := (e.MemoryUsed + mebibyte - 1) / mebibyte * mebibyte
		return tell(nodepool.ExitOutOfMemory, fmt.Sprintf("killed for memory: it used %s, over its limit of %s", quantity.Size(used), quantity.Size(p.handle.Memory)))
	case e.MemoryUsed > 0:
		return tell(nodepool.ExitOutOfMemory, fmt.Sprintf("killed for memory: it used all of its limit of %s, and needed more", quantity.Size(p.handle.Memory)))
	case e.Signaled:
		return tell(nodepool.ExitSignal, fmt.Sprintf("was killed by %s, which gives code %d", unix.SignalName(syscall.Signal(e.Code-128)), e.Code))
	case p.handle.OutputBudget == 0: // a supervisor of format 1 does not say whether it was interrupted
		return tell("", "")
	}
	return tell(nodepool.ExitOwn, "")
}
