package web

import (
	"sync"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/prose"
)

// usageSums is a period's accounts, by user, team, class, or user and class.
type usageSums struct {
	from, to time.Time
	keys     []string                      // resources, then the two keys below
	totals   map[string]map[string]float64 // by name, then key
}

// These hold a space, which no resource's name does.
const (
	jobsKey    = "jobs submitted"
	waitingKey = "hours waited"
)

func sumUsage(usage client.Usage) *usageSums {
	sums := &usageSums{from: usage.From, to: usage.To, totals: map[string]map[string]float64{}}
	keys := usage.Resources()
	for _, account := range usage.Accounts {
		totals := account.ResourceHours
		totals[jobsKey], totals[waitingKey] = float64(account.Jobs), account.WaitingSeconds/time.Hour.Seconds()
		sums.totals[prose.Join(usage.By, " in ", account.Key)] = totals
	}
	sums.keys = append(keys[:min(len(keys), mostResources)], waitingKey, jobsKey)
	return sums
}

type usageQuery struct {
	period client.Period
	by     string
}

// recentUsage works out one query at a time, and keeps the last for refreshShare times what it cost.
// Usage is the same for all who may see it, and the page says up to when it counts.
type recentUsage struct {
	mu     sync.Mutex
	query  usageQuery
	sums   *usageSums
	forget *time.Timer
}

func (r *recentUsage) get(query usageQuery, workOut func() (*usageSums, error)) (*usageSums, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sums != nil && r.query == query {
		return r.sums, nil
	}
	began := time.Now()
	sums, err := workOut()
	if err != nil {
		return nil, err
	}
	if r.forget != nil {
		r.forget.Stop()
	}
	r.query, r.sums = query, sums
	r.forget = time.AfterFunc(min(time.Since(began)*refreshShare, slowestRefresh), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sums = nil
	})
	return sums, nil
}
