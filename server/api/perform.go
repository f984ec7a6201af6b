package api

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/go-json-experiment/json"

	"github.com/berth/berth/client"
	"github.com/berth/berth/server/ops"
)

// performer is the context key of the caller of Perform. No request from outside can set it.
type performer struct{}

// Perform carries out one of a remedy's requests for a caller who is already known, through the same
// route and permission check as if they had sent it.
func (a *API) Perform(ctx context.Context, caller ops.Caller, request client.RemedyRequest) error {
	r, err := http.NewRequestWithContext(context.WithValue(ctx, performer{}, caller), request.Method, request.Path, bytes.NewReader(request.Body))
	if err != nil {
		return err
	}
	if request.IfMatch != "" {
		r.Header.Set("If-Match", request.IfMatch)
	}
	answer := httptest.NewRecorder()
	a.ServeHTTP(answer, r)
	if answer.Code < http.StatusMultipleChoices {
		return nil
	}
	var problem client.Problem
	if err := json.Unmarshal(answer.Body.Bytes(), &problem); err != nil {
		return fmt.Errorf("read the refusal of %s %s: %w", request.Method, request.Path, err)
	}
	return &problem
}
