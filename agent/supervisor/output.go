package supervisor

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
)

// The output file is the count of bytes written so far, the first OutputHead of them, and a ring of the
// latest. The ring is larger than OutputTail by one write, so a write under way spoils nothing that counts.
const (
	countSize = 8
	maxWrite  = 64 << 10
)

// locate returns where the byte at an offset of the output is kept, and how many follow it there in a row.
func (s *Spec) locate(offset int64) (position, run int64) {
	if offset < s.OutputHead {
		return countSize + offset, s.OutputHead - offset
	}
	ring := s.OutputTail + maxWrite
	within := (offset - s.OutputHead) % ring
	return countSize + s.OutputHead + within, ring - within
}

// keepOutput copies from source until it ends. After a failure it goes on reading, so that a full disk does not stop the command.
func keepOutput(path string, spec *Spec, source io.Reader, news func()) (failure error) {
	var file *os.File
	var count int64
	write := func(data []byte) (err error) {
		if file == nil {
			if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
				return err
			}
		}
		for len(data) > 0 {
			position, run := spec.locate(count)
			n, err := file.WriteAt(data[:min(run, int64(len(data)))], position)
			if err != nil {
				return err
			}
			count, data = count+int64(n), data[n:]
		}
		_, err = file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(count)), 0)
		return err
	}
	buffer := make([]byte, maxWrite)
	for {
		n, err := source.Read(buffer)
		if n > 0 && failure == nil {
			failure = write(buffer[:n])
			news()
		}
		if err != nil {
			return failure
		}
	}
}

// Output returns at most limit bytes, starting at from or, if those are no longer kept, at the next that are.
// It returns no data only if there is none after from.
func (p *Process) Output(from, limit int64) (offset int64, data []byte, err error) {
	file, err := os.Open(p.path(outputFile))
	if errors.Is(err, fs.ErrNotExist) {
		return from, nil, nil
	} else if err != nil {
		return from, nil, err
	}
	defer func() { _ = file.Close() }()
	count, err := readCount(file)
	for err == nil {
		offset = p.firstKept(from, count)
		if offset >= count {
			return from, nil, nil
		}
		position, run := p.locate(offset)
		data = make([]byte, min(limit, run, count-offset))
		if _, err = file.ReadAt(data, position); err != nil {
			break
		}
		count, err = readCount(file)
		if overwritten := p.firstKept(offset, count) - offset; err == nil && overwritten < int64(len(data)) {
			return offset + overwritten, data[overwritten:], nil
		}
	}
	return from, nil, err
}

func (s *Spec) firstKept(from, count int64) int64 {
	if from < s.OutputHead {
		return from
	}
	return max(from, count-s.OutputTail)
}

func readCount(file *os.File) (int64, error) {
	var count [countSize]byte
	if _, err := file.ReadAt(count[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return int64(binary.BigEndian.Uint64(count[:])), nil
}
