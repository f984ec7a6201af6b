package slurm

import (
	"cmp"
	"errors"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

var queueFields = []field[*entry]{
	{'i', "JobArrayID", "JOBID", (*entry).id},
	{'A', "JobID", "JOBID", (*entry).rawID},
	{'F', "ArrayJobID", "ARRAY_JOB_ID", func(e *entry) string { return strconv.FormatInt(e.ID, 10) }},
	{'K', "ArrayTaskID", "ARRAY_TASK_ID", func(e *entry) string { return cmp.Or(e.indices(), "N/A") }},
	{'j', "Name", "NAME", func(e *entry) string { return orNull(e.Name) }},
	{'u', "UserName", "USER", func(e *entry) string { return e.User }},
	{'U', "UserID", "UID", func(e *entry) string { return uidOf(e.User) }},
	{'a', "Account", "ACCOUNT", func(e *entry) string { return orNull(e.Team) }},
	{'P', "Partition", "PARTITION", func(e *entry) string { return e.Class }},
	{'t', "StateCompact", "ST", func(e *entry) string { return e.state().short }},
	{'T', "State", "STATE", func(e *entry) string { return e.state().long }},
	{'r', "Reason", "REASON", (*entry).reason},
	{'R', "ReasonList", "NODELIST(REASON)", func(e *entry) string {
		if e.State == model.Deferred || e.State == model.Failed {
			return "(" + e.reason() + ")"
		}
		return e.nodeList()
	}},
	{0, "SystemComment", "SYSTEM_COMMENT", func(e *entry) string { return orNull(e.sentence()) }},
	{'N', "NodeList", "NODELIST", (*entry).nodeList},
	{'B', "BatchHost", "EXEC_HOST", func(e *entry) string { return cmp.Or(cmp.Or(e.Machines...), "n/a") }},
	{'D', "NumNodes", "NODES", func(e *entry) string { return strconv.Itoa(e.nodes()) }},
	{'C', "NumCPUs", "CPUS", func(e *entry) string { return strconv.Itoa(e.cpus()) }},
	{'c', "MinCpus", "MIN_CPUS", func(e *entry) string { return strconv.Itoa(wholeCPUs(e.Each)) }},
	{'m', "MinMemory", "MIN_MEMORY", func(e *entry) string { return size(e.Each.Get(quantity.Memory)) }},
	{'b', "tres-per-node Gres", "TRES_PER_NODE", (*entry).gres},
	{0, "tres-alloc tres", "TRES_ALLOC", (*entry).tres},
	{'M', "TimeUsed", "TIME", func(e *entry) string { return shortClock(e.elapsed()) }},
	{'l', "TimeLimit", "TIME_LIMIT", func(e *entry) string { return e.limit(0, shortClock) }},
	{'L', "TimeLeft", "TIME_LEFT", func(e *entry) string { return e.limit(e.elapsed(), shortClock) }},
	{'V', "SubmitTime", "SUBMIT_TIME", func(e *entry) string { return moment(e.SubmittedAt, "") }},
	{'S', "StartTime", "START_TIME", func(e *entry) string { return moment(cmp.Or(e.start(), e.expected), "N/A") }},
	{'e', "EndTime", "END_TIME", func(e *entry) string { return moment(e.end(), "N/A") }},
	{0, "exit_code", "EXIT_CODE", (*entry).exitCode},
	{'y', "Nice", "NICE", func(e *entry) string { return strconv.Itoa(e.Nice) }},
	{'E', "Dependency", "DEPENDENCY", func(e *entry) string { return orNull(e.dependency()) }},
	{'Z', "WorkDir", "WORK_DIR", func(e *entry) string { return orNull(e.whole().Workdir) }},
	{'o', "Command", "COMMAND", func(e *entry) string { return orNull(e.command()) }},
	{'k', "Comment", "COMMENT", func(e *entry) string { return orNull(e.comment()) }},
	{'f', "Feature", "FEATURES", func(e *entry) string { return orNull(e.features()) }},
	{0, "StdOut", "STDOUT", func(e *entry) string { return e.file(false) }},
	{0, "StdErr", "STDERR", func(e *entry) string { return e.file(true) }},
	{0, "Cluster", "CLUSTER", always[*entry](option.Cluster)},
	{'q', "QOS", "QOS", always[*entry]("(null)")},
	{'v', "Reservation", "RESERVATION", always[*entry]("(null)")},
	{'Y', "SchedNodes", "SCHEDNODES", always[*entry]("(null)")},
	{'p', "Priority", "PRIORITY", always[*entry]("N/A")},
	{'Q', "PriorityLong", "PRIORITY", always[*entry]("N/A")},
}

const (
	// usualColumns are all that the filters and the fields with these letters need of the table of jobs.
	usualLetters = "iAFKjuaPtTrRNDMlL"
	usualColumns = "name,user,team,class,state,processes,held,stopping,time_limit,max_running,array,waiting_indices," +
		"tasks_running,tasks_succeeded,tasks_failed,tasks_cancelled,machines,code,resource,started_at,ended_at,end"
	// recently is how long squeue and scontrol list a job after its end, as Slurm does by default.
	recently = 5 * time.Minute
	// mostEstimates is how many waiting jobs --start asks about, since each is a trial on the scheduler.
	mostEstimates = 100
)

func (c *command) squeue(args []string) error {
	options, ids, err := c.read(args, "[JOBS]", "account/A= all/a array/r Format/O= format/o= hide jobs/j= long/l me name/n= nodelist|nodes/w= "+
		"noheader/h partition/p= sort/S= start states/t= user|users/u=")
	if err != nil {
		return err
	}
	env, usual := environment(), "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
	for name, variable := range map[string]string{"account": "ACCOUNT", "name": "NAMES", "partition": "PARTITION", "sort": "SORT", "states": "STATES", "user": "USERS"} {
		if value := env["SQUEUE_"+variable]; value != "" && !options.has(name) {
			options[name] = []string{value}
		}
	}
	order, states := "P,t", liveStates
	if options.has("start") {
		usual, order, states = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R", "S", []state{pending}
	} else if options.has("long") {
		usual = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
	}
	columns, columnsErr := columnsOf(queueFields, options, env, "SQUEUE", usual)
	lines, sortErr := newSorter(queueFields, cmp.Or(options.last("sort"), order))
	if err := cmp.Or(columnsErr, sortErr); err != nil {
		return err
	}
	title := header(columns)
	for i := range columns { // as in Slurm, a length of time is never cut, though its header is
		columns[i].uncut = columns[i].letter != 0 && strings.ContainsRune("MlL", rune(columns[i].letter))
	}
	l, err := c.listingOf(options, slices.Concat(options["jobs"], ids))
	if err != nil {
		return err
	}
	if l.expand = options.has("array") || env["SQUEUE_ARRAY"] != ""; len(l.states) == 0 {
		l.states = states
	}
	if ended := slices.ContainsFunc(l.states, func(s state) bool { return slices.Contains(endedStates, s) }); len(l.refs) == 0 && ended {
		l.filter.Since = time.Now().Add(-recently)
	} else if len(l.refs) == 0 {
		l.filter.State = client.Live
	}
	shown := slices.Concat(each(columns, func(c column[*entry]) *field[*entry] { return c.field }), lines.keys)
	if !slices.ContainsFunc(shown, func(f *field[*entry]) bool {
		return f.letter == 0 || !strings.ContainsRune(usualLetters, rune(f.letter))
	}) {
		l.columns = usualColumns
	}
	estimates := 0
	err = c.entries(l, func(e *entry) {
		if e.expected = (time.Time{}); options.has("start") && e.State == model.Deferred {
			if estimates++; estimates <= mostEstimates {
				e.expected = c.expectedStart(e.ID)
			}
		}
		lines.add(columns, e)
	})
	if err != nil {
		return err
	} else if len(l.refs) == 1 && l.known == 0 && len(l.users)+len(l.classes) == 0 {
		return errors.New("slurm_load_jobs error: " + errNoSuchJob.Error()) // tools look for these words
	} else if estimates > mostEstimates {
		c.say("only the oldest %d waiting jobs have estimates: choose others with --me or --jobs", mostEstimates)
	}
	if options.has("long") && !options.has("noheader") {
		c.line("%s", time.Now().Format(dateLine))
	}
	c.print(options, title, lines.sorted())
	return nil
}

// print leaves a failed write for the flush to report.
func (c *command) print(options stated, header []byte, lines [][]byte) {
	if !options.has("noheader") {
		_, _ = c.out.Write(header)
	}
	for _, text := range lines {
		_, _ = c.out.Write(text)
	}
}

// expectedStart is the zero time if nothing is known, as when the job has just ended.
func (c *command) expectedStart(id int64) time.Time {
	why, err := c.api.Explain(c.ctx, id)
	if err != nil {
		c.say("warning: job %d has no estimate: %v", id, err)
	}
	return startOf(&why)
}

// uidOf looks on this machine.
func uidOf(name string) string {
	if account, err := user.Lookup(name); err == nil {
		return account.Uid
	}
	return "N/A"
}
