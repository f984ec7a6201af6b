// Package accept says whether a request or a machine is well formed, and within the limits. It owns no state.
package accept

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/nodepool/model"
	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Limits on requests and machines.
const (
	maxName        = 253 // bytes, of a job, user, machine, label or label value
	maxResources   = 64
	maxConstraints = 64
	maxValues      = 1_000
	maxPinned      = 10_000
	maxPorts       = 256 // asked for by one process; also a machine's ranges
	maxVolumes     = 256
	maxGangParts   = 500_000 // ports and volumes of processes that start together, which is one step of the scheduler
	maxLabels      = 256
	maxGPUs        = 256     // that an agent lists
	maxExecBytes   = 1 << 20 // command, environment and directory together
	maxPath        = 4_000
	maxRetries     = 100
	maxAfter       = 10_000
	maxEach        = 16          // of those
	maxRuns        = 100_000_000 // an array's tasks times their processes, so that serials cannot run out
	lastYear       = 2200
	maxReason      = 1_000
	highestPort    = 65535
)

// checkText refuses what could not be stored, or shown on one line.
func checkText(field, text string, limit int) *model.Error {
	switch {
	case len(text) > limit:
		return model.Refuse(model.Invalid, field, "is %d bytes long; shorten it to at most %d", len(text), limit)
	case !utf8.ValidString(text):
		return model.Refuse(model.Invalid, field, "is not valid UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return model.Refuse(model.Invalid, field, "has a control character, such as NUL or a line break; remove it")
	}
	return nil
}

func checkName(field, name string) *model.Error {
	if name == "" {
		return model.Refuse(model.Invalid, field, "is empty; give a name")
	}
	return checkText(field, name, maxName)
}

func checkCount(field string, count, limit int) *model.Error {
	if count > limit {
		return model.Refuse(model.Invalid, field, "has %d entries; at most %d are allowed", count, limit)
	}
	return nil
}

// checkResources refuses amounts that, once for each process, would overflow.
func checkResources(field string, resources quantity.List, processes int) *model.Error {
	for _, a := range resources {
		if a.Value < 0 {
			return model.Refuse(model.Invalid, field+"."+a.Name, "is negative; use 0 or more")
		}
		if limit := int64(quantity.Max / 4 / processes); a.Value > limit {
			return model.Refuse(model.Invalid, field+"."+a.Name, "is too large to count for %s; use at most %s", prose.Count(processes, "process"), quantity.Format(a.Name, limit))
		}
	}
	return checkCount(field, len(resources), maxResources)
}
