package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/agent/internal/supervisor"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// systemdMark exists where systemd is the init system, and so owns the hierarchy: see sd_booted(3).
	systemdMark = "/run/systemd/system"
	jobsUnit    = "berth-jobs.service"
)

// prepareCgroups returns the cgroups for jobs, or says why there are none.
func prepareCgroups(ctx context.Context) (supervisor.Cgroups, error) {
	if _, err := os.Stat(filepath.Join(cgroupMount, "cgroup.controllers")); err != nil {
		return supervisor.Cgroups{}, fmt.Errorf("%s is not cgroup v2", cgroupMount)
	}
	if os.Geteuid() != 0 {
		return supervisor.Cgroups{}, errors.New("cgroups need root")
	}
	root := filepath.Join(cgroupMount, "berth")
	var err error
	if _, absent := os.Stat(systemdMark); absent == nil {
		root, err = delegatedCgroup(ctx)
	} else if err = supervisor.HandDown(cgroupMount); err == nil {
		err = os.MkdirAll(root, 0o755)
	}
	if err != nil {
		return supervisor.Cgroups{}, err
	}
	return supervisor.PrepareCgroups(root)
}

// delegatedCgroup has systemd keep a unit for jobs, apart from the agent's so that it outlasts a restart of
// that. At a shutdown it is stopped first, while the network and the agent are there to report what it interrupts.
func delegatedCgroup(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	find := func() string {
		path, _ := exec.CommandContext(ctx, "systemctl", "show", "--property=ControlGroup", "--value", jobsUnit).Output() // none is empty too
		return strings.TrimSpace(string(path))
	}
	if path := find(); path != "" {
		return filepath.Join(cgroupMount, path), nil
	}
	complaint, err := exec.CommandContext(ctx, "systemd-run", "--quiet", "--collect", "--unit="+jobsUnit, "--description=Berth's jobs",
		"--property=Type=exec", "--property=Delegate=yes", "--property=OOMPolicy=continue", "--property=TasksMax=infinity",
		"--property=After=berth-agent.service network-online.target remote-fs.target nss-user-lookup.target",
		"sleep", "infinity").CombinedOutput()
	if path := find(); path != "" { // perhaps by another agent's doing
		return filepath.Join(cgroupMount, path), nil
	}
	return "", fmt.Errorf("systemd has not started %s: %w", jobsUnit, errors.Join(err, errors.New(oneLine(string(complaint)))))
}
