package api

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/berth/berth/client"
	"github.com/berth/berth/nodepool/quantity"
	"github.com/berth/berth/server/ops"
)

func tooLarge(limit int64) error {
	return ops.Refuse(http.StatusRequestEntityTooLarge, "the body is larger than the %s that this route takes: send less in each call", quantity.Size(limit))
}

// readBody takes no notice of Content-Type, since curl's default is a form's.
func (a *API) readBody(c *call, limit int64) (data []byte, err error) {
	if length := c.r.ContentLength; length >= 0 { // admit has bounded it
		data = make([]byte, length)
		_, err = io.ReadFull(c.r.Body, data)
	} else {
		data, err = io.ReadAll(&meteredBody{body: http.MaxBytesReader(c.w, c.r.Body, limit), call: c, budget: a.limits.requests, paid: smallCost})
	}
	_, over := errors.AsType[*http.MaxBytesError](err)
	c.bodyDone = !over && client.StatusOf(err) == 0
	switch {
	case over:
		return nil, tooLarge(limit)
	case client.StatusOf(err) != 0:
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, ops.Refuse(http.StatusRequestTimeout, "the body arrived too slowly")
	case err != nil:
		return nil, ops.Refuse(http.StatusBadRequest, "the body was cut short")
	}
	return data, nil
}

// discardBody lets a refused body arrive, briefly. Many clients send all of it before they read, and
// would see a reset connection in place of the refusal.
func (c *call) discardBody() {
	const patience = 2 * time.Second
	if c.bodyDone || c.r.ContentLength == 0 || c.r.Header.Get("Expect") != "" {
		return
	}
	if http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(patience)) == nil {
		_, _ = io.Copy(io.Discard, c.r.Body)
	}
}

// meteredBody charges for a body as it is read.
type meteredBody struct {
	body       io.Reader
	call       *call
	budget     *budget
	read, paid int64
}

func (m *meteredBody) Read(p []byte) (int, error) {
	if m.read > m.paid {
		if err := m.budget.charge(m.call, m.read); err != nil {
			return 0, err
		}
		m.paid += m.read
	}
	n, err := m.body.Read(p)
	m.read += int64(n)
	return n, err
}

var byteOrderMark = []byte("\uFEFF")

// decodeBody takes a missing body for {}, but a missing request is more likely a slip than a job.
func decodeBody(data []byte, into any) error {
	data = bytes.TrimPrefix(data, byteOrderMark)
	if raw, ok := into.(*[]byte); ok {
		*raw = data
		return nil
	}
	if len(bytes.TrimSpace(data)) > 0 {
		return ops.Decode(data, into)
	}
	if _, ok := into.(*client.Request); ok {
		return ops.Refuse(http.StatusBadRequest, `the body is empty: send a request such as {"resources": {"memory": "4GiB"}}`)
	}
	return nil
}

const maxKeyLength = 255

func (c *call) takeIdempotencyKey(body []byte) error {
	key := c.r.Header.Get("Idempotency-Key")
	if key == "" {
		return nil
	}
	if len(key) > maxKeyLength {
		return ops.Invalid("Idempotency-Key", "may be at most %d bytes long", maxKeyLength)
	}
	hash := sha256.New()
	hash.Write([]byte(c.r.Method + " " + c.r.URL.RequestURI() + "\n"))
	hash.Write(body)
	c.ctx = ops.WithIdempotency(c.ctx, c.caller, key, [sha256.Size]byte(hash.Sum(nil)))
	return nil
}

var (
	jsonMedia = []string{"application/json"}
	// Duplicate names cannot arise, so they are not looked for.
	encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
)

// writeAnswer streams its JSON, so that a long list is never in memory twice.
func writeAnswer(w http.ResponseWriter, status int, answer any) {
	switch answer.(type) {
	case *written:
		return
	case *none:
		w.WriteHeader(status)
		return
	}
	if versioned, ok := answer.(interface{ ETag() string }); ok {
		w.Header().Set("ETag", versioned.ETag())
	}
	w.Header()["Content-Type"] = jsonMedia
	writeJSON(w, status, answer)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.WriteHeader(status)
	out := answerBuffers.Get().(*bufio.Writer)
	out.Reset(w)
	if json.MarshalWrite(out, value, encoding) != nil || out.WriteByte('\n') != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // half an answer must not pass for a whole one
	}
	out.Reset(nil)
	answerBuffers.Put(out)
}

// answerBuffers spare a long answer a system call for each 4 KiB.
var answerBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// WriteProblem writes a refusal.
func WriteProblem(w http.ResponseWriter, problem *client.Problem) {
	header := w.Header()
	header.Set("Content-Type", "application/problem+json")
	header["X-Content-Type-Options"] = noSniff
	if problem.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(problem.RetryAfter))
	}
	if problem.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, problem.Status, problem)
}
