// Package record defines what Berth's bytea columns hold. A record is a Protocol Buffers message, which
// 'protoc --decode_raw' shows; each Format gives one message's field numbers.
//
// To add a field, give it the next number. Never use a number again, or for another type.
package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/berth/berth/nodepool"
	"github.com/berth/berth/nodepool/quantity"
)

// ErrUnreadable is the error for a damaged record.
var ErrUnreadable = errors.New("a stored record is unreadable")

// A Format visits the fields of a T by rising number. The same function writes and reads,
// so the two cannot disagree. While writing it must not assign to the T, which others are reading.
type Format[T any] func(*Codec, *T)

type field = protowire.Number

// Codec writes or reads records. The zero Codec writes.
type Codec struct {
	Written int // bytes, in all records

	reading bool
	buf     []byte // the record being written, or what is left of the message being read
	broken  bool

	// Equal values are read into the same memory.
	words  map[string]string
	shapes map[string]*nodepool.Shape
	execs  map[string]*nodepool.Exec
	lists  map[string]quantity.List
}

// NewReader returns a Codec that reads.
func NewReader() *Codec {
	return &Codec{
		reading: true, words: map[string]string{},
		shapes: map[string]*nodepool.Shape{}, execs: map[string]*nodepool.Exec{}, lists: map[string]quantity.List{},
	}
}

// Encode returns the record for v.
func (f Format[T]) Encode(c *Codec, v *T) []byte {
	c.buf = c.buf[:0]
	f(c, v)
	c.Written += len(c.buf)
	return append([]byte{}, c.buf...)
}

// Decode reads a record into v, adding to its lists. It keeps no reference to data.
func (f Format[T]) Decode(c *Codec, data []byte, v *T) error {
	if within(c, data, v, f); c.broken {
		return fmt.Errorf("%w: a %T is damaged", ErrUnreadable, v)
	}
	return nil
}

func within[T any](c *Codec, data []byte, v *T, visit Format[T]) {
	rest := c.buf
	c.buf = data
	visit(c, v)
	c.seek(protowire.MaxValidNumber, protowire.VarintType)
	c.buf = rest
}

// skip takes the size that protowire gives, which is negative for an error.
func (c *Codec) skip(size int) bool {
	if size < 0 {
		c.broken, c.buf = true, nil
		return false
	}
	c.buf = c.buf[size:]
	return true
}

// seek passes over the fields that this release no longer reads, and reports whether the next is the one wanted.
func (c *Codec) seek(want field, kind protowire.Type) bool {
	for len(c.buf) > 0 {
		n, found, size := protowire.ConsumeTag(c.buf)
		if n > want || !c.skip(size) {
			return false
		} else if n == want {
			return found == kind || c.skip(-1)
		}
		c.skip(protowire.ConsumeFieldValue(n, found, c.buf))
	}
	return false
}

func (c *Codec) takeBytes() []byte {
	data, size := protowire.ConsumeBytes(c.buf)
	c.skip(size)
	return data
}

func (c *Codec) takeNumber() int64 {
	value, size := protowire.ConsumeVarint(c.buf)
	c.skip(size)
	return protowire.DecodeZigZag(value)
}

func (c *Codec) takeWord() string {
	data := c.takeBytes()
	known, ok := c.words[string(data)]
	if !ok {
		known = string(data)
		c.words[known] = known
	}
	return known
}

func (c *Codec) putNumber(n field, value int64) {
	c.buf = protowire.AppendVarint(protowire.AppendTag(c.buf, n, protowire.VarintType), protowire.EncodeZigZag(value))
}

func (c *Codec) putText(n field, text string) {
	c.buf = protowire.AppendString(protowire.AppendTag(c.buf, n, protowire.BytesType), text)
}

type integer interface {
	~int | ~int32 | ~int64 | ~uint8
}

// number is an sint64.
func number[T integer](c *Codec, n field, v *T) {
	if !c.reading && *v != 0 {
		c.putNumber(n, int64(*v))
	} else if c.reading && c.seek(n, protowire.VarintType) {
		*v = T(c.takeNumber())
	}
}

func numbers[T integer](c *Codec, n field, v *[]T) {
	for c.reading && c.seek(n, protowire.VarintType) {
		*v = append(*v, T(c.takeNumber()))
	}
	for i := 0; !c.reading && i < len(*v); i++ {
		c.putNumber(n, int64((*v)[i]))
	}
}

func flag(c *Codec, n field, v *bool) {
	if !c.reading && *v {
		c.putNumber(n, -1) // which is 1 on the wire
	} else if c.reading && c.seek(n, protowire.VarintType) {
		*v = c.takeNumber() != 0
	}
}

func text(c *Codec, n field, v *string) {
	if !c.reading && *v != "" {
		c.putText(n, *v)
	} else if c.reading && c.seek(n, protowire.BytesType) {
		*v = string(c.takeBytes())
	}
}

// word is text that many records repeat.
func word[T ~string](c *Codec, n field, v *T) {
	if !c.reading && *v != "" {
		c.putText(n, string(*v))
	} else if c.reading && c.seek(n, protowire.BytesType) {
		*v = T(c.takeWord())
	}
}

func words(c *Codec, n field, v *[]string) {
	for c.reading && c.seek(n, protowire.BytesType) {
		*v = append(*v, c.takeWord())
	}
	for i := 0; !c.reading && i < len(*v); i++ {
		c.putText(n, (*v)[i])
	}
}

// put writes a message, whose length goes before it.
func put[T any](c *Codec, n field, v *T, visit Format[T]) {
	c.buf = append(protowire.AppendTag(c.buf, n, protowire.BytesType), 0)
	start := len(c.buf)
	visit(c, v)
	var room [10]byte
	length := protowire.AppendVarint(room[:0], uint64(len(c.buf)-start))
	if c.buf[start-1] = length[0]; len(length) > 1 {
		c.buf = slices.Insert(c.buf, start, length[1:]...)
	}
}

func optional[T any](c *Codec, n field, v **T, visit Format[T]) {
	if !c.reading && *v != nil {
		put(c, n, *v, visit)
	} else if c.reading && c.seek(n, protowire.BytesType) {
		*v = new(T)
		within(c, c.takeBytes(), *v, visit)
	}
}

// nested is a message that is always there.
func nested[T any](c *Codec, n field, v *T, visit Format[T]) {
	if !c.reading {
		put(c, n, v, visit)
	} else if c.seek(n, protowire.BytesType) {
		within(c, c.takeBytes(), v, visit)
	}
}

func list[S ~[]T, T any](c *Codec, n field, v *S, visit Format[T]) {
	for c.reading && c.seek(n, protowire.BytesType) {
		*v = append(*v, *new(T))
		within(c, c.takeBytes(), &(*v)[len(*v)-1], visit)
	}
	for i := 0; !c.reading && i < len(*v); i++ {
		put(c, n, &(*v)[i], visit)
	}
}

// pointer makes the format for a pointer that is never nil.
func pointer[T any](visit Format[T]) Format[*T] {
	return func(c *Codec, v **T) {
		if c.reading {
			*v = new(T)
		}
		visit(c, *v)
	}
}

// shared is a message whose equal bytes are read only once.
func shared[T any](c *Codec, n field, v *T, seen map[string]T, visit Format[T]) {
	if !c.reading {
		put(c, n, v, visit)
	} else if c.seek(n, protowire.BytesType) {
		data := c.takeBytes()
		var known bool
		if *v, known = seen[string(data)]; !known {
			within(c, data, v, visit)
			seen[string(data)] = *v
		}
	}
}

// dictionary is a map<string, string>.
func dictionary(c *Codec, n field, v *map[string]string) {
	var entries [][2]string
	if len(*v) > 0 {
		for _, key := range slices.Sorted(maps.Keys(*v)) {
			entries = append(entries, [2]string{key, (*v)[key]})
		}
	}
	list(c, n, &entries, func(c *Codec, entry *[2]string) {
		word(c, 1, &entry[0])
		word(c, 2, &entry[1])
	})
	if c.reading && entries != nil {
		*v = make(map[string]string, len(entries))
		for _, entry := range entries {
			(*v)[entry[0]] = entry[1]
		}
	}
}

// Text is for a text column beside a record. It replaces what Postgres would refuse, since one such value would fail a whole commit.
func Text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}
