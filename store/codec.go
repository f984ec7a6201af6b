package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// formatVersion begins every record. To add a field, raise it, and have the format visit that
// field only where codec.version is high enough.
const formatVersion = 2

var errUnreadable = errors.New("a stored record is unreadable")

// A format visits the fields of a T in their stored order. The same function writes and reads,
// so the two cannot disagree. While writing it must not assign to the T, which others are reading.
type format[T any] func(*codec, *T)

// codec writes or reads records made of varints and counted sequences.
type codec struct {
	reading bool
	buf     []byte // the record being written, or what is left to read
	written int    // bytes, in all records
	version int
	broken  bool

	// Equal values are read into the same memory.
	names  map[string]string
	shapes map[string]*nodepool.Shape
	lists  map[string]quantity.List
}

func newReader() *codec {
	return &codec{
		reading: true,
		names:   map[string]string{},
		shapes:  map[string]*nodepool.Shape{},
		lists:   map[string]quantity.List{},
	}
}

// encode returns the record for v.
func encode[T any](c *codec, v *T, visit format[T]) []byte {
	if c.buf == nil {
		c.buf = make([]byte, 0, 256)
	}
	c.buf, c.version = c.buf[:0], formatVersion
	number(c, &c.version)
	visit(c, v)
	c.written += len(c.buf)
	return slices.Clone(c.buf)
}

// decode reads every record in data into v, one after the other. It keeps no reference to data.
func decode[T any](c *codec, data []byte, v *T, visit format[T]) error {
	for c.buf = data; len(c.buf) > 0; {
		if number(c, &c.version); c.version < 1 || c.version > formatVersion {
			return fmt.Errorf("%w: its format is %d, and this release knows up to %d", errUnreadable, c.version, formatVersion)
		}
		visit(c, v)
	}
	if c.broken {
		return fmt.Errorf("%w: a %T is damaged", errUnreadable, v)
	}
	return nil
}

func (c *codec) fail() { c.broken, c.buf = true, nil }

func number[T ~int | ~int32 | ~int64](c *codec, v *T) {
	if !c.reading {
		c.buf = binary.AppendVarint(c.buf, int64(*v))
		return
	}
	value, size := binary.Varint(c.buf)
	if size <= 0 {
		c.fail()
		return
	}
	*v, c.buf = T(value), c.buf[size:]
}

// count writes n, or reads a count of things that each take at least a byte.
func (c *codec) count(n int) int {
	if number(c, &n); c.reading && (n < 0 || n > len(c.buf)) {
		c.fail()
		return 0
	}
	return n
}

// take reads a counted run of bytes.
func (c *codec) take() (run []byte) {
	n := c.count(0)
	run, c.buf = c.buf[:n], c.buf[n:]
	return run
}

func flag(c *codec, v *bool) {
	n := 0
	if *v {
		n = 1
	}
	if number(c, &n); c.reading {
		*v = n != 0
	}
}

func text[T ~string](c *codec, v *T) {
	if c.reading {
		*v = T(c.take())
		return
	}
	c.count(len(*v))
	c.buf = append(c.buf, *v...)
}

// word is text that many records repeat.
func word[T ~string](c *codec, v *T) {
	if !c.reading {
		text(c, v)
		return
	}
	run := c.take()
	known, ok := c.names[string(run)]
	if !ok {
		known = string(run)
		c.names[known] = known
	}
	*v = T(known)
}

func list[S ~[]T, T any](c *codec, v *S, visit format[T]) {
	if n := c.count(len(*v)); c.reading && n > 0 {
		*v = make(S, n)
	}
	for i := range *v {
		visit(c, &(*v)[i])
	}
}

func optional[T any](c *codec, v **T, visit format[T]) {
	present := *v != nil
	if flag(c, &present); present {
		pointer(c, v, visit)
	}
}

func pointer[T any](c *codec, v **T, visit format[T]) {
	if c.reading {
		*v = new(T)
	}
	visit(c, *v)
}

func dictionary(c *codec, v *map[string]string) {
	n := c.count(len(*v))
	if n == 0 {
		return
	}
	if !c.reading {
		for _, key := range slices.Sorted(maps.Keys(*v)) {
			value := (*v)[key]
			word(c, &key)
			word(c, &value)
		}
		return
	}
	*v = make(map[string]string, n)
	for range n {
		var key, value string
		word(c, &key)
		word(c, &value)
		(*v)[key] = value
	}
}

// shared stores a value behind its length, so that a reader can skip one that it has seen before.
func shared[T any](c *codec, v *T, seen map[string]T, visit format[T]) {
	if !c.reading {
		start := len(c.buf)
		visit(c, v)
		var size [binary.MaxVarintLen64]byte
		c.buf = slices.Insert(c.buf, start, binary.AppendVarint(size[:0], int64(len(c.buf)-start))...)
		return
	}
	run := c.take()
	var ok bool
	if *v, ok = seen[string(run)]; ok { // a later format is longer, so equal bytes are of one format
		return
	}
	rest := c.buf
	c.buf = run
	visit(c, v)
	c.buf, seen[string(run)] = rest, *v
}
