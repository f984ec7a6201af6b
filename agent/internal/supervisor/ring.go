package supervisor

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
)

// A supervisor whose record is of format 1 keeps output in one file of its directory: the count of bytes
// written so far, the first OutputHead of them, and a ring of the latest. Its job may outlive an upgrade.
// The ring is larger than OutputTail by one write, so a write under way spoils nothing that counts.
const (
	ringFile  = "output"
	countSize = 8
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

// readRing returns at most limit bytes, starting at from or, if those are no longer kept, at the next that are.
// It returns no data only if there is none after from.
func (p *Process) readRing(from, limit int64) (offset int64, data []byte, err error) {
	file, err := os.Open(p.path(ringFile))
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
