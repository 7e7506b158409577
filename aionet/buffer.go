package aionet

import "sync"

// chunkSize is the size of a pooled buffer, and of the largest TLS record.
const chunkSize = 16 << 10

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A buffer is a queue of bytes. An empty one holds no memory, so neither does an
// idle connection.
type buffer struct {
	store      []byte
	start, end int
}

func (b *buffer) len() int      { return b.end - b.start }
func (b *buffer) bytes() []byte { return b.store[b.start:b.end] }

// room returns the space after the bytes, which it makes at least n long.
func (b *buffer) room(n int) []byte {
	if len(b.store)-b.end >= n {
		return b.store[b.end:]
	}
	held := b.bytes()
	switch need := len(held) + n; {
	case b.store == nil && need <= chunkSize:
		b.store = chunks.Get().(*[chunkSize]byte)[:]
	case need > len(b.store) || len(held) > b.start: // sliding would not pay for itself
		b.store = make([]byte, max(need, 2*len(held), 2*chunkSize))
	}
	b.start, b.end = 0, copy(b.store, held)
	return b.store[b.end:]
}

// readRoom is where to read into; filled must follow.
func (b *buffer) readRoom() []byte { return b.room(chunkSize / 4) }

// filled appends the first n bytes of the room.
func (b *buffer) filled(n int) {
	b.end += n
	b.discard(0)
}

func (b *buffer) put(p []byte) {
	if len(p) > 0 {
		room := b.room(len(p))
		b.end += copy(room, p)
	}
}

func (b *buffer) take(p []byte) int {
	n := copy(p, b.bytes())
	b.discard(n)
	return n
}

func (b *buffer) discard(n int) {
	if b.start += n; b.start < b.end {
		return
	}
	if len(b.store) == chunkSize {
		chunks.Put((*[chunkSize]byte)(b.store))
	}
	*b = buffer{}
}
