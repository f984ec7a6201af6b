package load

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// The files of Alibaba's openb GPU trace.
const (
	openBMachines = "openb_node_list_all_node.csv"
	openBPrefix   = "openb_pod_list_"
	openBSuffix   = ".csv"
)

// OpenBMachines reads the trace's machines from a directory.
func OpenBMachines(dir string) (machines []nodepool.MachineSpec, err error) {
	err = readTrace(filepath.Join(dir, openBMachines), "sn", "model", []string{"gpu"}, func(name, model string, size quantity.List, gpus []int64) {
		spec := nodepool.MachineSpec{Name: name, Resources: withGPUs(size, gpus[0]*quantity.WholeGPU)}
		if model != "" {
			spec.Labels = map[string]string{"model": model}
		}
		machines = append(machines, spec)
	})
	return machines, err
}

// OpenBLists names the task lists in a directory.
func OpenBLists(dir string) (lists []string) {
	files, _ := os.ReadDir(dir) // reading the machines says what is wrong with it
	for _, file := range files {
		if rest, ok := strings.CutPrefix(file.Name(), openBPrefix); ok && strings.HasSuffix(rest, openBSuffix) {
			lists = append(lists, strings.TrimSuffix(rest, openBSuffix))
		}
	}
	return lists
}

// OpenBTasks reads one task list.
func OpenBTasks(dir, list string) (tasks []nodepool.Request, err error) {
	path := filepath.Join(dir, openBPrefix+list+openBSuffix)
	err = readTrace(path, "name", "gpu_spec", []string{"num_gpu", "gpu_milli"}, func(name, models string, size quantity.List, gpus []int64) {
		shape := &nodepool.Shape{User: "user0", Resources: withGPUs(size, gpus[0]*gpus[1])}
		if models != "" {
			shape.Constraints = []nodepool.Constraint{{Label: "model", Op: nodepool.In, Values: strings.Split(models, "|")}}
		}
		tasks = append(tasks, nodepool.Request{Name: name, Shape: shape})
	})
	return tasks, err
}

// RoundUpGPUs has each task that wants part of a GPU ask for a whole one.
func RoundUpGPUs(tasks []nodepool.Request) {
	for _, task := range tasks {
		if gpus := task.Resources.Get(quantity.GPU); gpus > 0 {
			task.Resources = withGPUs(task.Resources, max(gpus, quantity.WholeGPU))
		}
	}
}

// Oversubscribe shuffles a task list, and draws more from it, until 130% of the machines' GPUs are asked for.
func Oversubscribe(random *rand.Rand, machines []nodepool.MachineSpec, tasks []nodepool.Request) (drawn []nodepool.Request) {
	var left int64
	for _, m := range machines {
		left += m.Resources.Get(quantity.GPU) * 13 / 10
	}
	if !slices.ContainsFunc(tasks, func(task nodepool.Request) bool { return task.Resources.Get(quantity.GPU) > 0 }) {
		return tasks
	}
	for order := random.Perm(len(tasks)); left > 0; order = order[1:] {
		if len(order) == 0 {
			order = []int{random.IntN(len(tasks))}
		}
		drawn, left = append(drawn, tasks[order[0]]), left-tasks[order[0]].Resources.Get(quantity.GPU)
	}
	return drawn
}

func withGPUs(size quantity.List, gpus int64) quantity.List {
	if gpus == 0 {
		return size
	}
	return size.With(quantity.GPU, gpus)
}

// readTrace takes a file with no column of models to name none.
func readTrace(path, nameColumn, modelColumn string, gpuColumns []string, add func(name, model string, size quantity.List, gpus []int64)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(records) == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	var at []int
	for _, column := range append([]string{nameColumn, "memory_mib", "cpu_milli"}, gpuColumns...) {
		if at = append(at, slices.Index(records[0], column)); at[len(at)-1] < 0 {
			return fmt.Errorf("%s has no column %s", path, column)
		}
	}
	modelAt := slices.Index(records[0], modelColumn)
	for line, record := range records[1:] {
		amounts, model := make([]int64, len(at)-1), ""
		for i := range amounts {
			if amounts[i], err = strconv.ParseInt(record[at[i+1]], 10, 64); err != nil {
				return fmt.Errorf("%s:%d: %w", path, line+2, err)
			}
		}
		if modelAt >= 0 {
			model = record[modelAt]
		}
		add(record[at[0]], model, resources(amounts[0]*kib*kib, amounts[1]), amounts[2:])
	}
	return nil
}
