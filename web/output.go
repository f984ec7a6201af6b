package web

import (
	"strings"

	"github.com/berth/berth/client"
)

// tailBytes is how much output a job's page shows. Escaping can make it five times as long.
const tailBytes = 16 << 10

type outputTail struct {
	Text string
	Cut  bool
}

func (s *site) outputTail(v *visit, id int64) (*outputTail, error) {
	var text strings.Builder
	// Asking for more than is shown tells whether there is more.
	err := s.ops.Logs(v.Context(), v.caller, id, client.LogQuery{Tail: 2 * tailBytes}, &text)
	cut := max(text.Len()-tailBytes, 0)
	return &outputTail{strings.ToValidUTF8(text.String()[cut:], "\ufffd"), cut > 0}, err
}

func (s *site) output(v *visit) (answer, error) {
	id, err := v.numbered("id")
	return wholeOutput(id), err
}

// wholeOutput streams a job's output, which may be too large to hold.
type wholeOutput int64

func (id wholeOutput) send(s *site, v *visit) error {
	v.writer.Header().Set("Content-Type", "text/plain; charset=utf-8")
	return s.ops.Logs(v.Context(), v.caller, int64(id), client.LogQuery{}, v.writer)
}
