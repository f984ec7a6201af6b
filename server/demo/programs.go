package demo

import (
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// A part is one process of a made-up program: it draws a progress bar for some time, and then ends as it was cast to.
type part struct {
	began  time.Time
	length time.Duration // 0 ends at once; a service's has none, and no ending
	last   string        // the line that it ends with
	ending *client.Exit

	drawn   time.Time
	signals int32
	sent    int64 // bytes of output
	unsent  []byte
	healthy bool // and not yet reported so
	exit    *client.Exit
}

const (
	green, red, faint, plain = "\x1b[32m", "\x1b[1;31m", "\x1b[2m", "\x1b[m"
	// crashVariable, in an environment, makes each process fail with its value as the last line.
	crashVariable = "DEMO_CRASH"
	// headStart is how many frames are rendered at once, so that the sample's array is well under way.
	headStart = 240
)

// cast decides how a process will go. Those of the sample's own jobs have more bad luck than their retries.
func cast(launch client.Launch, grant client.Grant, standing bool) *part {
	p, task := &part{began: time.Now(), last: green + "done" + plain}, int64(grant.Task)
	took, memory := time.Duration(20+task*7%25)*time.Second, grant.Resources.Get(quantity.Memory)
	p.ending = &client.Exit{Kind: nodepool.ExitOwn, PeakMemory: (1200 + task*37%900) * quantity.MiB, CPUTime: took.Microseconds() * 9 / 10, RunTime: took.Microseconds()}
	fail := func(kind nodepool.ExitKind, code int, line string) {
		p.ending.Kind, p.ending.Code, p.last = kind, code, red+line+plain
	}

	switch program := append(launch.Command, "")[0]; {
	case launch.Env[crashVariable] != "":
		fail(nodepool.ExitOwn, 1, launch.Env[crashVariable])
	case launch.Check != nil:
		p.ending, p.healthy = nil, true
		p.say("listening on the ports %v\n", grant.Ports)
	case program == "genomics":
		p.say("%s%s, sample %d%s\n", faint, strings.Join(launch.Command, " "), task, plain)
		if launch.Command[len(launch.Command)-1] != "align" {
			break
		} else if task%41 == 13 && memory < 6*quantity.GiB {
			fail(nodepool.ExitOutOfMemory, 137, "Killed")
			p.ending.PeakMemory, p.ending.Cause = memory, "killed for memory: it used all of its limit of "+quantity.Size(memory).String()+", and needed more"
		} else if standing && 180 <= task && task < 188 {
			fail(nodepool.ExitOwn, 2, fmt.Sprintf("error: /data/reads/%d.fastq: stale file handle", task))
		}
	case program == "render":
		if p.say("%sloading the scene for frame %d%s\n", faint, task, plain); task > headStart {
			p.length = took
		}
		if standing && task%97 == 60 {
			fail(nodepool.ExitOwn, 1, "error: the licence server did not answer")
		}
	default:
		p.last, p.ending = "", &client.Exit{Kind: nodepool.ExitCannotStart, Code: 126, Cause: "could not start: the demo's machines run nothing"}
	}
	return p
}

func (p *part) say(format string, args ...any) { p.unsent = fmt.Appendf(p.unsent, format, args...) }

func (p *part) act(now time.Time) {
	const width = 30
	if p.exit != nil || p.ending == nil {
		return
	}
	over := now.Sub(p.began) >= p.length
	if p.length > 0 && (over || now.Sub(p.drawn) >= actEvery) {
		done := min(float64(now.Sub(p.began))/float64(p.length), 1)
		p.say("\r%s%s%s%s %3.0f%%", green, strings.Repeat("█", int(done*width)), plain, strings.Repeat("░", width-int(done*width)), 100*done)
		if p.drawn = now; over {
			p.say("\n")
		}
	}
	if over {
		if p.exit = p.ending; p.last != "" {
			p.say("%s\n", p.last)
		}
	}
}
