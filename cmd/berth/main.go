// Command berth is the cluster resource manager's server, agent and command-line client.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands is the command line. A command's Run method may take a context.Context, which ends on
// Ctrl-C or SIGTERM, and *Globals.
type commands struct {
	Globals

	// Jobs

	// Cluster

	// Administration
	Config configCmd `cmd:"" group:"admin" help:"Read, check and change the configuration."`
	Token  tokenCmd  `cmd:"" group:"admin" help:"Create, list and revoke tokens."`

	// Running Berth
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

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	var cli commands
	parser := kong.Must(&cli,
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
		kong.Bind(&cli.Globals),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err == nil {
		err = command.Run()
	}
	return report(ctx, err)
}
