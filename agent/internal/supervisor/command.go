package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// CannotStart is the exit code of a command that could not be started, and NotFound that of one that does not exist, as in a shell.
const (
	CannotStart = 126
	NotFound    = 127
)

// fault is the exit of a command that the machine could not start.
func fault(err error) Exit { return Exit{Code: CannotStart, StartError: brief(err), Fault: true} }

// refusal is the exit of a command that could not start for a reason of its own.
func refusal(err error) *Exit {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &Exit{Code: NotFound, StartError: brief(err)}
	}
	return &Exit{Code: CannotStart, StartError: brief(err)}
}

// brief keeps both ends of a long error, since the reason comes last, after a path of any length.
func brief(err error) string {
	const most = 600
	text := err.Error()
	if len(text) > most {
		text = text[:most/2] + "…" + text[len(text)-most/2:]
	}
	return strings.ToValidUTF8(text, "?")
}

// machineErrors are those of starting a process that do not depend on what it runs.
var machineErrors = []syscall.Errno{syscall.EAGAIN, syscall.ENFILE, syscall.EMFILE, syscall.ENOSYS, syscall.EBUSY, syscall.EOPNOTSUPP, syscall.EBADF, syscall.ENODEV}

// privateUmask is the supervisor's own.
const privateUmask = 0o077

// start starts the root of a tree, or an entry into it. Whatever happens, it leaves the supervisor with its own account, umask and directory.
func (r *run) start(t *tree, root bool) (pid int, failure *Exit) {
	defer func() {
		r.closeOpened()
		syscall.Umask(privateUmask)
		_ = syscall.Chdir("/")
	}()
	attributes := &syscall.SysProcAttr{Setsid: true, Setctty: r.terminal} // so that the supervisor does not share its CPU weight
	if err := r.confine(attributes); err != nil {
		return 0, new(fault(err))
	}
	if a := r.Account; a != nil {
		attributes.Credential = &syscall.Credential{Uid: uint32(a.UID), Gid: uint32(a.GID)}
		for _, group := range a.Groups {
			attributes.Credential.Groups = append(attributes.Credential.Groups, uint32(group))
		}
	}
	program, files, err := r.prepareAsAccount()
	if err != nil {
		return 0, refusal(err)
	}
	pid, err = t.plant(root, program, r.Command, &syscall.ProcAttr{Env: r.Env, Files: files, Sys: attributes})
	switch errno, _ := errors.AsType[syscall.Errno](err); {
	case err == nil:
		return pid, nil
	case errno == syscall.EAGAIN && r.Account != nil && !r.Account.Shared && canFork():
		return 0, refusal(errors.New("its account has as many processes as it may on this machine (ulimit -u)"))
	case slices.Contains(machineErrors, errno):
		return 0, new(fault(os.NewSyscallError("starting a process", err))) // everyone may read a fault, so it does not name the program
	case errno == syscall.ENOENT:
		return 0, refusal(fmt.Errorf("%s: its interpreter is missing: %w", program, err))
	}
	return 0, refusal(fmt.Errorf("%s: %w", program, err))
}

// canFork tells the machine's want of processes from an account's, by starting what cannot be run.
func canFork() bool {
	_, err := syscall.ForkExec("/", []string{"/"}, nil)
	return !errors.Is(err, syscall.EAGAIN)
}

// prepareAsAccount touches the job's paths with no more rights than the job has. The supervisor itself stays
// root, so that the job cannot signal it.
func (r *run) prepareAsAccount() (program string, files []uintptr, err error) {
	if r.Account == nil {
		return r.prepare()
	}
	defer func() {
		if actAsRoot() != nil {
			syscall.Exit(1) // it must not go on with a job's rights
		}
	}()
	if err := actAs(r.Account); err != nil {
		return "", nil, fmt.Errorf("cannot become uid %d: %w", r.Account.UID, err)
	}
	return r.prepare()
}

// prepare enters the working directory, takes on the umask, and returns the program to run and its standard files.
// Output files come last, so that a command that cannot start empties none.
func (r *run) prepare() (program string, files []uintptr, err error) {
	if err := r.enter(); err != nil {
		return "", nil, err
	}
	if r.ScriptDir != "" {
		if err := r.writeScript(); err != nil {
			return "", nil, err
		}
	}
	if program, err = r.find(); err != nil && r.ScriptDir != "" {
		return "", nil, fmt.Errorf("its script's interpreter %w", err)
	} else if err != nil {
		return "", nil, err
	}
	syscall.Umask(r.Umask)
	standard := [...]int{syscall.Stdin, 0, 0}
	if copy(standard[:], r.given) < len(standard) {
		standard[1], standard[2], err = r.redirect()
	}
	return program, []uintptr{uintptr(standard[0]), uintptr(standard[1]), uintptr(standard[2])}, err
}

func (s *Spec) enter() error {
	if syscall.Chdir(s.Home) != nil {
		if err := os.Chdir("/tmp"); err != nil {
			return err
		}
	}
	if s.Workdir != "" {
		if err := syscall.Chdir(s.Workdir); err != nil {
			return fmt.Errorf("working directory %s: %w", s.Workdir, err)
		}
	}
	return nil
}

// ScriptFile has a directory to itself, since interpreters look beside it for modules.
func (s *Spec) ScriptFile() string { return filepath.Join(s.ScriptDir, "script") }

func (s *Spec) writeScript() error {
	err := os.Mkdir(s.ScriptDir, 0o700)
	if err == nil {
		err = os.WriteFile(s.ScriptFile(), []byte(s.Script), 0o700)
	}
	if err != nil {
		return fmt.Errorf("its script cannot be written under %s: %w", filepath.Dir(s.ScriptDir), errors.Unwrap(err))
	}
	return nil
}

func (s *Spec) find() (string, error) {
	var path string
	for _, entry := range s.Env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			path = value
		}
	}
	if err := os.Setenv("PATH", path); err != nil {
		return "", err
	}
	program, err := exec.LookPath(s.Command[0])
	switch {
	case err == nil, errors.Is(err, exec.ErrDot): // the job's own PATH asked for that
		return program, nil
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s: %w (%s)", s.Command[0], exec.ErrNotFound, path)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return "", fmt.Errorf("%s: %w", s.Command[0], err)
}
