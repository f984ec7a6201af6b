package slurm

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/hostlist"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// entry is what Slurm calls a job: a whole one, one task of an array, or all of an array's that wait.
// For a task, the row's state, times, machines and outcome are the task's.
type entry struct {
	client.JobRow
	tasks         string             // their indices; empty unless the job is an array
	index         int32              // of a single task, or else -1
	now, expected time.Time          // the latter of a waiting job's start, if that has been asked
	whole         func() *client.Job // fetched when first needed; empty if that fails, which ends the listing
}

// id is 41, 41_7 or 41_[8-99%4].
func (e *entry) id() string {
	id := strconv.FormatInt(e.ID, 10)
	if e.index >= 0 {
		return id + "_" + e.tasks
	} else if e.tasks != "" {
		return id + "_[" + e.indices() + "]"
	}
	return id
}

func (e *entry) indices() string {
	if e.index < 0 && e.MaxRunning > 0 && e.tasks != "" {
		return e.tasks + "%" + strconv.Itoa(e.MaxRunning)
	}
	return e.tasks
}

func (e *entry) rawID() string {
	if e.index >= 0 {
		return strconv.FormatInt(option.RawID(e.ID, e.index), 10)
	}
	return strconv.FormatInt(e.ID, 10)
}

// state is one of Slurm's.
type state struct{ long, short string }

var (
	pending     = state{"PENDING", "PD"}
	running     = state{"RUNNING", "R"}
	completing  = state{"COMPLETING", "CG"}
	completed   = state{"COMPLETED", "CD"}
	cancelled   = state{"CANCELLED", "CA"}
	failed      = state{"FAILED", "F"}
	timeout     = state{"TIMEOUT", "TO"}
	outOfMemory = state{"OUT_OF_MEMORY", "OOM"}
	nodeFail    = state{"NODE_FAIL", "NF"}

	liveStates  = []state{pending, running, completing}
	endedStates = []state{completed, cancelled, failed, timeout, outOfMemory, nodeFail}
	// No job is ever in these, but tools ask for them.
	otherStates = []state{
		{"SUSPENDED", "S"}, {"CONFIGURING", "CF"}, {"PREEMPTED", "PR"}, {"BOOT_FAIL", "BF"}, {"DEADLINE", "DL"}, {"REQUEUED", "RQ"}, {"RESIZING", "RS"},
		{"REVOKED", "RV"}, {"SPECIAL_EXIT", "SE"}, {"STOPPED", "ST"}, {"SIGNALING", "SI"}, {"STAGE_OUT", "SO"}, {"REQUEUE_HOLD", "RH"}, {"REQUEUE_FED", "RF"}, {"RESV_DEL_HOLD", "RD"},
	}
)

func parseStates(words []string) (states []state, _ error) {
	known := slices.Concat(liveStates, endedStates, otherStates)
	for _, word := range words {
		if strings.EqualFold(word, "all") {
			return known, nil
		}
		i := slices.IndexFunc(known, func(s state) bool { return strings.EqualFold(word, s.long) || strings.EqualFold(word, s.short) })
		if i < 0 {
			return nil, fmt.Errorf("%s is not a job's state: use such as PENDING, RUNNING, COMPLETED or all", prose.Quote(word))
		}
		states = append(states, known[i])
	}
	return states, nil
}

func (e *entry) state() state {
	switch {
	case e.State == model.Deferred:
		return pending
	case e.State == model.Running && e.Stopping > 0 && e.Stopping == e.Held:
		return completing
	case e.State == model.Running:
		return running
	case e.State == model.Succeeded:
		return completed
	case e.State == model.Cancelled:
		return cancelled
	}
	return cmp.Or(map[model.End]state{model.EndTimeLimit: timeout, model.EndOutOfMemory: outOfMemory, model.EndMachineLost: nodeFail}[e.End], failed)
}

// reasons has Slurm's nearest word for each deferral code. A % stands for the resource.
var reasons = map[model.Code]string{
	model.PoolEmpty: "PartitionConfig", model.NoMatchingHost: "BadConstraints", model.NoHostLargeEnough: "PartitionConfig", model.NoHostOfSize: "BadConstraints",
	model.PoolTooSmall: "PartitionNodeLimit", model.ExceedsLimit: "QOSMax%PerJobLimit", model.DependencyFailed: "DependencyNeverSatisfied",
	model.JobPaused: "JobHeldUser", model.ClassPaused: "PartitionDown", model.HostsUnavailable: "ReqNodeNotAvail", model.AtMaximum: "PartitionConfig",
	model.AwaitingDependency: "Dependency", model.NotBefore: "BeginTime", model.Throttled: "JobArrayTaskLimit", model.AwaitingPreemption: "Resources",
	model.AllotmentReached: "QOSMaxMemoryPerUser", model.UserLimitReached: "QOSMax%PerUserLimit", model.TeamLimitReached: "AssocGrp%Limit",
	model.LimitReached: "QOSGrp%Limit", model.DriverShareReached: "QOSResourceLimit", model.RampingUp: "BeginTime", model.FairShareReached: "Priority",
	model.HostsBusy: "Resources", model.MaintenanceAhead: "Reservation", model.GuaranteeHeadroom: "Reservation", model.HeldForJob: "Priority", model.BeingScheduled: "None",
	model.UpdateHalted: "JobLaunchFailure",
}

func (e *entry) reason() string {
	if e.State == model.Failed {
		return cmp.Or(map[model.End]string{
			model.EndTimeLimit: "TimeLimit", model.EndOutOfMemory: "OutOfMemory", model.EndMachineLost: "NodeDown", model.EndCannotStart: "JobLaunchFailure",
		}[e.End], "NonZeroExitCode")
	} else if e.State != model.Deferred {
		return "None"
	}
	word := cmp.Or(reasons[e.Code], "None")
	if !strings.Contains(word, "%") {
		return word
	}
	return strings.Replace(word, "%", cmp.Or(map[string]string{quantity.CPU: "Cpu", quantity.Memory: "Mem", "jobs": "Jobs"}[e.Resource], "GRES"), 1)
}

func (e *entry) nodeList() string { return hostlist.Compress(e.Machines) }

func (e *entry) nodes() int { return cmp.Or(len(e.Machines), e.Processes) }

func (e *entry) cpus() int {
	return max(1, option.Part(int(e.Each.Get(quantity.CPU))*e.Processes, 1000))
}

func (e *entry) gres() string {
	if gpus := e.Each.Get(quantity.GPU); gpus > 0 {
		return "gres:gpu:" + quantity.Format(quantity.GPU, gpus)
	}
	return "N/A"
}

func (e *entry) tres() string {
	tres := fmt.Sprintf("cpu=%d,mem=%s,node=%d", e.cpus(), size(e.Each.Get(quantity.Memory)*int64(e.Processes)), e.nodes())
	if gpus := e.Each.Get(quantity.GPU); gpus > 0 {
		tres += ",gres/gpu=" + quantity.Format(quantity.GPU, gpus*int64(e.Processes))
	}
	return tres
}

func (e *entry) elapsed() time.Duration {
	if e.State == model.Deferred || e.StartedAt.IsZero() {
		return 0
	} else if e.State.Ended() {
		return max(0, e.EndedAt.Sub(e.StartedAt))
	}
	return max(0, e.now.Sub(e.StartedAt))
}

// limit spells what is left of the time limit once so much has gone.
func (e *entry) limit(gone time.Duration, spell func(time.Duration) string) string {
	if e.TimeLimit == 0 {
		return "UNLIMITED"
	}
	return spell(max(0, time.Duration(e.TimeLimit)-gone.Truncate(time.Second)))
}

func (e *entry) start() time.Time {
	if e.State == model.Deferred {
		return time.Time{}
	}
	return e.StartedAt
}

// end is when it has ended, or at the latest will.
func (e *entry) end() time.Time {
	if e.State == model.Running && e.TimeLimit > 0 {
		return e.StartedAt.Add(time.Duration(e.TimeLimit))
	}
	return e.EndedAt
}

// exitCode is CODE:SIGNAL.
func (e *entry) exitCode() string {
	code := *cmp.Or(e.ExitCode, new(int))
	if code > 128 && e.End != model.EndExit {
		return fmt.Sprintf("0:%d", code-128)
	}
	return fmt.Sprintf("%d:0", code)
}

func (e *entry) dependency() string {
	return prose.Join(e.whole().After, ",", func(d client.Dependency) string {
		for kind, on := range option.Triggers {
			if on == d.On {
				return fmt.Sprint(kind, ":", d.Job)
			}
		}
		return fmt.Sprint(d.On, ":", d.Job)
	})
}

func (e *entry) command() string {
	job := e.whole()
	return cmp.Or(job.Env[scriptVariable], strings.Join(job.Command, " "))
}

func (e *entry) comment() string { return e.whole().Env["SLURM_JOB_COMMENT"] }

func (e *entry) features() string {
	return prose.Join(e.whole().Constraints, "&", model.Constraint.String)
}

// sentence is Berth's own account of why it waits, or of how it ended.
func (e *entry) sentence() string {
	if e.State == model.Deferred {
		return e.Message
	}
	return e.Cause
}

// file returns where its output, or its standard error, goes.
func (e *entry) file(errors bool) string {
	job := e.whole()
	pattern := job.Stdout
	if errors {
		pattern = cmp.Or(job.Stderr, pattern)
	}
	path, fields, err := model.OutputPath(pattern, model.OutputNames{Job: model.JobID(e.ID), Task: max(0, e.index), Name: e.Name, User: e.User, Machine: cmp.Or(e.Machines...)})
	if err != nil || strings.Contains(fields, "a") && e.index < 0 && e.Array != "" || strings.Contains(fields, "N") && len(e.Machines) == 0 {
		path = pattern // it is not known yet
	}
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(job.Workdir, path)
	}
	return orNull(path)
}
