package api

import (
	"bytes"
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/berth/berth/server/ops"
)

// What one request may bring.
const (
	defaultMaxBody = 1 << 20
	batchMaxBody   = 32 << 20
	maxValues      = 2_000_000 // counted as commas, before anything is decoded
	maxObjects     = 500_000   // counted as braces

	readTime = 10 * time.Second // for any body
	readRate = 256 << 10        // bytes that earn a body another second
)

// What requests cost in memory, roughly, in bytes.
const (
	smallCost  = 32 << 10  // any request, and a stream that follows one job
	pageCost   = 512 << 10 // a page of a list
	streamCost = 256 << 10 // a stream of all events
	objectCost = 384       // a JSON object, as it is decoded, converted and answered
	valueCost  = 32
)

// What all requests together may cost. One account may take half of the first two.
const (
	requestBudget  = 256 << 20
	streamBudget   = 256 << 20
	decodingBudget = 128 << 20
	decodingWait   = 10 * time.Second
)

// limits bounds the memory that requests hold.
type limits struct {
	requests, streams *budget
	decoding          *semaphore.Weighted
}

func newLimits() limits {
	return limits{newBudget(requestBudget, "requests in progress"), newBudget(streamBudget, "event streams"), semaphore.NewWeighted(decodingBudget)}
}

// boundReading gives a body its deadline at once, since the server reads on after a refusal too.
func boundReading(w http.ResponseWriter, r *http.Request) {
	length := min(r.ContentLength, batchMaxBody)
	if length == 0 {
		return
	}
	if length < 0 {
		length = batchMaxBody
	}
	deadline := time.Now().Add(readTime + time.Duration(length/readRate)*time.Second)
	_ = http.NewResponseController(w).SetReadDeadline(deadline) // fails only if the connection has gone
}

// admit charges a request for its body and its answer, before either exists.
func (l limits) admit(c *call, rt route) error {
	length := max(c.r.ContentLength, 0) // a body of unknown length is charged as it arrives
	switch {
	case rt.Method == http.MethodGet:
		length = 0
	case length > rt.MaxBody:
		return tooLarge(rt.MaxBody)
	}
	if rt.Urgent && length <= smallCost {
		return nil
	}
	return l.requests.charge(c, max(length+rt.Cost, smallCost))
}

// awaitDecoding makes large bodies take turns, since each grows several times over when it is decoded.
func (l limits) awaitDecoding(c *call, body []byte) error {
	values, objects := bytes.Count(body, []byte{','}), bytes.Count(body, []byte{'{'})
	if values > maxValues || objects > maxObjects {
		return ops.Refuse(http.StatusRequestEntityTooLarge, "the body has more than %d values or %d objects: send less in each call", maxValues, maxObjects)
	}
	cost := min(int64(len(body)+values*valueCost+objects*objectCost), decodingBudget/2)
	if cost <= 2*smallCost {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, decodingWait)
	defer cancel()
	if l.decoding.Acquire(ctx, cost) != nil {
		return ops.Later(http.StatusTooManyRequests, "the server has too many large requests in progress: try again in a moment")
	}
	c.refunds = append(c.refunds, func() { l.decoding.Release(cost) })
	return nil
}

// budget is an amount of memory, of which no account may hold more than half.
type budget struct {
	size int64
	of   string // what it pays for

	mu    sync.Mutex
	total int64
	held  map[string]int64
}

func newBudget(size int64, of string) *budget {
	return &budget{size: size, of: of, held: map[string]int64{}}
}

// charge holds part of the budget until the call ends.
func (b *budget) charge(c *call, cost int64) error {
	account := c.caller.Account()
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.held[account]+cost > b.size/2:
		return ops.Later(http.StatusTooManyRequests, "you have too many %s: let some end, and try again", b.of)
	case b.total+cost > b.size:
		return ops.Later(http.StatusTooManyRequests, "the server has too many %s: try again in a moment", b.of)
	}
	b.add(account, cost)
	c.refunds = append(c.refunds, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.add(account, -cost)
	})
	return nil
}

func (b *budget) add(account string, cost int64) {
	b.total += cost
	if b.held[account] += cost; b.held[account] == 0 {
		delete(b.held, account)
	}
}
