package supervisor

import (
	"bytes"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

// order is a line of JSON in a supervisor's stop FIFO. With a Number it is a signal; without that or Initialized, a stop.
type order struct {
	Name   string         `json:"name"`            // of the command
	Number int32          `json:"number,omitzero"` // its place among the command's signals
	Signal syscall.Signal `json:"signal,omitzero"` // in a stop, a warning to send first

	Initialized bool `json:"initialized,omitzero"` // the command is to be recorded as such

	Lead  time.Duration `json:"lead,omitzero,format:nano"`  // until SIGTERM
	Grace time.Duration `json:"grace,omitzero,format:nano"` // until SIGKILL
}

// orderReader keeps the part of a line that has been read so far.
type orderReader struct{ pending []byte }

// read returns some of the orders that wait.
func (r *orderReader) read() (orders []order) {
	var buffer [4096]byte
	n, _ := syscall.Read(stopFD, buffer[:])
	for r.pending = append(r.pending, buffer[:max(n, 0)]...); ; {
		line, rest, whole := bytes.Cut(r.pending, []byte{'\n'})
		if !whole {
			return orders
		}
		var o order
		if r.pending = rest; json.Unmarshal(line, &o) == nil {
			orders = append(orders, o)
		}
	}
}
