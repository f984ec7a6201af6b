package api

import (
	"net/http"

	"github.com/berth/berth/server/ops"
)

// longBody is the size from which decoding or encoding takes a few milliseconds, and so takes turns at the processor.
const longBody = 256 << 10

func (a *API) decodePaced(rt route, body []byte, into any) (err error) {
	if len(body) <= longBody || rt.Urgent {
		return decodeBody(body, into)
	}
	a.ops.Intake().Use(func() { err = decodeBody(body, into) })
	return err
}

func (a *API) writePaced(w http.ResponseWriter, status int, answer any) {
	paced := &pacedWriter{ResponseWriter: w, cores: a.ops.Answering()}
	defer paced.pause()
	writeAnswer(paced, status, answer)
}

// pacedWriter has a core from one write of a long answer until the next, and none while it waits for its reader.
type pacedWriter struct {
	http.ResponseWriter
	cores   ops.Cores
	written int
	hasCore bool
}

func (w *pacedWriter) Write(p []byte) (int, error) {
	w.pause()
	n, err := w.ResponseWriter.Write(p)
	if w.written += n; w.written > longBody {
		w.cores.Take()
		w.hasCore = true
	}
	return n, err
}

func (w *pacedWriter) pause() {
	if w.hasCore {
		w.cores.Return()
		w.hasCore = false
	}
}
