package tree

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"
)

// Pack writes each file's path and content, with their lengths. Manifests repeat themselves, so the fastest compression will do.
func (t *Tree) Pack() []byte {
	size := 0
	for _, file := range t.Files {
		size += len(file.Path) + len(file.Data) + 2*binary.MaxVarintLen32
	}
	packed := make([]byte, 0, size)
	for _, file := range t.Files {
		packed = append(binary.AppendUvarint(packed, uint64(len(file.Path))), file.Path...)
		packed = append(binary.AppendUvarint(packed, uint64(len(file.Data))), file.Data...)
	}
	return s2.Encode(nil, packed)
}

// Unpack reads what [Tree.Pack] wrote.
func Unpack(compressed []byte) (*Tree, error) {
	files, err := unpackFiles(compressed)
	if err != nil {
		return nil, err
	}
	return Open(files)
}

func unpackFiles(compressed []byte) ([]File, error) {
	packed, err := s2.Decode(nil, compressed)
	next := func() []byte {
		size, n := binary.Uvarint(packed)
		if n <= 0 || size > uint64(len(packed)-n) {
			err = errors.New("the tree is cut short")
			return nil
		}
		part := packed[n:][:size:size]
		packed = packed[n:][size:]
		return part
	}
	var files []File
	for err == nil && len(packed) > 0 {
		files = append(files, File{Path: string(next()), Data: next()})
	}
	return files, err
}
