package supervisor

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestSharedMemoryCountsOnce(t *testing.T) {
	spec := script(t, `exec perl -e '$x = "x"; $x x= 30 << 20; for (1..5) { fork or sleep(2), exit }; 1 while wait > 0'`)
	spec.Memory = 64 << 20
	if exit := finish(start(t, spec)); exit != (Exit{}) {
		t.Errorf("got %+v", exit)
	}
}

func TestNiceStandsInForWeight(t *testing.T) {
	spec := script(t, `until [ "$(nice)" = 19 ]; do sleep 0.02; done; echo done`)
	spec.Nice = 19
	p := start(t, spec)
	eventually(t, "it is niced", func() bool { return output(t, p) == "done\n" })
}

// Without root and a cgroup v2 memory controller, this tests the watcher that an agent would use instead.
func TestLimitsAsAnAgentSetsThem(t *testing.T) {
	spec := script(t, `echo $$; until [ -e go ]; do sleep 0.02; done; perl -e '$x = "x"; $x x= 200 << 20; sleep 600'; sleep 600`)
	spec.Memory, spec.Weight = 32<<20, 250
	if parent, err := PrepareCgroups("/sys/fs/cgroup"); err == nil {
		spec.Cgroup = filepath.Join(parent, "test-"+strconv.Itoa(os.Getpid()))
	}
	if os.Geteuid() == 0 {
		spec.Account = &Account{UID: 65534, GID: 65534}
		if err := errors.Join(os.Chmod(spec.Home, 0o755), os.Chmod(filepath.Dir(spec.Home), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	p := start(t, spec)
	pid := printedPID(t, p)
	if spec.Cgroup != "" {
		in, _ := readProc(pid, "cgroup")
		weight, _ := os.ReadFile(filepath.Join(spec.Cgroup, "cpu.weight"))
		if !strings.Contains(string(in), filepath.Base(spec.Cgroup)) || string(weight) != "250\n" {
			t.Errorf("it is in %q, with weight %q", in, weight)
		}
		t.Log("in cgroup", spec.Cgroup)
	}
	if err := os.WriteFile(filepath.Join(spec.Home, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if exit := finish(p); exit.Code != 137 || exit.MemoryUsed < spec.Memory {
		t.Errorf("got %+v", exit)
	}
	if err := p.Remove(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(spec.Cgroup); err == nil {
		t.Error("its cgroup is left")
	}
}
