package accept

import (
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
)

// checkEntering checks the fields that leave processes idle, or connect one to a client.
func checkEntering(r *model.Request, s *model.Shape) *model.Error {
	e, connected := r.StatedExec(), "stdin"
	if e.PTY {
		connected = "pty"
	}
	commanded := len(e.Command)+len(e.DriverCommand)+len(e.Script) > 0
	switch {
	case e.Service != nil && (e.Once || e.Idle || e.Stdin || e.PTY):
		return model.Refuse(model.Invalid, "service", "runs its command on every process, by itself; leave out once, idle, stdin and pty")
	case e.Idle && commanded:
		return model.Refuse(model.Invalid, "idle", "is given with a command; to run one while the other processes are idle, use once")
	case e.Once && !commanded:
		return model.Refuse(model.Invalid, "once", "needs a command; for processes that are all idle, use idle")
	case e.Once && s.Driver != nil:
		return model.Refuse(model.Invalid, "once", "is given with a driver; leave that out, since process 0 takes its part")
	case e.Once && s.Policy == config.FairShare && s.Processes > 1:
		return model.Refuse(model.Invalid, "once", "is for processes that start together, and a FAIR_SHARE job's do not; use a class of another policy")
	case !e.Stdin && !e.PTY:
	case !commanded:
		return model.Refuse(model.Invalid, connected, "needs a command")
	case r.IsArray():
		return model.Refuse(model.Invalid, connected, "is for one command, and an array has many; give each task its input in a file")
	case s.Policy == config.FairShare || e.Requeue || e.Retries != nil && *e.Retries > 0:
		return model.Refuse(model.Invalid, connected, "is for a command that runs once, since its input cannot be read again; leave out requeue and retries, and use no FAIR_SHARE class")
	case e.PTY && e.Stdout+e.Stderr != "":
		return model.Refuse(model.Invalid, connected, "sends all output to the terminal; leave out stdout and stderr")
	}
	return nil
}
