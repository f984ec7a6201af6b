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
	// shutdownMark is made when jobsUnit begins to stop, before any signal is sent, and goes when it has stopped.
	shutdownMark = "/run/berth-jobs/stopping"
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
	var mark string
	var err error
	if _, absent := os.Stat(systemdMark); absent == nil {
		root, err = delegatedCgroup(ctx)
		mark = shutdownMark
	} else if err = supervisor.HandDown(cgroupMount); err == nil {
		err = os.MkdirAll(root, 0o755)
	}
	if err != nil {
		return supervisor.Cgroups{}, err
	}
	cgroups, err := supervisor.PrepareCgroups(root)
	cgroups.ShutdownMark = mark
	return cgroups, err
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
		"--property=RuntimeDirectory="+filepath.Base(filepath.Dir(shutdownMark)), "--property=ExecStop=touch "+shutdownMark,
		// Every job ends with the unit, so it must outlast a restart of services after an upgrade, and "pkill sleep".
		"--property=RefuseManualStop=yes", "sh", "-c", "while :; do sleep infinity; done").CombinedOutput()
	if path := find(); path != "" { // perhaps by another agent's doing
		return filepath.Join(cgroupMount, path), nil
	}
	return "", fmt.Errorf("systemd has not started %s: %w", jobsUnit, errors.Join(err, errors.New(oneLine(string(complaint)))))
}
