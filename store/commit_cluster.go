package store

import (
	"cmp"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/config"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/store/internal/record"
)

func (tx *transaction) putNodepools(cfg *config.Resolved) {
	var names, parents []string
	var quanta []int64
	for _, pool := range cfg.Pools {
		names, parents, quanta = append(names, pool.Name), append(parents, cmp.Or(pool.Parent, new(config.Pool)).Name), append(quanta, pool.Quantum)
	}
	tx.Queue(`DELETE FROM nodepools`)
	tx.Queue(`INSERT INTO nodepools SELECT unnest($1::text[]), nullif(unnest($2::text[]), ''), unnest($3::bigint[])`, names, parents, quanta)
}

func (tx *transaction) putMachines(after View, changes *nodepool.Changes) {
	if len(changes.RemovedMachines) > 0 {
		tx.Queue(`DELETE FROM machines WHERE name = ANY($1)`, changes.RemovedMachines)
	}
	for some := range slices.Chunk(slices.Concat(changes.Machines, changes.MovedMachines), rowsPerStatement) {
		tx.putMachineRows(after, some)
	}
}

func (tx *transaction) putMachineRows(after View, machines []*nodepool.Machine) {
	var names, pools, states []string
	var memory, cpu, gpu []int64
	var records blobs
	for _, m := range machines {
		view, _ := after.Machine(m.Name)
		names, pools, states = append(names, m.Name), append(pools, view.Nodepool), append(states, string(m.State(after.Now())))
		memory, cpu, gpu = append(memory, m.Resources.Get(quantity.Memory)), append(cpu, m.Resources.Get(quantity.CPU)), append(gpu, m.Resources.Get(quantity.GPU)/quantity.WholeGPU)
		records = append(records, record.Machine.Encode(&tx.out, m))
	}
	tx.Queue(`
		INSERT INTO machines SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]),
			unnest($4::bigint[]), unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bytea[])
		ON CONFLICT (name) DO UPDATE SET nodepool = excluded.nodepool, state = excluded.state,
			memory = excluded.memory, millicpu = excluded.millicpu, gpu = excluded.gpu, machine = excluded.machine`,
		names, pools, states, memory, cpu, gpu, records)
}

// putPrecedence stores what decides who comes first, beyond what is in the jobs.
func (tx *transaction) putPrecedence(changes *nodepool.Changes) {
	if changes.HoldsChanged {
		tx.Queue(`UPDATE precedence SET holds = $1 WHERE singleton`, record.Holds.Encode(&tx.out, &changes.Holds))
	}
	if changes.BoutsChanged {
		tx.Queue(`UPDATE precedence SET bouts = $1 WHERE singleton`, record.Bouts.Encode(&tx.out, &changes.Bouts))
	}
	if changes.VoidedChanged {
		tx.Queue(`UPDATE precedence SET voided = $1 WHERE singleton`, changes.Voided)
	}
	var turns, goneTurns, uses, goneUses partyRows
	for _, t := range changes.RemovedTurns {
		goneTurns.add(t.Class, t.Team, t.User)
	}
	for _, t := range changes.Turns {
		turns.add(t.Class, t.Team, t.User, t.LastGrant, t.Since)
	}
	for _, u := range changes.RemovedUses {
		goneUses.add(u.Nodepool, u.Team, u.User)
	}
	for _, u := range changes.Uses {
		uses.add(u.Nodepool, u.Team, u.User, u.Used, u.Since, int64(u.Served.At), u.Served.Place, u.Served.Share, u.Served.Jobs)
	}
	const names = `unnest($1::text[]), unnest($2::text[]), unnest($3::text[])`
	goneTurns.queue(tx, `DELETE FROM turns WHERE (class, team, user_name) IN (SELECT `+names+`)`)
	turns.queue(tx, `
		INSERT INTO turns SELECT `+names+`, unnest($4::bigint[]), unnest($5::bigint[])
		ON CONFLICT (class, team, user_name) DO UPDATE SET last_grant = excluded.last_grant, since = excluded.since`)
	goneUses.queue(tx, `DELETE FROM past_use WHERE (nodepool, team, user_name) IN (SELECT `+names+`)`)
	uses.queue(tx, `
		INSERT INTO past_use SELECT `+names+`, unnest($4::bigint[]), unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bigint[]), unnest($8::bigint[]), unnest($9::bigint[])
		ON CONFLICT (nodepool, team, user_name) DO UPDATE SET used = excluded.used, since = excluded.since,
			served_at = excluded.served_at, served_place = excluded.served_place, served_share = excluded.served_share, served_jobs = excluded.served_jobs`)
}

// partyRows is some rows of turns or past_use, by column.
type partyRows struct {
	scopes, teams, users []string
	numbers              [][]int64
}

func (r *partyRows) add(scope, team, user string, numbers ...int64) {
	r.scopes, r.teams, r.users = append(r.scopes, scope), append(r.teams, team), append(r.users, user)
	if r.numbers == nil {
		r.numbers = make([][]int64, len(numbers))
	}
	for i, n := range numbers {
		r.numbers[i] = append(r.numbers[i], n)
	}
}

func (r *partyRows) queue(tx *transaction, sql string) {
	if len(r.users) > 0 {
		args := []any{r.scopes, r.teams, r.users}
		for _, column := range r.numbers {
			args = append(args, column)
		}
		tx.Queue(sql, args...)
	}
}
