package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

func seconds(d time.Duration) string { return strconv.FormatInt(int64(d/time.Second), 10) }

func cpuTime(e *entry) time.Duration {
	return e.elapsed().Truncate(time.Second) * time.Duration(e.cpus())
}

var accountingFields = []reportField[*entry]{
	{"JobID", -12, (*entry).id},
	{"JobIDRaw", -12, (*entry).rawID},
	{"JobName", 10, func(e *entry) string { return e.Name }},
	{"User", 9, func(e *entry) string { return e.User }},
	{"UID", 6, func(e *entry) string { return uidOf(e.User) }},
	{"Account", 10, func(e *entry) string { return e.Team }},
	{"Partition", 10, func(e *entry) string { return e.Class }},
	{"Cluster", 10, always[*entry](option.Cluster)},
	{"QOS", 10, always[*entry]("")},
	{"State", 10, func(e *entry) string {
		if e.State == model.Running {
			return running.long
		}
		return e.state().long
	}},
	{"ExitCode", 8, (*entry).exitCode},
	{"DerivedExitCode", 15, (*entry).exitCode},
	{"Reason", 22, (*entry).reason},
	{"SystemComment", 15, (*entry).sentence},
	{"Comment", 14, (*entry).comment},
	{"Submit", 19, func(e *entry) string { return moment(e.SubmittedAt, "") }},
	{"Start", 19, func(e *entry) string {
		return moment(e.start(), map[bool]string{false: "Unknown", true: "None"}[e.State.Ended()])
	}},
	{"End", 19, func(e *entry) string { return moment(e.EndedAt, "Unknown") }},
	{"Elapsed", 10, func(e *entry) string { return clock(e.elapsed()) }},
	{"ElapsedRaw", 10, func(e *entry) string { return seconds(e.elapsed()) }},
	{"Timelimit", 10, func(e *entry) string { return e.limit(0, clock) }},
	{"TimelimitRaw", 10, func(e *entry) string { return e.limit(0, func(d time.Duration) string { return seconds(d / 60) }) }},
	{"CPUTime", 10, func(e *entry) string { return clock(cpuTime(e)) }},
	{"CPUTimeRAW", 10, func(e *entry) string { return seconds(cpuTime(e)) }},
	{"TotalCPU", 10, func(e *entry) string {
		used := time.Duration(e.Used.CPUTime)
		if used > 0 && used < time.Hour {
			return fmt.Sprintf("%s.%03d", clock(used)[3:], used.Milliseconds()%1000)
		}
		return clock(used)
	}},
	{"MaxRSS", 10, func(e *entry) string {
		if e.Used.PeakMemory == 0 {
			return ""
		}
		return fmt.Sprint(int64(e.Used.PeakMemory)/quantity.KiB, "K")
	}},
	{"ReqMem", 10, func(e *entry) string { return size(e.Each.Get(quantity.Memory) * int64(e.Processes)) }},
	{"AllocCPUS", 10, func(e *entry) string { return strconv.Itoa(e.cpus()) }},
	{"NCPUS", 10, func(e *entry) string { return strconv.Itoa(e.cpus()) }},
	{"ReqCPUS", 8, func(e *entry) string { return strconv.Itoa(e.cpus()) }},
	{"NNodes", 8, func(e *entry) string { return strconv.Itoa(e.nodes()) }},
	{"AllocNodes", 10, func(e *entry) string { return strconv.Itoa(len(e.Machines)) }},
	{"NTasks", 8, func(e *entry) string { return e.whole().Env["SLURM_NTASKS"] }},
	{"NodeList", 15, func(e *entry) string { return cmp.Or(e.nodeList(), "None assigned") }},
	{"ReqTRES", 10, (*entry).tres},
	{"AllocTRES", 10, func(e *entry) string { return map[bool]string{true: e.tres()}[len(e.Machines) > 0] }},
	{"WorkDir", 20, func(e *entry) string { return e.whole().Workdir }},
}

// sacct shows jobs and tasks. Steps have no records, so a job's own line has what was measured.
func (c *command) sacct(args []string) error {
	options, _, err := c.read(args, "", "account|accounts/A= allclusters/L allocations/X allusers/a brief/b delimiter= duplicates/D endtime/E= format|fields/o= helpformat/e "+
		"jobs/j= name= noconvert nodelist/N= noheader/n parsable/p parsable2/P partition/r= starttime/S= states|state/s= user|uid/u= array")
	if err != nil {
		return err
	} else if options.has("helpformat") {
		c.line("%s", strings.Join(each(accountingFields, func(f reportField[*entry]) string { return f.name }), " "))
		return nil
	}
	format := options.list("format")
	if options.has("brief") {
		format = slices.Concat([]string{"JobID", "State", "ExitCode"}, format)
	} else if len(format) == 0 {
		format = entriesOf([]string{cmp.Or(environment()["SACCT_FORMAT"], "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode")})
	}
	table, err := newReport(accountingFields, format, options)
	if err != nil {
		return err
	}
	ids := slices.Clone(options["jobs"])
	for i := range ids {
		ids[i] = strings.ReplaceAll(ids[i], ".batch", "") // which is the job itself
	}
	if len(ids) == 0 && !options.has("user") && !options.has("allusers") {
		options["me"] = []string{"true"}
	}
	l, err := c.listingOf(options, ids)
	if err != nil {
		return err
	}
	if l.expand = options.has("array"); slices.Contains(l.states, running) {
		l.states = append(l.states, completing)
	}
	for name, bound := range map[string]*time.Time{"starttime": &l.filter.Since, "endtime": &l.filter.Until} {
		if text := cmp.Or(options.last(name), map[bool]string{true: "today"}[name == "starttime" && len(ids) == 0]); text != "" {
			if *bound, err = option.ParseTime(text, time.Now(), option.Today); err != nil {
				return fmt.Errorf("--%s=%s %w", name, text, err)
			}
		}
	}
	if !l.filter.Until.IsZero() && l.filter.Until.Before(l.filter.Since) {
		return errors.New("the start time, which is midnight unless stated, is after the end time")
	}
	table.begin(c.out)
	return c.entries(l, func(e *entry) { table.add(c.out, e) })
}
