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
	var names, pools, states []string
	var memory, cpu, gpu []int64
	var records blobs
	for _, m := range slices.Concat(changes.Machines, changes.MovedMachines) {
		view, _ := after.Machine(m.Name)
		names, pools, states = append(names, m.Name), append(pools, view.Nodepool), append(states, string(m.State(after.Now())))
		memory, cpu, gpu = append(memory, m.Resources.Get(quantity.Memory)), append(cpu, m.Resources.Get(quantity.CPU)), append(gpu, m.Resources.Get(quantity.GPU)/quantity.WholeGPU)
		records = append(records, record.Machine.Encode(&tx.out, m))
	}
	if len(names) > 0 {
		tx.Queue(`
			INSERT INTO machines SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::text[]),
				unnest($4::bigint[]), unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bytea[])
			ON CONFLICT (name) DO UPDATE SET nodepool = excluded.nodepool, state = excluded.state,
				memory = excluded.memory, millicpu = excluded.millicpu, gpu = excluded.gpu, machine = excluded.machine`,
			names, pools, states, memory, cpu, gpu, records)
	}
}

// putPrecedence stores what decides who comes first, beyond what is in the jobs.
func (tx *transaction) putPrecedence(changes *nodepool.Changes) {
	if changes.HoldsChanged {
		tx.Queue(`UPDATE precedence SET holds = $1 WHERE singleton`, record.Holds.Encode(&tx.out, &changes.Holds))
	}
	if changes.BoutsChanged {
		tx.Queue(`UPDATE precedence SET bouts = $1 WHERE singleton`, record.Bouts.Encode(&tx.out, &changes.Bouts))
	}
	for _, turn := range changes.RemovedTurns {
		tx.Queue(`DELETE FROM turns WHERE class = $1 AND user_name = $2`, turn.Class, turn.User)
	}
	var classes, users []string
	var grants, since []int64
	for _, turn := range changes.Turns {
		classes, users, grants, since = append(classes, turn.Class), append(users, turn.User), append(grants, turn.LastGrant), append(since, turn.Since)
	}
	if len(classes) > 0 {
		tx.Queue(`
			INSERT INTO turns SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::bigint[])
			ON CONFLICT (class, user_name) DO UPDATE SET last_grant = excluded.last_grant, since = excluded.since`, classes, users, grants, since)
	}
}
