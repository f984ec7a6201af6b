package main

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
)

// FuzzDirectives checks that a script's flags give a fault with its line, or a request that a file can state too.
func FuzzDirectives(f *testing.F) {
	f.Add("#BERTH --mem 8G -t 01:30:00 --gpu 0.5\n#BERTH --array 0-99%5 -o 'logs/%x-%a.out' # logs\n#BERTH --machine n[1-3] --nice -5 -e A=b")
	f.Add("#BERTH --after 1,2:end --warning USR2@90s --constraint 'model!=T4' --port 0,80 --volume 1T --notify end --driver-resource cpu=1 -n 2")
	f.Fuzz(func(t *testing.T, directives string) {
		if strings.Contains(directives, "<<") || strings.Contains(directives, "SBATCH") {
			return // these may only be warned of
		}
		parsed, err := parseScript("job.sh", []byte("#!/bin/sh\n"+directives+"\nwork\n"))
		if err != nil {
			require.Regexp(t, `^job.sh: lines? \d+`, err.Error())
			return
		}
		var request client.Request
		require.NoError(t, parsed.flags.layOver(&request))
		stated, err := json.Marshal(request, json.Deterministic(true))
		require.NoError(t, err)
		var file jobFile
		require.NoError(t, config.Unmarshal(stated, &file), "%s", stated)
		read, err := file.request()
		require.NoError(t, err)
		again, err := json.Marshal(read, json.Deterministic(true))
		require.NoError(t, err)
		require.Equal(t, string(stated), string(again))
	})
}

func TestDirectivesAreBounded(t *testing.T) {
	_, err := parseScript("job.sh", []byte("#BERTH"+strings.Repeat(" -e A=b", mostDirectiveWords)+"\nwork"))
	require.ErrorContains(t, err, "at most 20000 words")
}

func TestAFileExpandsMachinesAsTheFlagDoes(t *testing.T) {
	var file jobFile
	require.NoError(t, config.Unmarshal([]byte(`machines: [gpu7, "node-[08-10],x"]`), &file))
	request, err := file.request()
	require.NoError(t, err)
	require.Equal(t, []string{"gpu7", "node-08", "node-09", "node-10", "x"}, request.Machines)
	require.ErrorContains(t, config.Unmarshal([]byte(`machines: [a, node-[1-3]]`), &file), "single quotes")
	require.ErrorContains(t, config.Unmarshal([]byte(`machines: ["node-[3-1]"]`), &file), "machines[0]")
}
