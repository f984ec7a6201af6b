package load

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// OpenB reads the machines and tasks of Alibaba's openb GPU trace from a directory.
// A task that wants part of a GPU asks for a whole one.
func OpenB(dir string) (machines []nodepool.MachineSpec, tasks []nodepool.Request, err error) {
	err = readTrace(filepath.Join(dir, "openb_node_list_all_node.csv"), "sn", "gpu", "model",
		func(name string, size quantity.List, model string) {
			spec := nodepool.MachineSpec{Name: name, Resources: size}
			if model != "" {
				spec.Labels = map[string]string{"model": model}
			}
			machines = append(machines, spec)
		})
	if err != nil {
		return nil, nil, err
	}
	err = readTrace(filepath.Join(dir, "openb_pod_list_gpuspec33.csv"), "name", "num_gpu", "gpu_spec",
		func(name string, size quantity.List, models string) {
			shape := &nodepool.Shape{User: "user0", Resources: size}
			if models != "" {
				shape.Constraints = []nodepool.Constraint{{Label: "model", Op: nodepool.In, Values: strings.Split(models, "|")}}
			}
			tasks = append(tasks, nodepool.Request{Name: name, Shape: shape})
		})
	return machines, tasks, err
}

func readTrace(path, nameColumn, gpuColumn, modelColumn string, add func(name string, size quantity.List, model string)) error {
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
	var at [5]int
	for i, column := range []string{"memory_mib", "cpu_milli", gpuColumn, nameColumn, modelColumn} {
		if at[i] = slices.Index(records[0], column); at[i] < 0 {
			return fmt.Errorf("%s has no column %s", path, column)
		}
	}
	for line, record := range records[1:] {
		var amounts [3]int64
		for i := range amounts {
			if amounts[i], err = strconv.ParseInt(record[at[i]], 10, 64); err != nil {
				return fmt.Errorf("%s:%d: %w", path, line+2, err)
			}
		}
		size := resources(amounts[0]*kib*kib, amounts[1])
		if amounts[2] > 0 {
			size = size.With(quantity.GPU, amounts[2])
		}
		add(record[at[3]], size, record[at[4]])
	}
	return nil
}
