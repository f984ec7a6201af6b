package stream

import (
	"bytes"
	"context"
	"errors"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatIsKeptForAnEndThatNeverConfirmsIsBounded(t *testing.T) {
	t.Parallel()
	const total = 2 * mostKept
	for _, confirms := range []bool{true, false} {
		near, far := net.Pipe()
		w := New(t.Context(), near, func(context.Context, int64) (Conn, int64, error) { return nil, 0, errors.New("gone") })
		ended := make(chan error, 1)
		go func() { ended <- w.Listen(func(Message) {}) }()
		go w.Send(Output, bytes.NewReader(make([]byte, total))) //nolint:errcheck // the source cannot fail

		var received int
		for count := int64(1); received < total; count++ {
			f, err := ReadFrame(far)
			if err != nil {
				break
			} else if f.kind() != Output {
				continue
			}
			answer := Message{Taken: 1}
			if received += len(f.data()); confirms {
				answer.Heard = count
			}
			_ = Say(far, answer) // the next read tells
		}
		_ = far.Close()
		if why := <-ended; confirms {
			assert.Equal(t, total, received)
		} else {
			assert.LessOrEqual(t, received, mostKept+maxData)
			assert.ErrorContains(t, why, "does not say what it has heard")
		}
	}
}
