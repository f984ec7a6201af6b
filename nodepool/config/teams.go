package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

// Jobs, in a limit, counts running jobs and tasks.
const Jobs = "jobs"

// QueueOrder is how non-preemptable jobs of one priority are served.
type QueueOrder string

// The orders.
const (
	Fair QueueOrder = "fair"
	FIFO QueueOrder = "fifo"
)

const (
	defaultHalfLife  = quantity.Duration(7 * 24 * time.Hour)
	defaultTolerance = 0.05
	maxTeamDepth     = 16
)

// TeamRules is a team with its place in the tree worked out.
type TeamRules struct {
	Name   string
	Index  int // position in Resolved.Teams
	Parent *TeamRules
	Weight int
	Limit  quantity.List
}

// Team returns the named team, or nil.
func (r *Resolved) Team(name string) *TeamRules { return r.teams[name] }

// TeamsOf returns, in document order, the teams that list a user or one of their Unix groups.
func (r *Resolved) TeamsOf(user string, groups []string) []*TeamRules {
	teams := slices.Clone(r.rosters[user])
	if strings.HasPrefix(user, "@") {
		teams = nil // a user cannot pass for a group
	}
	for _, group := range groups {
		teams = append(teams, r.rosters["@"+group]...)
	}
	slices.SortFunc(teams, func(a, b *TeamRules) int { return cmp.Compare(a.Index, b.Index) })
	return slices.Compact(teams)
}

// UserLimit returns the most that a user may hold over all classes.
func (r *Resolved) UserLimit(user string) quantity.List {
	if limit, own := r.userLimits[user]; own {
		return limit
	}
	return r.Document.UserLimit
}

func (r *resolver) resolveLine() {
	doc := &r.Document
	doc.QueueOrder = QueueOrder(strings.ToLower(strings.TrimSpace(string(doc.QueueOrder))))
	if r.QueueOrder = cmp.Or(doc.QueueOrder, Fair); r.QueueOrder != Fair && r.QueueOrder != FIFO {
		r.problems.add("queue_order", "%s is not an order: use fair or fifo", prose.Quote(string(r.QueueOrder)))
	}
	if r.HalfLife = *cmp.Or(doc.UsageHalfLife, new(defaultHalfLife)); r.HalfLife < quantity.Duration(time.Second) {
		r.problems.add("usage_half_life", "is under a second: use a duration such as 7d, or for past use not to count, 1s")
	}
	r.checkFraction("fair_share_tolerance", doc.Tolerance, defaultTolerance)
	r.Tolerance = millionths(*cmp.Or(doc.Tolerance, new(defaultTolerance)))
}

func (r *resolver) resolveTeams() {
	entries := r.Document.Teams
	names := Names(entries)
	index := r.indexNames("teams", "team", names, nameFault)
	r.teams, r.rosters = make(map[string]*TeamRules, len(entries)), map[string][]*TeamRules{}
	for i, team := range entries {
		rules, path := &TeamRules{Name: team.Name, Index: i, Weight: *cmp.Or(team.Weight, new(DefaultWeight)), Limit: team.Limit}, itemPath("teams", i)
		if r.checkUsers(path, team.Users); rules.Weight < 1 || rules.Weight > maxWeight {
			r.problems.add(path+".weight", "%d is out of range: use 1 to %d", rules.Weight, maxWeight)
		}
		r.checkLimit(path+".limit", team.Limit)
		for _, user := range team.Users {
			r.rosters[user] = append(r.rosters[user], rules)
		}
		r.Teams, r.teams[team.Name] = append(r.Teams, rules), rules
	}
	depths := make([]int, len(entries))
	lineage{"teams", "team", "parent", names, index, func(i int) string { return entries[i].Parent }}.walk(&r.problems, func(i, parent int, _ bool) {
		if parent < 0 {
			return
		} else if r.Teams[i].Parent, depths[i] = r.Teams[parent], depths[parent]+1; depths[i] == maxTeamDepth {
			r.problems.add(itemPath("teams", i)+".parent", "teams may be nested %d deep: move team %s up", maxTeamDepth, prose.Quote(names[i]))
		}
	})
}

// misnamed has what people write in a limit, and what they mean.
var misnamed = map[string]string{"gpus": quantity.GPU, "cpus": quantity.CPU, "mem": quantity.Memory, "job": Jobs}

// checkLimit refuses a name that would pass for a resource that nobody asks for, and so cap nothing.
func (r *resolver) checkLimit(path string, limit quantity.List) {
	for _, amount := range limit {
		if meant := misnamed[amount.Name]; meant != "" && !r.stored {
			r.problems.add(keyPath(path, amount.Name), "would not count %s: write %[1]s", meant)
		}
	}
}

// checkUsers checks a users list, and notes the groups that it names.
func (r *resolver) checkUsers(path string, users []string) {
	for i, user := range users {
		fault := textFault(user)
		if strings.Contains(user, ",") {
			fault = "list one name an item"
		}
		if group, isGroup := strings.CutPrefix(user, "@"); isGroup {
			fault, r.Groups = cmp.Or(fault, textFault(group)), append(r.Groups, group)
		}
		if fault != "" {
			r.problems.add(itemPath(path+".users", i), "%s cannot name a user: %s", prose.Quote(user), fault)
		}
	}
}
