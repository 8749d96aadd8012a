package git

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/hash"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/klauspost/compress/zlib"
)

// A rawObject is a git object that shares its bytes with the file that it came from.
type rawObject struct {
	kind plumbing.ObjectType
	hash plumbing.Hash
	data []byte
}

func memoryObject(kind plumbing.ObjectType, data []byte) *plumbing.MemoryObject {
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, _ = object.Write(data) // It only appends.
	return object
}

func contentOf(object plumbing.EncodedObject) ([]byte, error) {
	reader, err := object.Reader()
	if err != nil {
		return nil, err
	}
	data := make([]byte, object.Size())
	_, err = io.ReadFull(reader, data)
	return data, errors.Join(err, reader.Close())
}

// missingFrom returns the objects that the store does not have, each once and in order.
func missingFrom(store storer.EncodedObjectStorer, objects []rawObject) []rawObject {
	var missing []rawObject
	seen := map[plumbing.Hash]bool{}
	for _, object := range objects {
		if !seen[object.hash] && store.HasEncodedObject(object.hash) != nil {
			missing = append(missing, object)
		}
		seen[object.hash] = true
	}
	return missing
}

// writePack writes a pack without deltas, lists it in index unless that is nil, and returns its checksum.
// go-git's encoder needs a copy of every object, and can index a pack only by parsing it again.
func writePack(to io.Writer, objects []rawObject, index *idxfile.Writer) (checksum plumbing.Hash, err error) {
	sum := hash.New(hash.CryptoType)
	out := bufio.NewWriter(io.MultiWriter(to, sum)) // It keeps its first error for Flush.
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects)))
	_, _ = out.Write(header)
	offset := uint64(len(header))

	var entry bytes.Buffer
	// Higher levels clear large tables for each object, which costs more than compressing a manifest.
	compressor, err := zlib.NewWriterLevel(&entry, zlib.BestSpeed)
	if err != nil {
		return checksum, err
	}
	for _, object := range objects {
		entry.Reset()
		// The first byte has the kind and the size's low four bits, and a varint has any others.
		first := byte(object.kind)<<4 | byte(len(object.data)&0x0f)
		rest := uint64(len(object.data) >> 4)
		if rest == 0 {
			entry.WriteByte(first)
		} else {
			entry.Write(binary.AppendUvarint([]byte{first | 0x80}, rest))
		}
		compressor.Reset(&entry)
		_, err := compressor.Write(object.data)
		if err := errors.Join(err, compressor.Close()); err != nil {
			return checksum, err
		}
		if index != nil {
			index.Add(object.hash, offset, crc32.ChecksumIEEE(entry.Bytes()))
		}
		offset += uint64(entry.Len())
		_, _ = entry.WriteTo(out)
	}
	if err := out.Flush(); err != nil {
		return checksum, err
	}
	_, err = to.Write(sum.Sum(checksum[:0]))
	return checksum, err
}
