package quantity

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		name, spelt string
		value       int64
		texts       []string
	}{
		{Memory, "28GiB", 28 << 30, []string{"28G", "28GB", "28 gb", "28Gi", " 28gib ", "28672m", "2.8e1G"}},
		{Memory, "1536MiB", 1536 << 20, []string{"1.5GiB", "1.500000000000000000000000G"}},
		{Memory, "63622MiB", 63622 << 20, nil},
		{Memory, "0B", 0, []string{"0", "0.0", "0GiB"}},
		{Disk, "100B", 100, []string{"100b"}},
		{Disk, "3EiB", 3 << 60, []string{"3E", "3e"}},
		{Disk, "4611686018427387903B", Max, nil},
		{CPU, "0.1", 100, []string{"100m", ".1", "1e-1", "0.1000"}},
		{CPU, "2.005", 2005, []string{"2005m"}},
		{CPU, "16", 16000, []string{"16.0"}},
		{GPU, "2", 2000, []string{"2.0", "002"}},
		{GPU, "0.25", 250, []string{".250", "250m"}},
		{"licence", "2", 2, []string{"2.0", "002"}},
	} {
		assert.Equal(t, c.spelt, Format(c.name, c.value))
		for _, text := range append(c.texts, c.spelt) {
			value, err := Parse(c.name, text)
			require.NoError(t, err, text)
			assert.Equal(t, c.value, value, text)
		}
	}
	assert.Equal(t, "-0.25", Format(CPU, -250))
	assert.Equal(t, "-2GiB", Format(Memory, -2<<30))
	assert.Equal(t, "28GiB memory, 0.5 cpu", List{{Memory, 28 << 30}, {CPU, 500}}.String())
}

func TestRefusalsGiveTheSpelling(t *testing.T) {
	for _, c := range [][3]string{
		{Memory, "28", "use 28GiB or 28MiB"},
		{Memory, "1073741824", "use 1GiB"},
		{Memory, "1.5", "1.5GiB"},
		{Memory, "0.1GiB", "use 103MiB"},
		{Memory, "-1G", "negative"},
		{Memory, "4EiB", "under 4EiB"},
		{Memory, "9223372036854775808", "too large"},
		{Memory, "18446744073709551617B", "too large"},
		{Memory, "1,5G", "not a size"},
		{Memory, "8Gx", "not a size"},
		{Memory, "", "not a size"},
		{CPU, "0.0005", "use 0 or 0.001"},
		{CPU, "0.30000000000000004", "use 0.3 or"},
		{CPU, "1e30", "too large"},
		{CPU, "NaN", "not a number of CPUs"},
		{CPU, "1M", "not a number of CPUs"},
		{GPU, "0.0005", "finer than 0.001 of a GPU"},
		{"licence", "0.5", "use 0 or 1"},
		{"licence", "1.00000000000000000000001", "use 1 or 2"},
		{"mem", "4G", "only memory and disk take a unit"},
	} {
		_, err := Parse(c[0], c[1])
		assert.ErrorContains(t, err, c[2], c[1])
	}
}

func TestDurations(t *testing.T) {
	for text, spelt := range map[string]string{
		"90s": "90s", "1h30m": "1h30m", "2d": "2d", "1.5H": "1h30m", "1 hour 5 min": "1h5m", "48h": "2d",
		"1w": "7d", "0": "0s", "1.25s": "1s250ms", "120s": "2m", "36500d": "36500d",
	} {
		d, err := ParseDuration(text)
		require.NoError(t, err, text)
		assert.Equal(t, spelt, d.String())
	}
	for text, message := range map[string]string{
		"30": "30s, 30m", "-1h": "negative", "36500d1ns": "too long", "1h30": "not a duration", "1:30": "not a duration", "": "not a duration",
	} {
		_, err := ParseDuration(text)
		assert.ErrorContains(t, err, message, text)
	}
}

func TestClockSpellings(t *testing.T) {
	for text, spelt := range map[string]string{
		"01:30:00": "1h30m", "1-12:00:00": "1d12h", "2-0": "2d", "1-02:30": "1d2h30m", " 0:90:05 ": "1h30m5s", "100:00:00": "4d4h", "90m": "1h30m",
	} {
		d, err := ParseLength(text)
		require.NoError(t, err, text)
		assert.Equal(t, spelt, d.String())
	}
	for text, message := range map[string]string{
		"1:30": "write 1h30m or 90s", "30:00": "write 1d6h or 30m", "36501-0": "too long", "99999999999999999999:00": "too long",
		"1:2:3:4": "not a duration", "1-": "not a duration", "30": "30s, 30m",
	} {
		_, err := ParseLength(text)
		assert.ErrorContains(t, err, message, text)
	}
}

func TestJSON(t *testing.T) {
	var request struct {
		Resources, None List
		Size            Size
		Limit           Duration
	}
	require.NoError(t, json.Unmarshal([]byte(`{"Resources": { "GPU" : 1 , "cpu": 0.5, "m\u0065mory": "28g", "disk": 0 }, "Size": 0, "Limit": "2h"}`), &request))
	assert.Equal(t, Duration(2*time.Hour), request.Limit)
	text, err := json.Marshal(request)
	require.NoError(t, err)
	assert.Equal(t, `{"Resources":{"memory":"28GiB","cpu":"0.5","disk":"0B","gpu":"1"},"None":{},"Size":"0B","Limit":"2h"}`, string(text))

	for text, resource := range map[string]string{
		`{"memory": 28}`: Memory, `{"gpu": 1, "GPU": 2}`: GPU, `{"cpu": [1]}`: CPU, `{"cpu": null}`: CPU, `{"cpu": true}`: CPU,
		`{"a b": 1}`: "", `{"a\u0000": 1}`: "", `[]`: "", `"8G"`: "", `{` + strings.Repeat(`"a": 1,`, MaxResources) + `"b": 1}`: "",
	} {
		var refusal *Error
		require.ErrorAs(t, json.Unmarshal([]byte(text), new(List), jsontext.AllowDuplicateNames(true)), &refusal, text)
		assert.Equal(t, resource, refusal.Resource, text)
	}
}

// FuzzParse holds the parser to arbitrary-precision arithmetic, and the formatters to the parser.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"1.5", "0.0009765625", "4294967296", "4294967295.5", "1e-3", "28GiB", "1h30m", "99999999999999999999"} {
		f.Add(seed)
	}
	plain := regexp.MustCompile(`^\d{1,10}(\.\d{1,9})?$`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{Memory, CPU, GPU} {
			if value, err := Parse(name, text); err == nil {
				again, err := Parse(name, Format(name, value))
				require.NoError(t, err)
				require.Equal(t, value, again)
			}
		}
		if d, err := ParseDuration(text); err == nil {
			again, err := ParseDuration(d.String())
			require.NoError(t, err)
			require.Equal(t, d, again)
		}
		if plain.MatchString(text) {
			want, _ := new(big.Rat).SetString(text + "e0")
			want.Mul(want, big.NewRat(GiB, 1))
			size, err := ParseSize(text + "G")
			require.Equal(t, want.IsInt() && want.Cmp(big.NewRat(Max, 1)) <= 0, err == nil, err)
			if err == nil {
				require.Equal(t, want.Num().Int64(), int64(size))
			}
		}
	})
}

// FuzzListJSON holds the list's scanner to the JSON library's.
func FuzzListJSON(f *testing.F) {
	f.Add([]byte(`{"memory":"1G", "cpu":1e0,"a\/b":"2"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var list List
		if list.UnmarshalJSON(data) != nil || !jsontext.Value(data).IsValid() {
			return
		}
		var members map[string]jsontext.Value
		if json.Unmarshal(data, &members) == nil {
			require.Len(t, list, len(members))
			for name, number := range members {
				text := string(number)
				_ = json.Unmarshal(number, &text) // which unquotes a string
				amount, err := ParseAmount(name, text)
				require.NoError(t, err)
				require.Contains(t, list, amount)
			}
		}
		var again List
		require.NoError(t, json.Unmarshal(list.AppendJSON(nil), &again))
		require.Equal(t, list.String(), again.String())
	})
}

func BenchmarkListJSON(b *testing.B) {
	data := []byte(`{"memory":"28GiB","cpu":0.5,"gpu":1}`)
	b.ReportAllocs()
	for b.Loop() {
		var list List
		if err := list.UnmarshalJSON(data); err != nil {
			b.Fatal(err)
		}
		data = list.AppendJSON(data[:0])
	}
}
