package systemtest

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const socketName = ".s.PGSQL.5432"

// stage is a point in a commit's journey.
type stage int

const (
	unsent      stage = iota // the database has seen none of it
	uncommitted              // the database has run its statements, and holds their locks
	unanswered               // it is committed, and the server has not been told
)

// trap catches the next commit at a stage.
type trap struct {
	stage   stage
	answer  int // which of its session's answers is the commit's, since others may be on their way
	sprung  chan struct{}
	release chan struct{} // once closed, a held commit travels on; an unanswered one's connection is cut at once
	verdict chan string   // after release: the database's error, or "" if it committed or hung up
}

// wire stands between one server and the database. It follows PostgreSQL's protocol just far
// enough to know a commit: a batch that runs the statement that appends to the journal.
type wire struct {
	url       string
	database  string // the real socket
	trap      *atomic.Pointer[trap]
	roundTrip time.Duration
	flow      sync.RWMutex // locked while the database seems to hang
}

func newWire(t testing.TB, databaseURL string, next *atomic.Pointer[trap], roundTrip time.Duration) *wire {
	u, err := url.Parse(databaseURL)
	must(t, err)
	dir, err := os.MkdirTemp("/tmp", "berth-wire-") // short enough for a socket
	must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, socketName))
	must(t, err)
	t.Cleanup(func() {
		_ = listener.Close()
		_ = os.RemoveAll(dir)
	})
	query := u.Query()
	w := &wire{database: filepath.Join(query.Get("host"), socketName), trap: next, roundTrip: roundTrip}
	query.Set("host", dir)
	u.RawQuery = query.Encode()
	w.url = u.String()
	go func() {
		for {
			server, err := listener.Accept()
			if err != nil {
				return
			}
			go w.carry(server)
		}
	}()
	return w
}

// catch sets a trap for whichever server commits next.
func (s *site) catch(at stage) *trap {
	t := &trap{stage: at, sprung: make(chan struct{}), release: make(chan struct{}), verdict: make(chan string, 1)}
	s.trap.Store(t)
	return t
}

// session is one connection through the wire.
type session struct {
	*wire
	server, db net.Conn
	caught     atomic.Pointer[trap] // whose commit awaits its answer
	asked      int                  // for answers, each of which ends in ReadyForQuery
}

// packet is what the database has said, on its way to the server.
type packet struct {
	due  time.Time
	data []byte
}

func (w *wire) carry(server net.Conn) {
	defer func() { _ = server.Close() }()
	db, err := net.Dial("unix", w.database)
	if err != nil {
		return
	}
	defer func() { _ = db.Close() }()
	s := &session{wire: w, server: server, db: db, asked: 1} // the start-up
	go func() {
		s.toDatabase()
		// Only the sending half, so that the answer to a released commit still arrives.
		_ = db.(*net.UnixConn).CloseWrite()
	}()
	packets := make(chan packet, 1024)
	go func() {
		defer close(packets)
		s.toServer(func(data []byte) { packets <- packet{time.Now().Add(w.roundTrip), data} })
	}()
	for p := range packets {
		time.Sleep(time.Until(p.due))
		s.send(server, p.data)
	}
}

func (s *session) send(to net.Conn, data []byte) {
	s.flow.RLock()
	s.flow.RUnlock()      //nolint:staticcheck // it is only a gate
	_, _ = to.Write(data) // the next read reports a closed connection
}

func (s *session) toDatabase() {
	in := bufio.NewReader(s.server)
	startup, err := readMessage(in, 0)
	if err != nil {
		return
	}
	s.send(s.db, startup)
	var batch, journalStatement []byte
	var isCommit bool
	for {
		message, err := readMessage(in, 1)
		if err != nil {
			return
		}
		fields := bytes.SplitN(message[5:], []byte{0}, 3)
		switch message[0] {
		case 'P': // Parse: name, SQL
			if bytes.Contains(fields[1], []byte("INSERT INTO journal")) {
				journalStatement = fields[0]
			}
		case 'B': // Bind: portal, statement
			isCommit = isCommit || journalStatement != nil && bytes.Equal(fields[1], journalStatement)
		case 'D', 'E', 'C':
		default: // the batch ends; Sync commits it
			var t *trap
			if isCommit {
				t = s.trap.Swap(nil)
			}
			s.deliver(batch, message, t)
			batch, isCommit = nil, false
			continue
		}
		batch = append(batch, message...)
	}
}

func (s *session) deliver(batch, end []byte, t *trap) {
	if t != nil {
		t.answer = s.asked + 1
		s.caught.Store(t)
		if t.stage == uncommitted {
			s.send(s.db, batch)
			batch = nil
		}
		if t.stage != unanswered {
			close(t.sprung)
			<-t.release
		}
	}
	if end[0] == 'S' || end[0] == 'Q' { // Sync, Query
		s.asked++
	}
	s.send(s.db, append(batch, end...))
}

func (s *session) toServer(send func([]byte)) {
	in := bufio.NewReader(s.db)
	var refusal string
	var answer []byte
	conclude := func() {
		if t := s.caught.Swap(nil); t != nil {
			t.verdict <- refusal
		}
	}
	defer conclude()
	for answered := 0; ; {
		message, err := readMessage(in, 1)
		if err != nil {
			send(answer)
			return
		}
		answer = append(answer, message...)
		t := s.caught.Load()
		isTrapped := t != nil && t.answer == answered+1
		withheld := isTrapped && t.stage == unanswered
		switch message[0] {
		case 'E':
			if refusal = string(message[5:]); isTrapped && !withheld {
				conclude() // a commit that stopped to prepare a statement has sent no Sync, so nothing more comes
			}
		case 'Z': // ReadyForQuery
			if withheld {
				close(t.sprung)
				return
			} else if isTrapped {
				conclude()
			}
			answered, refusal = answered+1, ""
		}
		if !withheld && in.Buffered() == 0 {
			send(answer)
			answer = nil
		}
	}
}

// readMessage reads a message whose length comes after a type of typeSize bytes.
func readMessage(in *bufio.Reader, typeSize int) ([]byte, error) {
	header, err := in.Peek(typeSize + 4)
	if err != nil {
		return nil, err
	}
	message := make([]byte, typeSize+int(binary.BigEndian.Uint32(header[typeSize:])))
	_, err = io.ReadFull(in, message)
	return message, err
}
