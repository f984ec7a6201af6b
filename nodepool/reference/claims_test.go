package reference

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
)

// fraction is exact, since equal shares are the interesting case.
type fraction struct{ part, whole int64 }

func (f fraction) less(g fraction) bool {
	aHigh, aLow := bits.Mul64(uint64(f.part), uint64(g.whole))
	bHigh, bLow := bits.Mul64(uint64(g.part), uint64(f.whole))
	return cmp.Or(cmp.Compare(aHigh, bHigh), cmp.Compare(aLow, bLow)) < 0
}

// andTolerance takes the tolerance in hundredths, which is as fine as tests state it.
func (f fraction) andTolerance(cfg *config.Resolved) fraction {
	return fraction{f.part * (100 + cfg.Tolerance/10_000), f.whole * 100}
}

// share is a holder's dominant share of its tree of pools, for its weight.
func (p *picture) share(rules *config.Rules, use amounts, weight int) fraction {
	largest := fraction{0, 1}
	for i, total := range p.total(func(m *machine) bool { return m.pool.Root == rules.Pool.Root }) {
		if share := (fraction{use[i], threeFigures(total, i, rules.Pool.Quantum) * int64(weight)}); total > 0 && largest.less(share) {
			largest = share
		}
	}
	return largest
}

func withinGuarantee(rules *config.Rules, use, process amounts) (counts bool) {
	for i, name := range resources {
		if guarantee, ok := rules.Guarantee.Lookup(name); ok {
			if use[i] > guarantee {
				return false
			}
			counts = counts || process[i] > 0
		}
	}
	return counts
}

// mayTake reports whether a job that would be charged more may preempt a process, once others have gone.
func (p *picture) mayTake(j *job, more amounts, victim *process, gone []*process) bool {
	if !victim.yields() || victim.stopping() || victim.Job == j.ID || p.won(j, more, victim) {
		return false
	}
	mine, theirs, pool := j.rules, victim.job.rules, victim.machine.pool
	use := func(same func(*job) bool) amounts {
		return p.charged(func(q *process) bool { return same(q.job) && staying(q) })
	}
	left := func(same func(*job) bool) amounts {
		return p.charged(func(q *process) bool { return same(q.job) && staying(q) && !slices.Contains(gone, q) })
	}
	myParty, theirParty := p.parting(j, victim.job)
	peers := func(of *job) func(*job) bool {
		party := map[bool]party{true: myParty, false: theirParty}[of.ID == j.ID]
		return func(k *job) bool { return k.rules == of.rules && (mine != theirs || p.within(k, party)) }
	}
	weights := [2]int{myParty.weight, theirParty.weight}
	if mine != theirs {
		covered, held := pool == mine.Pool && withinGuarantee(mine, use(peers(j)).plus(more, 1), more), left(peers(victim.job))
		if j.fair() && !covered { // against such work it is enough that the victim's first unit is within the guarantee
			for i, size := range victim.charge() {
				held[i] -= max(0, size-1)
			}
		}
		for _, rank := range [][2]bool{
			{covered, pool == theirs.Pool && withinGuarantee(theirs, held, victim.charge())},
			{pool == mine.Pool, pool == theirs.Pool},
			{mine.Priority < theirs.Priority, theirs.Priority < mine.Priority},
			{!j.fair(), false},
			{false, mine.Pool.Root != theirs.Pool.Root}, // shares of different trees cannot be compared
		} {
			if rank[0] != rank[1] {
				return rank[0]
			}
		}
		weights = [2]int{mine.Weight, theirs.Weight}
	}
	kept := p.share(theirs, left(peers(victim.job)).plus(victim.charge(), -1), weights[1])
	behind := p.share(mine, use(peers(j)), weights[0]).less(p.share(theirs, use(peers(victim.job)), weights[1]))
	has, keeps := use(peers(j)), use(peers(victim.job)).plus(victim.charge(), -1)
	if j.Driver != nil || j.need(false).varies() { // its victims may be chosen one after another
		keeps = left(peers(victim.job)).plus(victim.charge(), -1)
	}
	enough := func(kept fraction) bool {
		return !kept.less(p.share(mine, has.plus(more, 1), weights[0])) && !kept.less(p.share(mine, has, weights[0]).andTolerance(p.cfg))
	}
	overall := behind && enough(kept)
	for i, size := range victim.charge() {
		if size+more[i] == 0 {
			has[i], keeps[i] = 0, 0
		}
	}
	return overall && enough(p.share(theirs, keeps, weights[1]))
}

// afterGrace is when a job that preempts must reckon to start.
func (p *picture) afterGrace(j *job) (latest nodepool.Time) {
	latest = p.now
	for _, rules := range p.cfg.Classes {
		if rules.Policy == config.FairShare && rules.Pool.Root == j.rules.Pool.Root {
			latest = max(latest, p.now.Add(rules.PreemptGrace))
		}
	}
	return latest
}

// checkClaims looks for a waiting job that could start by preempting work that it is entitled to
// preempt. That is what fair means. It tries every set of victims on each machine for one process,
// and all possible victims together for several.
func (p *picture) checkClaims() {
	for _, j := range p.jobs {
		if j.deferral == nil || row(j.deferral.Code) <= row(nodepool.RampingUp) {
			continue
		}
		// Like jobs go in order, so one does not preempt while its elder waits for the machines that are held for it.
		a, _ := j.next()
		if p.earmarked(a) || slices.ContainsFunc(p.holds, func(h nodepool.Hold) bool { return p.like(h.Job, j) }) {
			continue
		}
		open := p.open(p.afterGrace(j))
		// Room that is being vacated anyway is reason enough to wait.
		if a.worker.varies() && !p.affordable(a, p.total(func(*machine) bool { return true })) || !p.affordable(a, p.leastCharge(a)) || p.fits(a, staying, open) {
			continue
		}
		more := a.bill(amounts{}.plus(a.worker.size, a.workers)).all
		if a.worker.varies() && (j.fair() || len(j.rules.Guarantee) > 0) {
			more = a.bill(p.dearestOnAny(a)).all
		}
		enough := func(gone []*process, allowed fence) bool {
			return p.fits(a, func(q *process) bool { return staying(q) && !slices.Contains(gone, q) }, allowed)
		}
		var victims []*process
		if a.workers == 1 && a.driver == nil {
			for _, m := range p.machines {
				if victims == nil && open(a.worker, m) && a.worker.suits(m) {
					victims = p.victimsOn(m, a, more, m.processes, nil)
				}
			}
		} else if victims = p.allVictims(j, more); !enough(victims, open) {
			victims = nil
		}
		if victims != nil {
			broken("no waiting job could start by preempting", "%s could take %v: %s", j.Name, victims, j.status())
		}
	}
}

// dearestOnAny bounds the workers' charge on any suitable machine.
func (p *picture) dearestOnAny(a ask) (most amounts) {
	for _, m := range p.machines {
		charge := a.worker.size
		if a.worker.whole {
			charge = m.capacity
		}
		for i, amount := range charge.with(m.Volumes) {
			most[i] = max(most[i], amount*int64(a.workers))
		}
	}
	return most
}

func (p *picture) victimsOn(m *machine, a ask, more amounts, rest, gone []*process) []*process {
	fitsWithout := func(gone []*process) bool {
		_, ok := roomOn(m, func(q *process) bool { return staying(q) && !slices.Contains(gone, q) }).take(a.worker)
		return ok
	}
	if fitsWithout(gone) {
		// A victim that a guarantee leaves to fair share must leave its class enough, even after those that it does not cover.
		for i, q := range gone {
			byRank := slices.DeleteFunc(slices.Clone(gone[i+1:]), func(r *process) bool {
				return !withinGuarantee(q.job.rules, amounts{}, q.charge()) || withinGuarantee(r.job.rules, amounts{}, r.charge())
			})
			if !p.mayTake(a.job, more, q, slices.Concat(gone[:i], byRank)) {
				return nil
			}
		}
		return gone
	}
	rest = slices.DeleteFunc(slices.Clone(rest), func(q *process) bool { return !p.mayTake(a.job, more, q, gone) })
	for i, q := range rest {
		if !fitsWithout(slices.Concat(gone, rest[i:])) {
			break
		}
		if victims := p.victimsOn(m, a, more, rest[i+1:], append(slices.Clip(gone), q)); victims != nil {
			return victims
		}
	}
	return nil
}

// allVictims returns the processes that a job may take whichever others it takes.
func (p *picture) allVictims(j *job, more amounts) (victims []*process) {
	for _, q := range p.processes {
		others := slices.DeleteFunc(slices.Clone(p.processes), func(r *process) bool { return r == q || !r.yields() })
		if p.mayTake(j, more, q, nil) && p.mayTake(j, more, q, others) {
			victims = append(victims, q)
		}
	}
	return victims
}

// threeFigures rounds a total down, counting memory in shares and disk in MiB.
func threeFigures(total int64, resource int, quantum int64) int64 {
	unit := cmp.Or(map[int]int64{memory: quantum, disk: 1 << 20, gpu: oneGPU}[resource], 1)
	digits := strconv.FormatInt(total/unit, 10)
	if total < unit {
		return total
	}
	return must(strconv.ParseInt(digits[:min(3, len(digits))]+strings.Repeat("0", max(0, len(digits)-3)), 10, 64)) * unit
}

// won reports whether a process is safe from a job because it won its room in this bout, by a claim that the job's
// does not outrank.
func (p *picture) won(j *job, more amounts, victim *process) bool {
	mine, theirs, pool := j.rules, victim.job.rules, victim.machine.pool
	if !j.fair() || !slices.Contains(p.bouts, nodepool.Bout{Nodepool: mine.Pool.Root.Name, ID: victim.Won.Bout}) {
		return false
	}
	use := p.charged(func(q *process) bool { return q.job.rules == mine && staying(q) })
	for _, rank := range [][2]bool{
		{pool == mine.Pool && withinGuarantee(mine, use.plus(more, 1), more), pool == theirs.Pool && victim.Won.Guaranteed},
		{pool == mine.Pool, pool == theirs.Pool},
		{mine.Priority < theirs.Priority, theirs.Priority < mine.Priority},
	} {
		if mine != theirs && rank[0] != rank[1] {
			return rank[1]
		}
	}
	return true
}
