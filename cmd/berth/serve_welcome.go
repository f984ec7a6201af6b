package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/admintoken"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/server"
	"github.com/berth/berth/server/demo"
)

// welcome tells a person what to do next.
type welcome struct {
	url    string
	admin  admintoken.Token
	public bool       // other machines can reach it
	demo   *demo.Demo // nil for a real server
}

func (w welcome) print(ctx context.Context, instance *server.Server) {
	terminal := isTerminal(os.Stdout)
	if (!terminal && w.demo == nil) || instance.AwaitLeader(ctx) != nil {
		return
	}
	berth := invocation()
	var text strings.Builder
	fmt.Fprintf(&text, "\nBerth is running at %s\n\n", w.url)
	// A link signs in as the admin, so it must stay out of logs.
	if terminal && w.admin.Secret != "" {
		if link, err := instance.Ops.SignInLink(ctx, w.admin.Caller); err == nil {
			fmt.Fprintf(&text, "Open the dashboard (this link signs you in, once):\n  %s%s\n\n", w.url, link.Path)
		}
	}
	text.WriteString("In another terminal, try:\n")
	if saved, _ := savedLogin(); w.url != defaultURL || saved.URLs != nil {
		fmt.Fprintf(&text, "  export BERTH_URL=%s\n", w.url)
	}
	for _, step := range w.steps() {
		fmt.Fprintf(&text, "  %s %-31s # %s\n", berth, step.command, step.purpose)
	}
	if w.admin.File != "" {
		fmt.Fprintf(&text, "\nThe admin token for the REST API is in %s\n", w.admin.File)
	}
	if w.demo != nil {
		text.WriteString("This is a demo: its machines are made up, and Ctrl-C discards it all.\n")
	}
	fmt.Println(text.String())
}

type suggestion struct{ command, purpose string }

func (w welcome) steps() []suggestion {
	if w.demo == nil {
		agent := "agent"
		if os.Geteuid() == 0 {
			agent += " --run-as nobody" // no job runs as root
		}
		first := suggestion{agent, "let this machine run jobs"}
		if w.public {
			first = suggestion{"token create --role join", "print the line that brings a machine in"}
		}
		return []suggestion{
			first,
			{"run -- echo hello", "run one"},
			{"ui", "a new link to the dashboard"},
		}
	}
	tooLarge := w.demo.Examples[nodepool.NoHostLargeEnough]
	return []suggestion{
		{"deferrals", "what is waiting, and why"},
		{fmt.Sprint("why ", tooLarge), "a job that no host has the memory for"},
		{fmt.Sprint("why ", tooLarge, " --apply 1"), "mend it with a checked remedy"},
		{fmt.Sprint("why ", w.demo.Examples[nodepool.HeldForJob]), "free GPUs that are held for a larger job"},
		{"submit --memory 8GiB --cpu 2", "a job of your own"},
		{"shares", "who is due what"},
		{"ui", "a link that signs in to the dashboard"},
	}
}

// invocation is how this program was started, as one would type it again.
func invocation() string {
	if strings.Contains(os.Args[0], string(filepath.Separator)+"go-build") {
		return "go run ./cmd/berth"
	}
	return os.Args[0]
}
