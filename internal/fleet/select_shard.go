package fleet

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of several parts of a fleet. The zero Shard is all of it. It is a flag's value.
type Shard struct{ index, count uint64 }

// Has reports whether an environment is in the shard. Only its name decides, so no other environment can move it.
func (s Shard) Has(environment string) bool {
	if s.count == 0 {
		return true
	}
	sum := sha256.Sum256([]byte(environment))
	return binary.BigEndian.Uint64(sum[:])%s.count == s.index%s.count
}

// Set reads I/N. Shard 0 is shard N, so a CI matrix may count from 1 and an Indexed Job from 0.
func (s *Shard) Set(text string) error {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(first, 10, 32)
	count, countErr := strconv.ParseUint(second, 10, 32)
	if indexErr != nil || countErr != nil || count == 0 || index > count {
		return errors.New("write I/N, such as 2/8, where I runs from 1 to N, or from 0 to N-1")
	}
	*s = Shard{index, count}
	return nil
}

func (s *Shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

// Type names the value in help.
func (*Shard) Type() string { return "I/N" }
