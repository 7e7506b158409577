package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/minio/highwayhash"
)

// This file knows the server's own files. Left to itself, the server either trusts its
// index and skips a bad record in silence, or drops the rest of that record's block.
const (
	metaFile   = streamDir + "/meta.inf"
	metaSum    = streamDir + "/meta.sum"
	blocksDir  = streamDir + "/msgs"
	stagingDir = streamDir + "/batches"
	indexFile  = blocksDir + "/index.db"
)

// sealedReceipts starts the last line of a seal, which has the size of the receipts.
const sealedReceipts = "receipts"

// scrub cuts the bad records out of the stream, and decides whether it is suspect.
func (s *Store) scrub() error {
	sealed, _ := os.ReadFile(s.path(sealFile))
	sealed, last, _ := bytes.Cut(sealed, []byte(sealedReceipts))
	receiptBytes, _ := strconv.ParseInt(string(bytes.TrimSpace(last)), 10, 64)
	intact := bytes.Equal(sealed, s.seal())
	hasReceipts := exists(s.Receipts.path)

	// Doubt is noted before its evidence is mended away.
	check := sync.OnceValues(s.check)
	doubtUnlessReceipted := func() error {
		if audited, legible := check(); audited && legible && s.size() >= receiptBytes {
			return nil
		}
		return replaceFile(s.path(doubtFile), nil)
	}
	if !intact {
		// A kill leaves no seal, and the old format has no receipts either.
		if audited, _ := check(); len(sealed) > 0 || hasReceipts && !audited {
			if err := doubtUnlessReceipted(); err != nil {
				return err
			}
		}
	}
	// The server would take up staged jobs unchecked, and nobody was told that they are stored.
	if err := errors.Join(remove(s.path(sealFile)), os.RemoveAll(s.path(stagingDir))); err != nil {
		return err
	}

	var cut, size int
	for _, block := range s.blocks() {
		data, err := os.ReadFile(s.path(blocksDir + "/" + block.Name()))
		if err != nil {
			return err
		}
		size += len(data)
		good, torn := salvage(data, checksum(streamName+"-"+strings.TrimSuffix(block.Name(), ".blk")))
		if len(good) == len(data) {
			continue
		}
		intact = false
		if err := doubtUnlessReceipted(); err != nil {
			return err
		}
		// A write that a crash or a full disk has torn was never confirmed. If more than
		// that is gone, the receipts will tell.
		if cut += len(data) - len(good); hasReceipts && sealed == nil {
			cut -= torn
		}
		if err := errors.Join(remove(s.path(indexFile)), replaceFile(s.path(blocksDir+"/"+block.Name()), good)); err != nil {
			return err
		}
	}
	if cut > 0 {
		s.Damage = append(s.Damage, fmt.Sprint(cut, " bytes of its records were unreadable"))
	}
	s.Suspect = !intact || s.bloated(size) || s.size() < receiptBytes
	if !intact && hasReceipts { // which can tell what a new index brings back from the dead
		if err := remove(s.path(indexFile)); err != nil {
			return err
		}
	}
	return s.scrubSettings(size > 0)
}

// scrubSettings removes the stream's settings if they are bad. Making the stream again
// then takes up its blocks.
func (s *Store) scrubSettings(used bool) error {
	settings, _ := os.ReadFile(s.path(metaFile))
	want, _ := os.ReadFile(s.path(metaSum))
	sum := checksum(streamName)
	sum.Write(settings)
	if hex.EncodeToString(sum.Sum(nil)) == string(want) {
		return nil
	}
	if used {
		s.Suspect, s.Damage = true, append(s.Damage, "its settings were unreadable")
	}
	return errors.Join(remove(s.path(metaFile)), remove(s.path(metaSum)))
}

// seal sums up what the checksums of the records cannot show: that none is missing.
func (s *Store) seal() []byte {
	index, _ := os.ReadFile(s.path(indexFile))
	seal := fmt.Appendf(nil, "index.db %08x\n", crc32.ChecksumIEEE(index))
	for _, block := range s.blocks() {
		if info, err := block.Info(); err == nil {
			seal = fmt.Appendln(seal, block.Name(), info.Size())
		}
	}
	return seal
}

func (s *Store) blocks() (blocks []fs.DirEntry) {
	entries, _ := os.ReadDir(s.path(blocksDir)) // a new store has none
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".blk" {
			blocks = append(blocks, e)
		}
	}
	return blocks
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func checksum(name string) hash.Hash {
	key := sha256.Sum256([]byte(name))
	sum, _ := highwayhash.New64(key[:]) // it fails only for a key of another length
	return sum
}

// salvage moves the good records of a block to its start, and returns them and the
// number of bad bytes that followed the last.
func salvage(block []byte, sum hash.Hash) (good []byte, torn int) {
	good = block[:0]
	for len(block) > 0 {
		if n := recordLength(block, sum); n > 0 {
			good, block, torn = append(good, block[:n]...), block[n:], 0
		} else {
			block, torn = block[1:], torn+1
		}
	}
	return good, torn
}

// recordLength returns the length of the record that b starts with, or 0 if it is bad.
// A record is: its length (4 bytes, with a flag for headers), sequence and time (16),
// the subject's length (2), the subject, the headers' length (4) and the headers if it
// has any, the body, and a checksum (8) of all but the lengths.
func recordLength(b []byte, sum hash.Hash) int {
	const prefix, suffix, hasHeaders = 22, 8, 1 << 31
	if len(b) < prefix+suffix {
		return 0
	}
	first := binary.LittleEndian.Uint32(b)
	length, subjectEnd := int(first&^hasHeaders), prefix+int(binary.LittleEndian.Uint16(b[20:]))
	if length > len(b) || subjectEnd+suffix > length {
		return 0
	}
	subject, rest := b[prefix:subjectEnd], b[subjectEnd:length-suffix]
	if len(subject) > 0 && !bytes.HasPrefix(subject, []byte("aiojobs.")) || len(subject) == 0 && len(rest) > 0 {
		return 0 // neither aiojobs' nor a tombstone, which is quicker to see than a wrong sum
	}
	if first&hasHeaders != 0 {
		// A wrong length here would move bytes between the headers and a job's command.
		if len(rest) < 4 || int(binary.LittleEndian.Uint32(rest)) != bytes.Index(rest[4:], []byte("\r\n\r\n"))+4 {
			return 0
		}
		rest = rest[4:]
	}
	sum.Reset()
	sum.Write(b[4:20])
	sum.Write(subject)
	sum.Write(rest)
	if !bytes.Equal(sum.Sum(nil), b[length-suffix:length]) {
		return 0
	}
	return length
}
