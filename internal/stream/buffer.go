package stream

import "sync"

// chunkSize is the size of a pooled buffer, and of the largest TLS record.
const chunkSize = 16 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Buffer is a queue of bytes. An empty one holds no memory, so neither does an
// idle connection.
type Buffer struct {
	store      []byte
	start, end int
}

// Len returns the number of bytes.
func (b *Buffer) Len() int { return b.end - b.start }

// Bytes returns them, until b next changes.
func (b *Buffer) Bytes() []byte { return b.store[b.start:b.end] }

// room returns the space after the bytes, which it makes at least n long.
func (b *Buffer) room(n int) []byte {
	if len(b.store)-b.end >= n {
		return b.store[b.end:]
	}
	held := b.Bytes()
	switch need := len(held) + n; {
	case b.store == nil && need <= chunkSize:
		b.store = chunks.Get().(*[chunkSize]byte)[:]
	case need > len(b.store) || len(held) > b.start: // sliding would not pay for itself
		b.store = make([]byte, max(need, 2*len(held), 2*chunkSize))
	}
	b.start, b.end = 0, copy(b.store, held)
	return b.store[b.end:]
}

// ReadRoom is where to read into; Filled must follow.
func (b *Buffer) ReadRoom() []byte { return b.room(chunkSize / 4) }

// Filled appends the first n bytes of the room.
func (b *Buffer) Filled(n int) {
	b.end += n
	b.Discard(0)
}

// Put appends p.
func (b *Buffer) Put(p []byte) {
	if len(p) > 0 {
		room := b.room(len(p))
		b.end += copy(room, p)
	}
}

// Take moves as many bytes to p as fit, and returns how many.
func (b *Buffer) Take(p []byte) int {
	n := copy(p, b.Bytes())
	b.Discard(n)
	return n
}

// TakeNew moves the first n bytes to a new slice, which is nil if n is zero.
func (b *Buffer) TakeNew(n int) []byte {
	if n == 0 {
		return nil
	}
	p := make([]byte, n)
	b.Take(p)
	return p
}

// Discard drops the first n bytes.
func (b *Buffer) Discard(n int) {
	if b.start += n; b.start < b.end {
		return
	}
	if len(b.store) == chunkSize {
		chunks.Put((*[chunkSize]byte)(b.store))
	}
	*b = Buffer{}
}
