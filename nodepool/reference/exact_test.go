package reference

import (
	"fmt"
	"testing"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
)

func TestFractionsOfACPUNeverDrift(t *testing.T) {
	c := nodepool.New(must(config.Resolve(config.Default())), epoch)
	do := func(line string, running int) {
		t.Helper()
		if err := apply(c, line); err != nil {
			t.Fatal(err)
		}
		c.Commit()
		if m, _ := c.Machine("n1"); len(m.Processes()) != running {
			t.Fatalf("after %q, %d processes run; want %d", line, len(m.Processes()), running)
		}
	}
	do("machine n1 memory=8G cpu=0.3", 0)
	do("submit j[1-3] cpu=0.1", 3)
	const rounds = 10_000
	for i := 1; i <= rounds; i++ {
		do(fmt.Sprintf("release j%d", i), 2)
		do(fmt.Sprintf("submit j%d cpu=0.1", i+3), 3)
	}
	do(fmt.Sprintf("release j[%d-%d]", rounds+1, rounds+3), 0)
	m, _ := c.Machine("n1")
	if free := quantity.Format(quantity.CPU, m.Free().Get(quantity.CPU)); free != "0.3" {
		t.Errorf("%s cpu is free; want 0.3", free)
	}
}
