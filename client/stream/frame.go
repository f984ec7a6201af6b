// Package stream is what passes between a client and the supervisor of a process that it has entered. Programs use
// client.Exec. The server and the agent only relay the bytes, so either may restart, and the two ends go on where they were.
//
// Supervisors import it, so it imports little.
package stream

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Kind says what a Frame carries.
type Kind byte

// The kinds. An empty frame of Input is the end of input.
const (
	Input Kind = iota
	Output
	ErrorOutput
	Control // a Message, as JSON
)

const (
	headerSize = 1 + 4
	// maxData is the most input or output in a frame.
	maxData = 64 << 10
	// MaxMessage is the most in a Control frame, which only one with an Entry comes near.
	MaxMessage = 2 << 20
)

// ErrTooLarge refuses a frame.
var ErrTooLarge = errors.New("a message is over 2MiB, or a frame of data over 64KiB")

// Frame is a Kind, the length of its data in four bytes with the highest first, and the data.
type Frame []byte

func newFrame(kind Kind, data []byte) Frame {
	return append(binary.BigEndian.AppendUint32(append(make(Frame, 0, headerSize+len(data)), byte(kind)), uint32(len(data))), data...)
}

func (f Frame) kind() Kind   { return Kind(f[0]) }
func (f Frame) data() []byte { return f[headerSize:] }

// ReadFrame never returns part of one.
func ReadFrame(r io.Reader) (Frame, error) {
	f := make(Frame, headerSize)
	if _, err := io.ReadFull(r, f); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(f[1:])
	if size > MaxMessage || size > maxData && f.kind() != Control {
		return nil, ErrTooLarge
	}
	f = slices.Grow(f, int(size))[:headerSize+size]
	if _, err := io.ReadFull(r, f.data()); err != nil {
		return nil, err
	}
	return f, nil
}

// Message is what a stream carries beside data. One that says nothing else is a sign of life.
type Message struct {
	Key   string `json:"key,omitzero" doc:"Random text that names the stream. It is in the client's first message on each connection, and in the answer to that on all but the first. Those are not counted"`
	Start *Entry `json:"start,omitzero" doc:"In the client's very first message"`
	Heard int64  `json:"heard,omitzero" doc:"From either: how many frames it has received"`
	Taken int    `json:"taken,omitzero" doc:"From either: this many more frames of data may be sent"`
	Quit  bool   `json:"quit,omitzero" doc:"From either: the stream is over"`

	Signal string `json:"signal,omitzero" doc:"From the client, such as INT"`
	Resize *Size  `json:"resize,omitzero" doc:"From the client"`

	Started bool       `json:"started,omitzero" doc:"From the machine: the command runs, and may be sent input"`
	Exit    *EntryExit `json:"exit,omitzero" doc:"From the machine, after the last output; the client then quits"`

	// Wait is an agent's word to a supervisor that the client has gone, and for how long it might come back. It is not counted.
	Wait time.Duration `json:"wait,omitzero,format:nano" hidden:"true"`
}

func (m Message) frame() (Frame, error) {
	text, err := json.Marshal(m, jsontext.AllowInvalidUTF8(m.Start == nil)) // a command must not be altered
	if err == nil && len(text) > MaxMessage {
		err = ErrTooLarge
	}
	return newFrame(Control, text), err
}

// Say sends a message that is not counted.
func Say(w io.Writer, m Message) error {
	f, err := m.frame()
	if err == nil {
		_, err = w.Write(f)
	}
	return err
}

// Hear reads the first message on a connection, which it closes if none comes.
func Hear(conn io.ReadCloser) (m Message, err error) {
	defer time.AfterFunc(silentPulses*pulse, func() { _ = conn.Close() }).Stop()
	f, err := ReadFrame(conn)
	if err != nil {
		return m, err
	}
	err = json.Unmarshal(f.data(), &m)
	return m, err
}

// Entry is a command to run inside a job.
type Entry struct {
	Command  []string          `json:"command,omitempty"`
	Env      map[string]string `json:"env,omitempty" doc:"Laid over the process's own. Of Berth's variables it may only narrow CUDA_VISIBLE_DEVICES"`
	OnlyEnv  bool              `json:"only_env,omitzero" doc:"Of the process's environment keep only Berth's variables, and HOME, USER, LOGNAME and PATH"`
	Workdir  string            `json:"workdir,omitzero" doc:"Unset: the job's, from which it also counts unless it is absolute"`
	Terminal *Size             `json:"terminal,omitzero" doc:"Give it a terminal of this size, to which all its output goes"`
	Shielded bool              `json:"shielded,omitzero" doc:"Of the job's signals it gets only those that reach all that the job started"`
}

// Size is a terminal's, in characters.
type Size struct {
	Rows    uint16 `json:"rows"`
	Columns uint16 `json:"columns"`
}

// EntryExit is how an Entry's command ended.
type EntryExit struct {
	Code        int    `json:"code" doc:"128+n for signal n; 126 if it could not start, and 127 if it was not found"`
	Signal      string `json:"signal,omitzero" doc:"Such as TERM, if one ended it"`
	Cause       string `json:"cause,omitzero" doc:"Set when the code does not tell"`
	Unstarted   bool   `json:"unstarted,omitzero" doc:"It never ran, and was sent no input"`
	Interrupted bool   `json:"interrupted,omitzero" doc:"The process that it was beside was being stopped, so its code is no success"`
}
