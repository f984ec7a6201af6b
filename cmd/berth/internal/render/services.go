package render

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
)

// Services prints a table of services.
func Services(w io.Writer, list client.ServiceList) {
	if len(list.Services) == 0 {
		Line(w, "No services. 'berth submit --service --name NAME -- COMMAND' starts one.")
		return
	}
	t := fittedTable(w, "NAME", "JOB", "USER", "CONDITION", "HEALTHY", "CRASHES", "ENDPOINTS", "NOTES")
	for _, s := range list.Services {
		const most = 3
		healthy := healthyAddresses(s)
		if len(healthy) > most {
			healthy = append(healthy[:most], "…")
		}
		t.Row(s.Name, number(s.Job), s.User, string(s.Condition), fmt.Sprintf("%d/%d", s.Healthy, s.Processes), number(s.Crashes), strings.Join(healthy, ","), phrase("; ", updateOf(s), waitOf(s)))
	}
	t.Flush()
}

func healthyAddresses(s client.Service) (addresses []string) {
	for _, e := range s.Endpoints {
		if e.Healthy && len(e.Ports) > 0 {
			addresses = append(addresses, net.JoinHostPort(e.Machine, number(e.Ports[0])))
		} else if e.Healthy {
			addresses = append(addresses, e.Machine)
		}
	}
	return addresses
}

func updateOf(s client.Service) string {
	if s.Update == nil {
		return ""
	}
	return fmt.Sprintf("%d of %d updated to version %d", s.Update.Updated, s.Processes, s.Version)
}

func waitOf(s client.Service) string {
	if s.Deferral == nil {
		return ""
	}
	return string(s.Deferral.Code) + ": " + s.Deferral.Message
}

// Endpoints prints where a service's healthy processes are.
func Endpoints(w io.Writer, s client.Service) {
	for _, address := range healthyAddresses(s) {
		Line(w, "%s", address)
	}
}

// Service prints all that is known of one.
func Service(w io.Writer, s client.Service) {
	Line(w, "%s (job %d, of %s) is %s, with %d of %s healthy", s.Name, s.Job, s.User, s.Condition, s.Healthy, prose.Count(s.Processes, "process"))
	t := NewTable(w)
	t.Field("Update", updateOf(s))
	t.Field("Waiting", waitOf(s))
	t.Field("Crashes", when(s.Crashes > 0, number(s.Crashes)))
	if t.Flush(); len(s.Endpoints)+len(s.Leaving) > 0 {
		t = section(w, "Processes", "INDEX", "VERSION", "MACHINE", "PORTS", "HEALTH", "STARTED")
		for i, e := range slices.Concat(s.Endpoints, s.Leaving) {
			health := cmp.Or(when(i >= len(s.Endpoints), "leaving"), phrase(", ", cmp.Or(when(e.Healthy, "healthy"), "starting"), when(e.Moving, "to be moved")))
			t.Row(number(e.Index), number(e.Version), e.Machine, strings.Join(prose.Numbers(e.Ports), ","), health, Time(e.StartedAt))
		}
		t.Flush()
	}
	halted := cmp.Or(s.Update, new(client.Update)).Halted
	if halted != nil {
		crash(w, "The update halted", *halted)
	}
	for _, c := range s.LastCrashes {
		if halted == nil || c.Serial != halted.Serial {
			crash(w, "Version "+number(c.Version)+" crashed", c)
		}
	}
	if halted != nil {
		heading(w, "'berth change %d --roll-back' returns to the old version, and 'berth resume %[1]d' tries the new one again.", s.Job)
	} else if s.Deferral != nil {
		heading(w, "'berth why %d' says more, and what would help.", s.Job)
	}
}

func crash(w io.Writer, title string, c client.Crash) {
	heading(w, "%s at %s%s: %s", title, Time(c.At), when(c.InARow > 1, fmt.Sprintf(" (%d times in a row)", c.InARow)), c.Cause)
	const most = 10
	lines := slices.Collect(strings.Lines(c.Output))
	for _, line := range lines[max(0, len(lines)-most):] {
		Line(w, "  | %s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}

// serviceSettings describes a request's service in a line.
func serviceSettings(s *model.ServiceSpec) string {
	if s == nil {
		return ""
	}
	c := s.Health.WithDefaults()
	checked := phrase("", when(c.HTTP != "", "GET "+c.HTTP), when(c.TCP, "a connection"), words(c.Command))
	checked = when(checked != "", fmt.Sprintf("checked by %s every %s, to pass within %s and fail at most %d in a row", checked, c.Every, c.StartWithin, c.Failures-1))
	return phrase("; ", "kept running", checked, when(s.StopFirst, "each process stops before its replacement starts"))
}
