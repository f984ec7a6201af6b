package ops

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool"
)

// surveyKept is how long a survey that nobody reads may keep an old snapshot in memory.
const surveyKept = 5 * time.Minute

// surveyor lets all readers share one survey, so each pays only for what has changed since the last.
type surveyor struct {
	mutex  sync.Mutex
	survey *nodepool.Survey
	idle   *time.Timer
}

// surveyed reads the survey of a snapshot.
func surveyed[T any](s *Service, cluster *nodepool.Cluster, read func(*nodepool.Survey) T) T {
	v := &s.surveyor
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.idle == nil {
		v.idle = time.AfterFunc(surveyKept, v.forget)
	}
	v.idle.Reset(surveyKept)
	survey := v.survey
	if survey == nil {
		survey = new(nodepool.Survey)
	}
	v.survey = nil // so that a panic leaves no half-updated survey behind
	survey.Update(cluster)
	v.survey = survey
	return read(survey)
}

func (v *surveyor) forget() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.survey = nil
}

// Deferrals returns the waiting work, summed by class and code.
func (s *Service) Deferrals(_ context.Context, caller Caller) (client.Deferrals, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.Deferrals{}, err
	}
	return surveyed(s, snapshot.Cluster, func(survey *nodepool.Survey) client.Deferrals { return survey.Deferrals(s.loop.Now()) }), nil
}

// Shares returns each class's and user's demand, entitlement and use.
func (s *Service) Shares(_ context.Context, caller Caller) (client.Shares, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return client.Shares{}, err
	}
	return surveyed(s, snapshot.Cluster, (*nodepool.Survey).Shares), nil
}

// Fragmentation returns a job that waits because a nodepool's free room is fragmented, or nil.
func (s *Service) Fragmentation(_ context.Context, caller Caller, pool string) (*client.Fragmentation, error) {
	snapshot, err := s.Snapshot(caller)
	if err != nil {
		return nil, err
	}
	return surveyed(s, snapshot.Cluster, func(survey *nodepool.Survey) *client.Fragmentation { return survey.Fragmentation(pool) }), nil
}

func (s *Service) nodepoolUse(cluster *nodepool.Cluster, name string) client.NodepoolUse {
	return surveyed(s, cluster, func(survey *nodepool.Survey) client.NodepoolUse { return survey.Nodepool(name) })
}

func (s *Service) classUse(cluster *nodepool.Cluster, name string) client.ClassUse {
	return surveyed(s, cluster, func(survey *nodepool.Survey) client.ClassUse { return survey.Class(name) })
}
