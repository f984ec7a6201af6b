// Command berth is the cluster resource manager's server, agent and command-line client.
package main

import (
	"context"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"
)

// commands is the command line. A command's Run method may take a context.Context, which ends on
// Ctrl-C or SIGTERM, and *Globals.
type commands struct {
	Globals

	// Jobs
	Submit   submitCmd   `cmd:"" group:"jobs" help:"Submit a job, and see at once where it runs or why it waits."`
	Run      runCmd      `cmd:"" group:"jobs" help:"Run a command, print its output and exit with its code."`
	Exec     execCmd     `cmd:"" group:"jobs" help:"Run a command inside one of your running jobs."`
	Jobs     jobsCmd     `cmd:"" group:"jobs" help:"List jobs."`
	Job      jobCmd      `cmd:"" group:"jobs" help:"Show a job and its timeline."`
	Tasks    tasksCmd    `cmd:"" group:"jobs" help:"List an array's tasks, with how each ended and what it used."`
	Services servicesCmd `cmd:"" group:"jobs" help:"List services with their endpoints, or show one with its update and its crashes."`
	Logs     logsCmd     `cmd:"" group:"jobs" help:"Print a job's output."`
	Why      whyCmd      `cmd:"" group:"jobs" help:"Explain why a job waits, and what would start it."`
	Wait     waitCmd     `cmd:"" group:"jobs" help:"Wait until jobs have started or ended."`
	Change   changeCmd   `cmd:"" group:"jobs" help:"Change a job's request."`
	Retry    retryCmd    `cmd:"" group:"jobs" help:"Run again what did not succeed of a finished job."`
	Signal   signalCmd   `cmd:"" group:"jobs" help:"Send a signal to running jobs or tasks."`
	Requeue  requeueCmd  `cmd:"" group:"jobs" help:"Stop running jobs or tasks, and have them wait again."`
	Pause    pauseCmd    `cmd:"" group:"jobs" help:"Let jobs start nothing more until they are resumed."`
	Resume   resumeCmd   `cmd:"" group:"jobs" help:"Let paused jobs go on."`
	Release  releaseCmd  `cmd:"" group:"jobs" help:"End plain allocations as succeeded."`
	Cancel   cancelCmd   `cmd:"" group:"jobs" help:"End jobs or tasks as cancelled."`
	Process  processCmd  `cmd:"" group:"jobs" help:"Speak for one process of a job."`

	// Cluster
	Deferrals deferralsCmd `cmd:"" group:"cluster" help:"Sum up the waiting work by class and reason."`
	Machines  machinesCmd  `cmd:"" group:"cluster" help:"List, import, drain and remove machines."`
	Pools     poolsCmd     `cmd:"" group:"cluster" help:"Show the nodepools and their use."`
	Classes   classesCmd   `cmd:"" group:"cluster" help:"Show the classes and their use."`
	Shares    sharesCmd    `cmd:"" group:"cluster" help:"Show what each class, team and user wants, is due and holds."`
	Usage     usageCmd     `cmd:"" group:"cluster" help:"Report resource-hours and waiting time."`
	Events    eventsCmd    `cmd:"" group:"cluster" help:"Print changes as they happen."`
	UI        uiCmd        `cmd:"" group:"cluster" help:"Print a one-time link that signs in to the dashboard."`

	// Administration
	Config configCmd `cmd:"" group:"admin" help:"Read, check and change the configuration."`
	Token  tokenCmd  `cmd:"" group:"admin" help:"Create, list and revoke tokens."`
	Login  loginCmd  `cmd:"" group:"admin" help:"Keep a server's address and your token, so that no variables are needed."`
	Logout logoutCmd `cmd:"" group:"admin" help:"Forget them."`
	Whoami whoamiCmd `cmd:"" group:"admin" help:"Show who your token stands for."`

	Simulate simulateCmd `cmd:"" group:"admin" help:"Play a workload on the scheduler, to compare configurations."`

	// Running Berth
	Serve      serveCmd      `cmd:"" group:"run" help:"Run the server: the scheduler, the API and the dashboard."`
	Agent      agentCmd      `cmd:"" group:"run" help:"Offer this machine to the cluster, and run the jobs placed on it."`
	Backup     backupCmd     `cmd:"" group:"run" help:"Save the database to a file; the server may be running."`
	Restore    restoreCmd    `cmd:"" group:"run" help:"Load a backup into a new database or data directory."`
	Move       moveCmd       `cmd:"" group:"run" help:"Move the data to another database, losing nothing."`
	Slurm      slurmCmd      `cmd:"" group:"run" help:"Install Slurm's commands: sbatch, srun, squeue and the rest."`
	Completion completionCmd `cmd:"" group:"run" help:"Print a shell completion script."`
	Complete   completeCmd   `cmd:"" hidden:""`
}

// version is set by the release build.
var version string

func versionText() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(devel)"
}

func main() {
	code, ran := runSlurm(os.Args[0], os.Args[1:])
	if !ran {
		code = run(os.Args[1:])
	}
	os.Exit(code)
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	for _, arg := range args {
		if !utf8.ValidString(arg) { // kong would replace the bytes, and so run another command
			return report(ctx, fail(exitUsage, "the argument %q is not UTF-8 text, which is all that Berth can pass on", arg))
		}
	}
	cli, globals := grammar(args[0])
	parser := kong.Must(cli,
		kong.Name("berth"),
		kong.Description("Berth shares a cluster's machines among jobs, and says why each waiting job waits."),
		kong.Vars{"version": "berth " + versionText()},
		kong.ExplicitGroups([]kong.Group{
			{Key: "jobs", Title: "Jobs"},
			{Key: "cluster", Title: "Cluster"},
			{Key: "admin", Title: "Administration"},
			{Key: "run", Title: "Running Berth"},
		}),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(globals),
	)
	command, err := parser.Parse(args)
	if err == nil {
		err = profiled(func() error { return command.Run() })
	}
	return report(ctx, err)
}

// grammar returns commands, cut down to one if the first argument names it: kong takes 4 ms to read
// the tags of them all, which would be half of a short command's life. Completion needs them all.
func grammar(first string) (cli any, globals *Globals) {
	for field := range reflect.TypeFor[commands]().Fields() {
		if !field.Anonymous && field.Name != "Complete" && strings.ToLower(field.Name) == first {
			shared := reflect.StructField{Name: "Globals", Type: reflect.TypeFor[Globals](), Tag: `embed:""`}
			one := reflect.New(reflect.StructOf([]reflect.StructField{shared, field}))
			return one.Interface(), one.Elem().Field(0).Addr().Interface().(*Globals)
		}
	}
	all := new(commands)
	return all, &all.Globals
}

// profiled runs a command, and writes its CPU profile to the file that BERTH_CPU_PROFILE names, if any.
func profiled(command func() error) error {
	if path := os.Getenv("BERTH_CPU_PROFILE"); path != "" {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return command()
}
