package option

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/quantity"
)

var noon = time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)

func read(t *testing.T, line string) *Settings {
	s := &Settings{Now: noon}
	_, err := s.ReadLine(Sbatch, strings.Fields(line))
	require.NoError(t, err, line)
	return s
}

func TestLengthsSizesAndTimes(t *testing.T) {
	for text, want := range map[string]string{
		"5": "5m", "90:30": "1h30m30s", "1:02:03": "1h2m3s", "2-3": "2d3h", "1-2:3": "1d2h3m", "1-00:00:01": "1d1s", "0": "0s", "UNLIMITED": "0s",
	} {
		assert.Equal(t, want, read(t, "-t "+text).Job.TimeLimit.String(), text)
	}
	for text, want := range map[string]string{"954": "954MiB", "1GB": "1GiB", "2g": "2GiB", "1.5G": "1536MiB", "512k": "512KiB", "1TiB": "1TiB"} {
		assert.Equal(t, want, quantity.Size(read(t, "--mem="+text).Memory.Value).String(), text)
	}
	for text, want := range map[string]string{
		"now": "06-01 12:00", "now+90": "06-01 12:01", "now+2hours": "06-01 14:00", "16:00": "06-01 16:00", "9:30am": "06-02 09:30",
		"teatime": "06-01 16:00", "tomorrow": "06-02 00:00", "2030-07-04T18:00": "07-04 18:00", "07/04/30": "07-04 00:00",
	} {
		assert.Equal(t, want, read(t, "--begin="+text).Job.NotBefore.Format("01-02 15:04"), text)
	}
}

func TestWhatANodeNeeds(t *testing.T) {
	class := &config.Rules{Policy: config.FixedShare, DefaultResources: quantity.List{{Name: quantity.Memory, Value: quantity.GiB}}}
	for line, want := range map[string]string{
		"":                                       "1 cpu",
		"-n4 -c2":                                "4GiB memory, 8 cpu",
		"-N2 -n5 --mem-per-cpu=100":              "300MiB memory, 3 cpu",
		"-N2 --ntasks-per-node 4 --mem 8G":       "8GiB memory, 4 cpu",
		"-n8 -O --mem=1G":                        "1GiB memory, 1 cpu",
		"-N2 -G6 --cpus-per-gpu=2 --mem-per-g=1": "3MiB memory, 6 cpu, 3 gpu",
		"-n2 --gpus-per-task=2 --mem=1G":         "1GiB memory, 2 cpu, 4 gpu",
		"-G2 --ntasks-per-gpu=2 --mem=1G":        "1GiB memory, 4 cpu, 2 gpu",
		"--gres=gpu:a100,licence:2 --tmp=1G":     "1 cpu, 1 gpu, 1GiB disk, 2 licence",
	} {
		s := read(t, line)
		assert.ElementsMatch(t, strings.Split(want, ", "), strings.Split(s.eachOf(max(1, s.Nodes), class).String(), ", "), line)
	}
}

func TestALaterRequestForGPUsReplacesAnEarlier(t *testing.T) {
	for line, want := range map[string]string{
		"--gres=gpu:a100:2,x --gres=gpu:1":      "1 cpu, 1 gpu",
		"--gres=gpu:a100:2 --gres=x":            "1 cpu, 1 x",
		"--gres=gpu --gpus-per-node=2 --gres=x": "1 cpu, 2 gpu, 1 x",
		"-G a100:2 -G1":                         "1 cpu, 1 gpu",
		"--tmp=1G --gres=none":                  "1 cpu, 1GiB disk",
	} {
		s := read(t, line)
		name, err := s.gpuModel()
		require.NoError(t, err, line)
		assert.Empty(t, name, line)
		assert.ElementsMatch(t, strings.Split(want, ", "), strings.Split(s.eachOf(1, new(config.Rules)).String(), ", "), line)
	}
	_, err := read(t, "-G a100:2 --gpus-per-task=v100:1").gpuModel()
	assert.ErrorContains(t, err, "of one model")
}

func TestFlagsOverrideVariablesWhichOverrideDirectives(t *testing.T) {
	var s Settings
	found, err := s.ReadDirectives("#!/bin/sh\n#SBATCH -J 'a b' -p one --mem=1G # why\n#SBATCH -A one\n##SBATCH --nope\ntrue\n#SBATCH -H\n")
	require.NoError(t, err)
	require.NoError(t, s.ReadVariables(Sbatch, func(name string) string {
		return map[string]string{"SBATCH_PARTITION": "two", "SBATCH_ACCOUNT": "two", "SBATCH_EXCLUSIVE": "0"}[name]
	}))
	rest, err := s.ReadLine(Sbatch, strings.Fields("--accou three --mem-per-cpu 5 job.sh -J mine"))
	require.NoError(t, err)
	assert.True(t, found)
	assert.Equal(t, []string{"job.sh", "-J", "mine"}, rest)
	assert.Equal(t, client.Request{Name: "a b", Class: "two", Team: "three"}, s.Job)
	assert.Equal(t, Amount{5 * quantity.MiB, PerCPU}, s.Memory)
	assert.False(t, s.Exclusive)
	assert.Equal(t, []string{"line 6: this #SBATCH line is not read, since it comes after the first command"}, s.Notes)
}

func TestSrunsOwnSpellings(t *testing.T) {
	env := map[string]string{"SRUN_EXPORT_ENV": "NONE", "SLURM_EXPORT_ENV": "ALL", "SLURM_DEPENDENCY": "afterok:4", "SLURM_REMOTE_CWD": "/data", "SLURM_STDOUTMODE": "log"}
	var s, batch Settings
	require.NoError(t, s.ReadVariables(Srun, func(name string) string { return env[name] }))
	require.NoError(t, batch.ReadVariables(Sbatch, func(name string) string { return env[name] }))
	assert.Equal(t, Settings{Job: client.Request{After: []client.Dependency{{Job: 4, On: model.OnSuccess}}, Workdir: "/data"}, Export: new(Export), Output: "log"}, s)
	assert.Zero(t, batch)
	for word, want := range map[string]bool{"-K": true, "-K1": true, "-K0": false} {
		rest, err := s.ReadLine(Srun, []string{word, "sort", "-K1"})
		require.NoError(t, err)
		assert.Equal(t, want, s.KillOnBad, word)
		assert.Equal(t, []string{"sort", "-K1"}, rest)
	}
}

func TestNothingIsDroppedInSilence(t *testing.T) {
	for line, want := range map[string]string{
		"--qos=high": "--qos=high is not supported", "--exclusive=user": "--exclusive=user is not supported", "-p a,b": "one class",
		"-d afterok:1?afterok:2": "all of a job's conditions", "-d afterok:41_3": "the whole of array 41", "-d afterok:": "not a job's id",
		"--mem=1G --mem-per-cpu=1G": "exclude each other", "--mem=1X": "not a size", "-t 1h": "not a length of time", "-t 1:2:3:4": "not a length of time",
		"-N0": "at least 1", "-N3-2": "backwards", "--export=ALL,BERTH_TOKEN": "never copied", "--signal=SEGV": "not a signal",
		"--gres=gpu:a:1,gpu:b:1": "each resource once", "--me": "unrecognized option '--me'", "-Z": "unknown shorthand", "--pty": "unrecognized", "--time": "needs an argument",
	} {
		_, err := new(Settings).ReadLine(Sbatch, strings.Fields(line))
		assert.ErrorContains(t, err, want, line)
	}
	for _, o := range refused {
		_, err := new(Settings).ReadDirectives("#SBATCH --" + o.Name + "=1")
		assert.ErrorContains(t, err, "line 1: --"+o.Name+" is not supported")
		err = new(Settings).ReadVariables(Sbatch, func(name string) string { return map[string]string{"SBATCH_" + o.Variable: "1"}[name] })
		assert.ErrorContains(t, err, "SBATCH_"+o.Variable+" is not supported")
	}
}

func TestOutputNamesAreRespelt(t *testing.T) {
	for line, want := range map[string]string{
		"-o %x-%J.%4t_%N": "%x-%j.0000_%N", "-a 1 -o %A_%3a": "%j_%3a", "-a 1 -o %j": "%j%10a", "-o 5%%_%q%": "5%%_%%q%%", `-o \%j`: "%%j", "-o none": "/dev/null",
	} {
		s := read(t, line)
		assert.Equal(t, want, s.berthPattern(s.Output), line)
	}
}

func TestFeaturesAndModels(t *testing.T) {
	machines := []*client.Machine{
		{Labels: map[string]string{"ssd": "", "cpu": "rome", ModelLabel: "NVIDIA A100-SXM4-80GB"}},
		{Labels: map[string]string{"cpu": "milan", "rack": "rome2", ModelLabel: "NVIDIA A10"}},
	}
	constraints, err := constraintsOf("ssd&(ROME|milan)&rack!=r1", machines)
	require.NoError(t, err)
	assert.Equal(t, []model.Constraint{
		{Label: "ssd", Op: model.Exists}, {Label: "cpu", Op: model.In, Values: []string{"milan", "rome"}}, {Label: "rack", Op: model.NotIn, Values: []string{"r1"}},
	}, constraints)
	for _, features := range []string{"ssd|rome", "rome|rome2", "nope", "[rome*2]", "ssd&rome|milan", "(ssd&rome)|milan", "(ssd)&rome|milan", "ssd,rome|milan", "rack=r1|rack=r2"} {
		_, err := constraintsOf(features, machines)
		assert.Error(t, err, features)
	}
	assert.Equal(t, []string{"NVIDIA A10"}, modelsLike("a10", machines).Values)
	assert.Equal(t, []string{"NVIDIA A100-SXM4-80GB"}, modelsLike("a100_sxm4", machines).Values)
}

// FuzzDirectives checks that whatever is accepted makes a request's fields that the server could read.
func FuzzDirectives(f *testing.F) {
	for _, seed := range []string{
		"#SBATCH -N2-3 -n5 -c2 --mem-per-cpu=1.5G -t 1-2:3\n#SBATCH --gres=gpu:a100:2,x --signal=B:10@5", "#SBATCH -a [1-9:2%3] -o '%4a %j%' -d afterok:1:2,singleton",
		"#SBATCH --export=ALL,A=\"b,c\" --mail-type=ALL,none --nice -b now+1day -w n[1-2] -C 'a&(b|c)' -G2 --ntasks-per-gpu=2 --open-mode=append",
	} {
		f.Add(seed)
	}
	class := &config.Rules{Policy: config.FixedShare}
	f.Fuzz(func(t *testing.T, text string) {
		s := Settings{Now: noon}
		if _, err := s.ReadDirectives(text); err != nil {
			return
		}
		_, _, err := model.OutputPath(s.berthPattern(s.Output), model.OutputNames{})
		require.NoError(t, err)
		_, _ = constraintsOf(s.Features, []*client.Machine{{Labels: map[string]string{"a": "b"}}})
		least, most, err := s.nodeRange(class)
		if err != nil {
			return
		}
		require.True(t, least >= 1 && (least <= most || least > model.MaxProcesses), "%d to %d nodes", least, most)
		for _, amount := range s.eachOf(least, class) {
			require.GreaterOrEqual(t, amount.Value, int64(0))
		}
		s.Job.Processes = least
		for name := range s.variables(s.Job) {
			require.False(t, Withheld(name) || name == "" || strings.Contains(name, "="), name)
		}
	})
}

// FuzzValues checks that what is read means the same when it is spelt again.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1-2:3:4", "90", "1.5G", "now+3weeks", "4:00pm", "41_[1-9:2%3]", "410000000007", "SIGUSR1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if length, err := ParseLength(text); err == nil {
			again, err := ParseLength("0:" + strconv.FormatInt(int64(time.Duration(length)/time.Second), 10))
			require.NoError(t, err)
			require.Equal(t, length, again)
		}
		if size, err := ParseSize(text); err == nil {
			require.GreaterOrEqual(t, size, int64(0))
		}
		if at, err := ParseTime(text, noon, Ahead); err == nil && at.Year() > 0 {
			again, err := ParseTime(at.Format("2006-01-02T15:04:05"), noon, Today)
			require.NoError(t, err)
			require.Equal(t, at.Truncate(time.Second), again)
		}
		if ref, err := ParseRef(text); err == nil {
			again, err := ParseRef(ref.String())
			require.NoError(t, err)
			require.Equal(t, ref, again)
		}
	})
}
