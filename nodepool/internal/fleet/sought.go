package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/nodepool/internal/amount"
	"github.com/berth/berth/nodepool/quantity"
)

// Work that insists on a kind of GPU cannot go elsewhere, so other work should leave that kind to it. Which kinds those
// are is learnt from the processes that are on the machines.

// insist counts an occupant into its pool's sums of GPUs, or out of them if sign is -1.
func (f *Fleet) insist(m *Machine, o *Occupant, sign int64) {
	if o == nil || o.Size.GPU == 0 {
		return
	}
	pool, _ := f.pools.Edit(f.owner, int64(m.Pool))
	pool.heldGPUs += sign * o.Size.GPU
	value, labelled := m.Spec.Label(o.Insists)
	if o.Insists == "" || !labelled {
		return
	}
	pool.insisted.Add(&amount.Vec{Rest: quantity.List{{Name: o.Insists, Value: o.Size.GPU}}}, sign)
	key := insistedKey(m.Pool, o.Insists, value)
	if held, _ := f.insisted.Get(key); held+sign*o.Size.GPU == 0 {
		f.insisted.Delete(f.owner, key)
	} else {
		f.insisted.Set(f.owner, key, held+sign*o.Size.GPU)
	}
}

func insistedKey(pool int, label, value string) string {
	return strconv.Itoa(pool) + "\x00" + label + "\x00" + value
}

// Model is a pool's GPU machines that have one value of a label.
type Model struct {
	Value   string
	Tag     uint64
	Example *Host

	key  string
	gpus int64
}

// mostModels is the most values of a label that is taken to tell kinds of GPU apart, rather than places.
const mostModels = 32

// Unsought returns the label on which most of a pool's GPU work insists, and those of its values that are not sought
// after. It returns none if no value is.
//
// A value is sought after if such work holds a larger part of its GPUs than all work holds of the pool's. With
// the pool 40% full, that is once it holds more than 40 of 100 T4s.
func (f *Fleet) Unsought(index int) (label string, unsought []*Model) {
	pool := f.Pool(index)
	if len(pool.insisted.Rest) == 0 || pool.Total.GPU == 0 {
		return "", nil
	}
	label = slices.MaxFunc(pool.insisted.Rest, func(a, b quantity.Amount) int { return cmp.Compare(a.Value, b.Value) }).Name
	models := f.models(index, label)
	if len(models) > mostModels {
		return "", nil
	}
	for _, model := range models {
		if held, _ := f.insisted.Get(model.key); held <= amount.Scale(model.gpus, pool.heldGPUs, pool.Total.GPU) {
			unsought = append(unsought, model)
		}
	}
	if len(unsought) == len(models) {
		return "", nil
	}
	return label, unsought
}

// models returns a pool's, in no particular order.
func (f *Fleet) models(pool int, label string) (models []*Model) {
	if known, ok := f.catalog.models.Load(labelled{pool, label}); ok {
		return known.([]*Model)
	}
	for key, shelf := range f.shelvesByLabel(label) {
		var gpus int64
		for _, kind := range shelf.kinds {
			gpus += kind[0].Capacity.GPU * int64(len(kind))
		}
		if key.pool == pool && gpus > 0 {
			models = append(models, &Model{key.value, LabelTag(label, key.value), shelf.kinds[0][0], insistedKey(pool, label, key.value), gpus})
		}
	}
	f.catalog.models.Store(labelled{pool, label}, models)
	return models
}
