package config

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/berth/berth/nodepool/prose"
	"github.com/berth/berth/nodepool/quantity"
)

const (
	// DefaultWeight is that of a class or team that states none, and of every user.
	DefaultWeight = 100
	defaultCPU    = 100 // thousandths
	maxWeight     = 1_000_000
	maxCount      = math.MaxInt32
)

var defaultPriority = map[Policy]int{Reserve: 1, FixedShare: 5, FairShare: 10}

// classDefaults holds the defaults that depend on neither the policy nor the pool.
var classDefaults = Class{
	Weight:            new(DefaultWeight),
	Paused:            new(false),
	ReserveOverage:    new(quantity.Size(0)),
	PreemptGrace:      new(quantity.Duration(30 * time.Second)),
	MaxRetries:        new(3),
	MaxDriverShare:    new(0.5),
	InitializationCap: new(0),
	ExpandByDoubling:  new(false),
}

// Inherited returns, for each key, the value that the class gets by leaving it unset: that of the
// class it extends, else the default. The class need not be in the document, nor valid.
func (r *Resolved) Inherited(class Class) Class {
	base := r.merged[class.Extends]
	own := class.over(base)
	return withDefaults(Class{}.over(base), own.Policy, r.pools[own.Nodepool])
}

func withDefaults(class Class, policy Policy, pool *Pool) Class {
	class = class.over(classDefaults)
	if priority, known := defaultPriority[policy]; known && class.Priority == nil {
		class.Priority = &priority
	}
	if _, ok := class.DefaultResources.Lookup(quantity.Memory); !ok && pool != nil {
		class.DefaultResources = class.DefaultResources.With(quantity.Memory, pool.Quantum)
	}
	if _, ok := class.DefaultResources.Lookup(quantity.CPU); !ok {
		class.DefaultResources = class.DefaultResources.With(quantity.CPU, defaultCPU)
	}
	return class
}

func (r *resolver) resolveClasses() {
	entries := r.Document.Classes
	names, poolNames := Names(entries), Names(r.Document.Nodepools)
	index := r.indexNames("classes", "class", names, nameFault)
	for i := range entries {
		r.checkStated(itemPath("classes", i), &entries[i], poolNames)
	}
	merged, sound := make([]Class, len(entries)), make([]bool, len(entries))
	family := lineage{"classes", "class", "extends", names, index, func(i int) string { return entries[i].Extends }}
	family.walk(&r.problems, func(i, parent int, ok bool) {
		merged[i], sound[i] = entries[i], ok
		if parent >= 0 {
			merged[i] = entries[i].over(merged[parent])
		}
	})
	r.merged = make(map[string]Class, len(entries))
	r.classes = make(map[string]*Rules, len(entries))
	r.defaults = map[Policy]*Rules{}
	for i, class := range merged {
		r.merged[class.Name] = class
		if path := itemPath("classes", i); sound[i] && !class.Abstract {
			r.checkMerged(path, entries[i], class)
			r.addRules(path, class)
		}
	}
}

// checkStated checks the keys that a class sets itself, and gives its policy the standard spelling.
func (r *resolver) checkStated(path string, class *Class, poolNames []string) {
	if class.Policy != "" {
		if policy, err := ParsePolicy(string(class.Policy)); err != nil {
			r.problems.add(path+".policy", "%v", err)
		} else {
			class.Policy = policy
		}
	}
	if class.Nodepool != "" && r.pools[class.Nodepool] == nil {
		r.problems.addUnknown(path+".nodepool", "nodepool", class.Nodepool, poolNames)
	}
	if class.Abstract && class.Default {
		r.problems.add(path+".default", "class %s is abstract, so it takes no jobs and cannot be a default", prose.Quote(class.Name))
	}
	r.checkUsers(path, class.Users)
	r.checkLimit(path+".limit", class.Limit)
	r.checkLimit(path+".guarantee", class.Guarantee)
	r.checkLimit(path+".user_limit", class.UserLimit)
	inRange := func(key string, value *int, least, most int) {
		if value != nil && (*value < least || *value > most) {
			r.problems.add(keyPath(path, key), "%d is out of range: use %d to %d", *value, least, most)
		}
	}
	inRange("priority", class.Priority, 0, maxCount)
	inRange("weight", class.Weight, 1, maxWeight)
	inRange("max_processes", class.MaxProcesses, 0, maxCount)
	inRange("max_retries", class.MaxRetries, 0, maxCount)
	inRange("initialization_cap", class.InitializationCap, 0, maxCount)
	r.checkFraction(path+".max_driver_share", class.MaxDriverShare, 0.5)
	if err := quantity.CheckProcessGPUs(class.DefaultResources.Get(quantity.GPU)); err != nil {
		r.problems.add(path+".default_resources."+quantity.GPU, "%v", err)
	}
	if class.HoldPatience != nil && *class.HoldPatience <= 0 {
		r.problems.add(path+".hold_patience", "a hold would pass on as soon as it began: use more than 0, such as 1h")
	}
}

// checkMerged checks a class that takes jobs, given its own keys and those with inheritance applied.
func (r *resolver) checkMerged(path string, own, class Class) {
	if class.Policy == "" {
		r.problems.add(path+".policy", "class %s needs a policy: use FIXED_SHARE, RESERVE or FAIR_SHARE", prose.Quote(class.Name))
	}
	if class.Nodepool == "" {
		r.problems.add(path+".nodepool", "class %s needs a nodepool: name the one whose machines it runs on", prose.Quote(class.Name))
	}
	for _, kept := range class.Guarantee {
		if limit, capped := class.Limit.Lookup(kept.Name); capped && kept.Value > limit {
			r.problems.add(path+".guarantee."+kept.Name, "class %s is guaranteed %s, over its limit of %s: lower the guarantee or raise the limit",
				prose.Quote(class.Name), kept, quantity.Format(kept.Name, limit))
		}
	}
	if _, known := defaultPriority[class.Policy]; !known {
		return
	}
	for key, value := range stated(own) {
		if !class.Policy.Uses(key) && !isDefault(key, value) {
			r.problems.add(keyPath(path, key), "%s has no effect on class %s, whose policy is %s: remove it", key, prose.Quote(class.Name), class.Policy)
		}
	}
}

// isDefault reports whether a value only spells out its key's default, and so misleads nobody.
func isDefault(key string, value any) bool {
	for defaultKey, defaultValue := range stated(classDefaults) {
		if key == defaultKey {
			return reflect.DeepEqual(value, defaultValue)
		}
	}
	return false
}

func (r *resolver) addRules(path string, class Class) {
	pool := r.pools[class.Nodepool]
	if class = withDefaults(class, class.Policy, pool); class.Priority == nil {
		return // its policy has been refused
	}
	rules := &Rules{
		Name: class.Name, Index: len(r.Classes), Policy: class.Policy, Pool: pool,
		Priority: *class.Priority, Weight: *class.Weight, Default: class.Default, Paused: *class.Paused, Users: class.Users,

		Limit: class.Limit, UserLimit: class.UserLimit, Guarantee: class.Guarantee, DefaultResources: class.DefaultResources,
		ReserveOverage: int64(*class.ReserveOverage),

		MaxProcesses: class.MaxProcesses, HoldAfter: class.HoldAfter, HoldPatience: *cmp.Or(class.HoldPatience, new(quantity.Duration)),
		PreemptGrace: *class.PreemptGrace, MaxRetries: *class.MaxRetries,

		MaxDriverShare: millionths(*class.MaxDriverShare),
	}
	if jobs, stated := class.Limit.Lookup(Jobs); stated {
		rules.JobLimit = quantity.List{{Name: Jobs, Value: jobs}}
		rules.Limit = slices.DeleteFunc(slices.Clone(class.Limit), func(a quantity.Amount) bool { return a.Name == Jobs })
	}
	if class.MaxTime != nil {
		rules.MaxTime = *class.MaxTime
	}
	if class.Policy == FairShare { // under other policies these can only have been inherited
		rules.InitializationCap, rules.ExpandByDoubling = *class.InitializationCap, *class.ExpandByDoubling
	}
	r.Classes = append(r.Classes, rules)
	r.classes[rules.Name] = rules
	if !rules.Default {
		return
	}
	if other := r.defaults[rules.Policy]; other != nil {
		r.problems.add(path+".default", "classes %s and %s are both the default for %s: keep one", prose.Quote(other.Name), prose.Quote(rules.Name), rules.Policy)
		return
	}
	r.defaults[rules.Policy] = rules
}

func (r *resolver) checkFraction(path string, fraction *float64, example float64) {
	if fraction != nil && (math.IsNaN(*fraction) || *fraction < 0 || *fraction > 1) {
		r.problems.add(path, "%v is out of range: use a fraction from 0 to 1, such as %v", *fraction, example)
	}
}

func millionths(fraction float64) int64 { return int64(math.Round(fraction * 1e6)) }
