// Package service runs the real berth program for benchmarks, and calls it as cheaply as possible.
package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/berth/berth/client"
)

// Build compiles berth into a directory, as a release would be, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "berth")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/berth/berth/cmd/berth")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building berth: %w\n%s", err, output)
	}
	return binary, nil
}

// Server is "berth serve" with default settings, on its embedded Postgres and a free loopback port.
type Server struct {
	URL, Token string
	Client     *client.Client

	binary, address string
	flags           []string
	dataDir, ownDir string
	profile         func() string
	process         *exec.Cmd
	exited          chan struct{}
}

// Start starts an empty server with its data under parent. Each time it starts, profile names the
// file for its CPU profile, or nothing.
func Start(ctx context.Context, binary, parent string, profile func() string, flags ...string) (_ *Server, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{binary: binary, address: listener.Addr().String(), Token: rand.Text() + rand.Text(), profile: profile, flags: flags}
	s.URL = "http://" + s.address
	defer func() {
		if err != nil {
			s.Remove()
		}
	}()
	if err := listener.Close(); err != nil {
		return nil, err
	}
	if s.dataDir, err = os.MkdirTemp(parent, "berth-bench-data-"); err != nil {
		return nil, err
	}
	// Agents' sockets go here, so the path must be short, and jobs under another account must get through it.
	if s.ownDir, err = os.MkdirTemp("/tmp", "berth-bench-run-"); err != nil {
		return nil, err
	} else if err := os.Chmod(s.ownDir, 0o711); err != nil {
		return nil, err
	}
	if s.Client, err = client.New(client.Options{URLs: []string{s.URL}, Token: s.Token, AttemptTimeout: Patience}); err != nil {
		return nil, err
	}
	_, err = s.Restart(ctx)
	return s, err
}

// Command prepares a berth command that meets this server and its agents, and no others.
func (s *Server) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.binary, args...)
	command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BERTH_") }),
		"BERTH_URL="+s.URL, "BERTH_TOKEN="+s.Token, "XDG_CONFIG_HOME="+s.ownDir, "BERTH_RUNTIME_DIR="+s.ownDir)
	return command
}

// Restart starts the stopped server again, and returns how long it took to be ready.
func (s *Server) Restart(ctx context.Context) (time.Duration, error) {
	log, err := os.Create(filepath.Join(s.ownDir, "log"))
	if err != nil {
		return 0, err
	}
	defer func() { _ = log.Close() }()
	serve := s.Command(context.WithoutCancel(ctx), append([]string{"serve", "--listen", s.address, "--data-dir", s.dataDir}, s.flags...)...)
	serve.Env = append(serve.Env, "BERTH_ADMIN_TOKEN="+s.Token, "BERTH_CPU_PROFILE="+s.profile())
	serve.Stdout, serve.Stderr = log, log
	start := time.Now()
	if err := serve.Start(); err != nil {
		return 0, err
	}
	exited := make(chan struct{})
	s.process, s.exited = serve, exited
	go func() {
		_ = serve.Wait() // an early exit is reported with the log
		close(exited)
	}()
	for time.Since(start) < Patience {
		if response, err := http.Get(s.URL + "/readyz"); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return time.Since(start), nil
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-exited:
			output, _ := os.ReadFile(log.Name())
			return 0, fmt.Errorf("the server exited: %s", output)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return 0, errors.New("the server did not become ready")
}

// Stop signals the server and waits until it has gone.
func (s *Server) Stop(signal syscall.Signal) {
	if s.process == nil {
		return
	}
	_ = s.process.Process.Signal(signal) // it may have gone already
	select {
	case <-s.exited:
	case <-time.After(time.Minute):
		_ = s.process.Process.Kill()
		<-s.exited
	}
	s.process = nil
}

// Remove stops the server and deletes its data.
func (s *Server) Remove() {
	s.Stop(syscall.SIGTERM)
	_ = os.RemoveAll(s.dataDir)
	_ = os.RemoveAll(s.ownDir)
}

// Process gives access to the figures of the server's own process, without Postgres.
func (s *Server) Process() (*process.Process, error) {
	return process.NewProcess(int32(s.process.Process.Pid))
}

// Megabytes returns the server's resident memory.
func (s *Server) Megabytes() (float64, error) {
	own, err := s.Process()
	if err != nil {
		return 0, err
	}
	memory, err := own.MemoryInfo()
	if err != nil {
		return 0, err
	}
	return float64(memory.RSS) / 1e6, nil
}
