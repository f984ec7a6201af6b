package model

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// OutputNames are what the fields of a pattern for an output file stand for.
type OutputNames struct {
	Job           JobID // %j
	Task          int32 // %a
	Process       int32 // %t
	Name          string
	User, Machine string // %u, %N
}

// OutputPath fills in a pattern such as logs/%x-%j_%a.out. A number may be given a width, as in %4a, and %% is a %.
// Whatever a name holds, it stays within one element of the path.
func OutputPath(pattern string, n OutputNames) (path string, fields string, err error) {
	var b strings.Builder
	for {
		before, rest, found := strings.Cut(pattern, "%")
		if b.WriteString(before); !found {
			return b.String(), fields, nil
		}
		pattern = strings.TrimLeft(rest, "0123456789")
		width, _ := strconv.Atoi(rest[:len(rest)-len(pattern)])
		_, size := utf8.DecodeRuneInString(pattern)
		field := pattern[:size]
		if !strings.Contains(fields, field) {
			fields += field
		}
		number := func(value int64) { fmt.Fprintf(&b, "%0*d", min(width, 10), value) }
		switch pattern = pattern[size:]; field {
		case "j":
			number(int64(n.Job))
		case "a":
			number(int64(n.Task))
		case "t":
			number(int64(n.Process))
		case "x":
			b.WriteString(element(n.Name))
		case "u":
			b.WriteString(element(n.User))
		case "N":
			b.WriteString(element(n.Machine))
		case "%":
			b.WriteByte('%')
		default:
			return "", "", fmt.Errorf("has %%%s, which stands for nothing: use %%j job, %%a index, %%t process, %%x name, %%u user, %%N machine, or %%%% for a %%",
				strings.Trim(strconv.Quote(field), `"`))
		}
	}
}

// element makes a name safe in a path. An empty one would turn %x/out into /out.
func element(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("_", max(1, len(name)))
	}
	return strings.ReplaceAll(name, "/", "_")
}
