package web

import (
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
