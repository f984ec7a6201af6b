package reference

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/nodepool"
)

// twins get every command that the cluster accepts. Each differs from it in something that must change no decision.
type twins struct {
	stinted   *nodepool.Cluster // a fork of the last snapshot, whose passes stop every few steps
	hurried   *nodepool.Cluster // likewise, and it commits at each stop, so that it owes only true reasons and a fair end
	harried   *nodepool.Cluster // likewise, and commands come in the middle of its passes, so that it goes its own way; it is restarted there too
	restarted *nodepool.Cluster // from what was last stored
	wider     *nodepool.Cluster // with a tree more, in which jobs come, go and preempt
	finished  archive           // of that one, whose jobs have other ids
	strayed   *store            // of the harried one
	passes    int
}

func newTwins(empty *nodepool.Cluster) twins {
	t := twins{wider: empty.Fork(), finished: archive{}, harried: empty.Fork(), strayed: newStore(empty)}
	t.renew(empty, empty.Fork())
	t.aside("pool {name: aside, selector: {pool: aside}}")
	t.aside("class {name: aside, policy: FAIR_SHARE, nodepool: aside, preempt_grace: 2h}")
	return t
}

func (t *twins) all() []*nodepool.Cluster {
	return []*nodepool.Cluster{t.stinted, t.hurried, t.harried, t.restarted, t.wider}
}

// apply takes the archive that all but the wider and the harried one share.
func (t *twins) apply(finished archive, line string) error {
	_ = t.strayed.finished.apply(t.harried, line)
	return errors.Join(finished.apply(t.stinted, line), finished.apply(t.hurried, line), finished.apply(t.restarted, line), t.finished.apply(t.wider, line))
}

func (t *twins) aside(format string, args ...any) { _ = apply(t.wider, fmt.Sprintf(format, args...)) }

func (t *twins) renew(snapshot, restarted *nodepool.Cluster) {
	t.stinted, t.hurried, t.restarted = snapshot.Fork(), snapshot.Fork(), restarted
}

// compare gives each twin its pass.
func (t *twins) compare(want *picture, changes nodepool.Changes) {
	t.passes++
	rounds := 0
	t.stinted.SetBudget(1 + t.passes%7)
	for t.stinted.Pass(); !t.stinted.AtRest(); t.stinted.Pass() {
		if rounds++; rounds == 100_000 {
			broken("a pass that is cut short comes to an end", "it has not after %d rounds", rounds)
		}
	}
	for rule, twin := range map[string]*nodepool.Cluster{"a budget changes no decision": t.stinted, "a restart changes no decision": t.restarted} {
		twin.Pass()
		snapshot, theirs := twin.Commit()
		sound(rule, want.differs(pictureOf(snapshot)))
		if !reflect.DeepEqual(changes.Events, theirs.Events) || !reflect.DeepEqual(changes.Reasons, theirs.Reasons) || !reflect.DeepEqual(changes.Results, theirs.Results) {
			broken(rule, "%+v against %+v", changes, theirs)
		}
	}
	if t.passes%4 == 0 {
		hurry(t.hurried, func(nodepool.Time, nodepool.Changes) {}, len(want.machines))
	}
	if t.passes%8 == 0 {
		hurry(t.harried, t.strayed.save, len(want.machines))
	}
	t.harried.SetBudget(1 + t.passes%5)
	for range 1 + t.passes%3 {
		t.harried.Pass()
		_, changes := t.harried.Commit()
		t.strayed.save(want.now, changes)
	}
	if t.passes%7 == 0 || t.passes%2 == 0 && t.harried.Reconfiguring() {
		t.harried = t.strayed.restore(want.now)
	}

	t.aside("machine aside%d memory=%dG cpu=4 label.pool=aside", t.passes%3, 2+t.passes%5)
	t.aside("submit aside%d user=aside%d class=aside processes=3", t.passes, t.passes%2)
	t.aside("cancel aside%d", t.passes-3)
	t.wider.Pass()
	snapshot, theirs := t.wider.Commit()
	t.finished.keep(theirs)
	if mine, theirs := want.outline(), pictureOf(snapshot).outline(); !slices.Equal(mine, theirs) {
		broken("another tree changes no decision", "\n%s\nagainst\n%s", strings.Join(mine, "\n"), strings.Join(theirs, "\n"))
	}
}

func hurry(c *nodepool.Cluster, save func(nodepool.Time, nodepool.Changes), budget int) {
	c.SetBudget(1 + budget*budget/16)
	for rounds := 0; ; rounds++ {
		c.Pass()
		snapshot, changes := c.Commit()
		save(c.Now(), changes)
		sound("the scheduler's own check, in mid-pass", snapshot.Check())
		p := pictureOf(snapshot)
		if p.checkDeferrals(nil); snapshot.AtRest() {
			p.checkClaims()
			return
		} else if rounds == 10_000 {
			broken("a pass that is cut short comes to an end", "it has not after %d rounds", rounds)
		}
	}
}

var jobNumber = regexp.MustCompile(`job \d+`)

// outline is what has been decided outside the tree that is aside, without the numbers that its jobs have used up.
func (p *picture) outline() (lines []string) {
	for _, j := range p.jobs {
		if j.Class == "aside" {
			continue
		}
		line := fmt.Sprint(j.Name, j.StartedAt, jobNumber.ReplaceAllString(j.status(), "job"))
		for _, q := range j.processes {
			line += fmt.Sprint(q, q.Serial, q.Phase, q.StopBy)
		}
		lines = append(lines, line)
	}
	for _, h := range p.holds {
		if h.Nodepool != "aside" {
			lines = append(lines, fmt.Sprint(p.job(h.Job).Name, h.Machines, h.StartBy, h.ProgressAt))
		}
	}
	return lines
}
