package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/berth/berth/cmd/berth/internal/slurm/option"
	"github.com/berth/berth/nodepool/model"
)

// pidFile, followed by BERTH_PROCESS_ID, names the file beside a script that has its process id. See signalScript.
const pidFile = "batch-pid-"

// launchScript is the process of a batch job. It runs the script with Slurm's variables, and stays to send each signal
// where Slurm would: to the steps, and not to the shell that it would end.
func (c *command) launchScript(args []string) error {
	env := environment()
	if len(args) == 0 || env["BERTH_JOB_ID"] == "" {
		return errors.New(option.BatchWord + " is what a job runs: submit its script with sbatch")
	}
	signals := catchSignals()
	env.arrive()
	// The agent's copy has a private directory, which goes when the job does.
	dir := filepath.Dir(args[0])
	path, steps := filepath.Join(dir, "slurm_script"), filepath.Join(dir, "steps")
	stored, err := os.ReadFile(args[0])
	_, text, _ := strings.Cut(string(stored), "\n")
	if err := cmp.Or(err, os.WriteFile(path, []byte(text), 0o700), os.WriteFile(steps, nil, 0o600)); err != nil {
		return err
	}
	env[ledgerVariable] = steps
	words := slices.Concat(model.InterpreterOf(text), []string{path}, args[1:])
	shell := exec.Command(words[0], words[1:]...)
	shell.Env, shell.SysProcAttr = env.list(), &syscall.SysProcAttr{Setpgid: !term.IsTerminal(0)}
	if err := redirectScript(shell, env); err != nil {
		return err
	} else if err := shell.Start(); err != nil {
		c.complain(fmt.Errorf("the script's interpreter cannot be run: %w", err))
		return exitCode(127)
	}
	if err := os.WriteFile(filepath.Join(dir, pidFile+env["BERTH_PROCESS_ID"]), []byte(strconv.Itoa(shell.Process.Pid)), 0o600); err != nil {
		c.say("warning: scancel --batch will not find the script: %v", err)
	}
	go func() {
		for s := range signals {
			c.route(s.(syscall.Signal), shell.Process, env)
		}
	}()
	_ = shell.Wait() // its state says all
	return exitOf(shell.ProcessState).err()
}

// redirectScript opens the files that the agent has not.
func redirectScript(shell *exec.Cmd, env variables) (err error) {
	open := func(variable string, mode int, otherwise *os.File) *os.File {
		if env[variable] == "" || err != nil {
			return otherwise
		}
		var file *os.File
		file, err = os.OpenFile(env.fileName(env[variable]), mode, 0o666)
		return file
	}
	output, errorOutput := open(option.OutputVariable, appending, os.Stdout), os.Stderr
	if output != os.Stdout {
		errorOutput = output
	}
	shell.Stdout, shell.Stderr, shell.Stdin = output, open(option.ErrorVariable, appending, errorOutput), open(option.InputVariable, os.O_RDONLY, os.Stdin)
	return err
}

func (c *command) route(s syscall.Signal, shell *os.Process, env variables) {
	name := signalName(s)
	if name == env[option.ShellSignalVariable] {
		_ = shell.Signal(s)
		return
	}
	steps, err := runningSteps(env[ledgerVariable])
	for _, pid := range steps {
		_ = syscall.Kill(pid, s) // it may have just ended
	}
	if err != nil {
		c.complain(err)
	} else if len(steps) == 0 && s != syscall.SIGTERM && s != syscall.SIGCONT { // those two come to everything when a job is stopped
		c.say("warning: SIG%s is for the job's steps, and no srun is running: --signal=B:%[1]s and scancel --batch reach the script", name)
	}
}

// catchSignals takes those that Berth sends to a command alone. The rest reach all that a job has started.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 32)
	for _, name := range model.SignalNames {
		if !slices.Contains([]string{"KILL", "STOP", "TSTP", "CONT", "URG", "WINCH"}, name) { // Go's runtime and terminals use the last two
			signal.Notify(signals, unix.SignalNum("SIG"+name))
		}
	}
	return signals
}

func signalName(s syscall.Signal) string { return strings.TrimPrefix(unix.SignalName(s), "SIG") }
