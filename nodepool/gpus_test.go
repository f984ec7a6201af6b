package nodepool_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/prose"
)

const gpuMachine = "memory: 512GiB, cpu: 64, gpu: "

// devices reads "a:0,1 b:2" for a job's processes, promised ones too.
func (s *site) devices(id nodepool.JobID) string {
	return prose.Join(s.now.Job(id).List(), " ", func(p *nodepool.Process) string { return p.Machine + ":" + prose.Join(p.GPUs, ",", strconv.Itoa) })
}

func (s *site) place(resources string) string {
	return s.devices(s.submit(nodepool.Shape{}, resources))
}

func (s *site) release(id nodepool.JobID) {
	s.do(func(c *nodepool.Cluster) error {
		c.End(id, nodepool.EndReleased, "")
		return nil
	})
}

func TestPartsShareTheFullestDeviceThatWillDo(t *testing.T) {
	s := siteWith(t, "")
	s.add(gpuMachine+"4", "a")
	require.Equal(t, "a:0", s.place("gpu: 0.5"))
	require.Equal(t, "a:1", s.place("gpu: 0.7"))
	require.Equal(t, "a:1", s.place("gpu: 0.3"))
	require.Equal(t, "a:2,3", s.place("gpu: 2"))
	require.Equal(t, "a:0 a:0", s.devices(s.submit(nodepool.Shape{Processes: 2}, "gpu: 0.25")))
	require.Empty(t, s.place("gpu: 0.001"))
	require.NoError(t, s.now.Check())
}

func TestPartsOfDifferentDevicesDoNotAddUp(t *testing.T) {
	s := siteWith(t, "")
	s.add(gpuMachine+"3", "a")
	s.submit(nodepool.Shape{User: "bob", Processes: 3}, "gpu: 0.6")
	for amount, short := range map[string]string{"0.5": "0.1 gpu", "1": "0.6 gpu"} {
		s := s.copy()
		e := s.why(s.submit(nodepool.Shape{}, "gpu: "+amount), nodepool.HostsBusy)
		require.True(t, e.Fragmented)
		require.Equal(t, "free_gpu_devices", e.Funnel.Stages[0].Check)
		require.Equal(t, short, e.Nearest[0].Short.String())
		require.Contains(t, strings.Join(e.Details, " "), "a has 1.2 free in all, but at most 0.4 for one process")
		require.Contains(t, remedyTexts(e), "and 1 gpu to nodepool all")
		require.Equal(t, amount == "0.5", strings.Contains(remedyTexts(e), "Ask for 0.4 gpu"), remedyTexts(e))
	}
}

func TestAmountsThatAreNeitherAPartNorWholeAreRefused(t *testing.T) {
	s := siteWith(t, "")
	submit := func(shape nodepool.Shape) error {
		shape.User = "ann"
		_, err := s.working.Submit([]nodepool.Request{{Shape: &shape}})
		return err
	}
	require.ErrorContains(t, submit(nodepool.Shape{Resources: s.amounts("gpu: 1.5")}), "use 1, 2 or an amount below 1")
	require.ErrorContains(t, submit(nodepool.Shape{Driver: &nodepool.Driver{Resources: s.amounts("gpu: 2.001")}}), "driver.resources.gpu")
	for _, gpus := range []string{"0.5", "2.5", "5000"} {
		require.ErrorContains(t, s.working.PutMachines([]nodepool.MachineSpec{{Name: "a", Resources: s.amounts(gpuMachine + gpus)}}), "whole devices")
	}
}

func TestADriverAndItsWorkersLeaveEachOtherTheirDevices(t *testing.T) {
	for _, c := range []struct{ held, driver, worker, want string }{
		{"0.4 0.7", "0.3", "0.3", "a:1 a:0 a:0"},
		{"0.6 0.45", "0.4", "0.27", "a:1 a:1 a:0"}, // the first worker would take the driver's only device
	} {
		s := newSite(t, "nodepools: [{name: all}]\nclasses: [{name: fixed, policy: FIXED_SHARE, nodepool: all, default: true}]")
		s.add(gpuMachine+"2", "a")
		for held := range strings.FieldsSeq(c.held) {
			s.place("gpu: " + held)
		}
		id := s.submit(nodepool.Shape{Processes: 2, Driver: &nodepool.Driver{Resources: s.amounts("gpu: " + c.driver)}}, "gpu: "+c.worker)
		require.ElementsMatch(t, strings.Fields(c.want), strings.Fields(s.devices(id)))
		require.NoError(t, s.now.Check())
	}
}

func TestOneGPUJoinsOthersAndLeavesAMachineWhole(t *testing.T) {
	for _, job := range []string{"gpu: 1", "gpu: 1, cpu: 6", "gpu: 1, cpu: 20, memory: 100GiB", "gpu: 0.5"} {
		t.Run(job, func(t *testing.T) {
			s := siteWith(t, "")
			s.add(gpuMachine+"8", "a", "b")
			s.submit(nodepool.Shape{Machines: []string{"b"}}, "gpu: 1, cpu: 32")
			s.submit(nodepool.Shape{Machines: []string{"a"}}, "memory: 300GiB, cpu: 8")
			require.Equal(t, "b:1", s.place(job))
			require.Equal(t, "a:0,1,2,3,4,5,6,7", s.place("gpu: 8"))
		})
	}
}

func TestWorkGoesWhereItLeavesCPUsForTheOtherGPUs(t *testing.T) {
	s := siteWith(t, "")
	s.add(gpuMachine+"8", "poor", "rich")
	s.submit(nodepool.Shape{Machines: []string{"poor"}}, "gpu: 4, cpu: 48") // 4 CPUs for each GPU that is left
	s.submit(nodepool.Shape{Machines: []string{"rich"}}, "gpu: 2, cpu: 4")  // 10
	for job, want := range map[string]string{"gpu: 1, cpu: 4": "poor:4", "gpu: 1, cpu: 5": "rich:2", "gpu: 1, cpu: 12": "rich:2", "cpu: 8": "rich:"} {
		require.Equal(t, want, s.copy().place(job), job)
	}
}

func TestPreemptionFreesOneDeviceRatherThanEnoughInAll(t *testing.T) {
	s := siteWith(t, "", fairClass)
	s.add(gpuMachine+"2", "a")
	fair := nodepool.Shape{Class: "fair", User: "bob"}
	first, second := s.submit(fair, "gpu: 0.6"), s.submit(fair, "gpu: 0.6")
	s.wait(time.Hour)
	s.submit(nodepool.Shape{User: "cat"}, "gpu: 0.3") // beside the first
	id := s.submit(nodepool.Shape{}, "gpu: 1")
	require.Equal(t, "a:1", s.devices(id))
	require.Equal(t, nodepool.Active, s.now.Job(first).List()[0].Phase)
	require.Equal(t, nodepool.Stopping, s.now.Job(second).List()[0].Phase)
	require.Equal(t, "a:0", s.copy().place("gpu: 0.2"), "what the victim leaves unused is promised too")
	s.wait(time.Hour)
	require.Equal(t, nodepool.Running, s.now.Job(id).State)
}

func TestAPromiseTakesADeviceThatComesFreeSooner(t *testing.T) {
	s := siteWith(t, "", fairClass)
	s.add(gpuMachine+"2", "a")
	s.submit(nodepool.Shape{Class: "fair", User: "bob"}, "gpu: 1")
	other := s.submit(nodepool.Shape{}, "gpu: 1")
	id := s.submit(nodepool.Shape{}, "gpu: 1")
	require.Equal(t, "a:0", s.devices(id))
	s.release(other)
	require.Equal(t, nodepool.Running, s.now.Job(id).State)
	require.Equal(t, "a:1", s.devices(id))
}

func TestDevicesAreThoseThatTheAgentLists(t *testing.T) {
	s := siteWith(t, "")
	list := func(indices ...int) {
		spec := nodepool.MachineSpec{Name: "a", Resources: s.amounts(gpuMachine + strconv.Itoa(len(indices))), Agent: new(nodepool.Agent)}
		for _, index := range indices {
			spec.Agent.GPUs = append(spec.Agent.GPUs, nodepool.GPU{Index: index})
		}
		s.do(func(c *nodepool.Cluster) error { return c.PutMachines([]nodepool.MachineSpec{spec}) })
	}
	list(2, 5, 7)
	require.Equal(t, "a:2", s.place("gpu: 0.6"))
	require.Equal(t, "a:5", s.place("gpu: 0.6"))
	list(5, 7) // what is on the lost device still counts
	require.Empty(t, s.copy().place("gpu: 1"))
	require.Equal(t, "a:7", s.place("gpu: 0.8"))
}

func TestAnAgentCorrectsTheDevicesOfWhatItRuns(t *testing.T) {
	s := siteWith(t, "")
	s.add(gpuMachine+"3", "a")
	running, unstarted := s.submit(nodepool.Shape{}, "gpu: 1"), s.submit(nodepool.Shape{}, "gpu: 1")
	s.do(func(c *nodepool.Cluster) error {
		return c.SetGPUs("a", []nodepool.HeldGPUs{{Job: running, Serial: 1, GPUs: []int{1}}})
	})
	require.Equal(t, "a:1", s.devices(running))
	require.Equal(t, "a:0", s.devices(unstarted))
	require.Equal(t, "a:2", s.place("gpu: 1"))
	require.NoError(t, s.now.Check())
}

func TestWorkThatCouldGoAnywhereLeavesASoughtModelAlone(t *testing.T) {
	s := siteWith(t, "")
	for name, gpus := range map[string]string{"scarce": "2", "plenty": "8"} {
		s.do(func(c *nodepool.Cluster) error {
			return c.PutMachines([]nodepool.MachineSpec{{Name: name, Resources: s.amounts(gpuMachine + gpus), Labels: map[string]string{"model": name}}})
		})
	}
	free := s.copy()
	free.submit(nodepool.Shape{Machines: []string{"scarce"}}, "gpu: 1")
	require.Equal(t, "scarce:1", free.place("gpu: 1"))

	s.submit(nodepool.Shape{Constraints: []nodepool.Constraint{{Label: "model", Op: nodepool.In, Values: []string{"scarce"}}}}, "gpu: 1")
	require.Equal(t, "plenty:0", s.place("gpu: 1"))
	require.Equal(t, "plenty:1,2,3,4,5,6,7", s.place("gpu: 7"))
	require.Equal(t, "scarce:1", s.place("gpu: 1"))
	require.NoError(t, s.now.Check())
}
