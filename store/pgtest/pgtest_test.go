package pgtest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEachTestHasItsOwnDatabase(t *testing.T) {
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			Exec(t, URL(t), "CREATE TABLE only_once (id int)")
		})
	}
}

func TestNothingOutlivesACrashedTestBinary(t *testing.T) {
	const childVariable = "PGTEST_CRASH"
	if os.Getenv(childVariable) != "" {
		serverURL, err := startEmbedded(t.Context(), nil)
		fmt.Println(serverURL)
		panic(err)
	}
	t.Parallel()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1")
	output, _ := child.Output()
	line, _, _ := strings.Cut(string(output), "\n")
	u, err := url.Parse(line)
	if err != nil || u.Query().Get("host") == "" {
		t.Fatalf("the child started no database: %s", output)
	}
	dir := filepath.Dir(u.Query().Get("host"))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(dir); os.IsNotExist(err) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
	}
}

func TestDockerContainer(t *testing.T) {
	if os.Getenv(dockerVariable) == "" {
		t.Skipf("needs a Docker engine: set %s=1", dockerVariable)
	}
	serverURL, err := startContainer(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	Exec(t, createDatabase(t, serverURL), "CREATE TABLE works (id int)")
}
