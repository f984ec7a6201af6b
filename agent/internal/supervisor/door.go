package supervisor

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A supervisor's door is a Unix socket, with one connection for each entry. The agent sends a knock, with the entry's
// files, and then single bytes: a signal's number, or endOfInput. The supervisor answers with lines of JSON: a Status
// once the command has started, and another with its Exit. If the connection ends before that, the entry is killed.
// A knock with a Hello has no files, and the connection is then a client's stream: see stream.go.
const (
	doorFile = "door"

	endOfInput = 0
	// knockPatience bounds how long an agent that has frozen in mid-knock can hold up a supervisor.
	knockPatience = 5 * time.Second
)

// Entry is a command to run beside a supervisor's own.
type Entry struct {
	Own      bool     `json:"own"` // in place of Command, start the one that Spec.Awaits
	Command  []string `json:"command"`
	Env      []string `json:"env"` // all of it
	Workdir  string   `json:"workdir"`
	Terminal bool     `json:"terminal"`
	Shielded bool     `json:"shielded"` // from the signals that only commands get
}

type knock struct {
	Name string `json:"name"` // of the command to enter
	Entry
	Hello *Hello `json:"hello"`
}

// The files that come with a knock, in order. The supervisor holds the far end of the entry's input, so that the going of
// whoever knocked cannot look like the end of it.
const (
	heldInput = iota
	standardInput
	standardOutput
	standardError
	knockFiles
)

// atDoor binds or connects a new socket to the door in a directory, whose path may be too long for an address.
func atDoor(dir string, use func(socket int, address syscall.Sockaddr) error) (socket int, err error) {
	short, release, err := shortPath(dir)
	if err != nil {
		return 0, err
	}
	defer release()
	syscall.ForkLock.RLock()
	if socket, err = syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0); err == nil {
		syscall.CloseOnExec(socket)
	}
	if syscall.ForkLock.RUnlock(); err != nil {
		return 0, os.NewSyscallError("socket", err)
	} else if err := use(socket, &syscall.SockaddrUnix{Name: short + "/" + doorFile}); err != nil {
		return 0, errors.Join(&os.PathError{Op: "socket", Path: dir + "/" + doorFile, Err: err}, syscall.Close(socket))
	}
	return socket, nil
}

func makeDoor(dir string) (socket int, err error) {
	return atDoor(dir, func(socket int, address syscall.Sockaddr) error {
		if err := syscall.Bind(socket, address); err != nil {
			return err
		}
		return errors.Join(syscall.Listen(socket, MaxEntries), syscall.SetNonblock(socket, true))
	})
}

// sendKnock returns the agent's end of a new connection.
func sendKnock(dir string, k knock, files []int) (*os.File, error) {
	text, err := json.Marshal(k)
	if err != nil {
		return nil, err
	}
	socket, err := atDoor(dir, func(socket int, address syscall.Sockaddr) error {
		if err := syscall.Connect(socket, address); err != nil {
			return err
		}
		size := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
		var rights []byte
		if len(files) > 0 {
			rights = syscall.UnixRights(files...)
		}
		return errors.Join(syscall.Sendmsg(socket, size, rights, nil, 0), syscall.SetNonblock(socket, true))
	})
	if err != nil {
		return nil, err
	}
	conn := os.NewFile(uintptr(socket), doorFile)
	if _, err := conn.Write(text); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// descriptor is read and written by plain system calls.
type descriptor int

func (d descriptor) Read(p []byte) (int, error) {
	for {
		if n, err := syscall.Read(int(d), p); n == 0 && err == nil {
			return 0, io.EOF
		} else if !errors.Is(err, syscall.EINTR) {
			return max(n, 0), err
		}
	}
}

// answer fails only if the agent has gone, which the next read shows.
func (d descriptor) answer(status Status) {
	line, _ := json.Marshal(status, jsontext.AllowInvalidUTF8(true))
	_, _ = syscall.Write(int(d), append(line, '\n'))
}

// receiveKnock reads a connection that has just been accepted. The caller must close the files, even after an error.
func receiveKnock(conn descriptor) (k knock, files []int, err error) {
	syscall.CloseOnExec(int(conn))
	patience := syscall.NsecToTimeval(int64(knockPatience))
	if err := errors.Join(syscall.SetNonblock(int(conn), false), syscall.SetsockoptTimeval(int(conn), syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &patience)); err != nil {
		return k, nil, err
	}
	size, control := make([]byte, sizeBytes), make([]byte, syscall.CmsgSpace(4*knockFiles))
	n, controlSize, _, _, err := syscall.Recvmsg(int(conn), size, control, 0)
	for errors.Is(err, syscall.EINTR) {
		n, controlSize, _, _, err = syscall.Recvmsg(int(conn), size, control, 0)
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		files, _ = syscall.ParseUnixRights(&messages[0]) // their number is checked
	}
	for _, fd := range files {
		syscall.CloseOnExec(fd)
	}
	if err == nil && n == sizeBytes {
		err = json.UnmarshalRead(io.LimitReader(conn, int64(binary.BigEndian.Uint32(size))), &k)
	}
	if err == nil && k.Hello == nil && len(files) != knockFiles {
		err = errors.New("its supervisor could not take its files")
	}
	return k, files, err
}

func closeAll(fds ...int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}
