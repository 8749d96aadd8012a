package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"regexp"
)

// buildID matches the linker's stamp, as an ELF note or as text. Its last part is a hash of the whole program.
var buildID = regexp.MustCompile(`(?:Go\x00\x00|Go build ID: ")((?:[\w-]{20}/){3}[\w-]{20})`)

// Build identifies the running program, so that no other build's results are used.
func Build() (string, error) {
	name, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return buildOf(file)
}

// buildOf hashes the program only if it has no stamp, since that takes longer than a whole cached run.
func buildOf(program io.Reader) (string, error) {
	const stampWithin = 32 << 10
	start, err := io.ReadAll(io.LimitReader(program, stampWithin))
	if err != nil {
		return "", err
	}
	if match := buildID.FindSubmatch(start); match != nil {
		return string(match[1]), nil
	}
	sum := sha256.New()
	sum.Write(start)
	_, err = io.Copy(sum, program)
	return hex.EncodeToString(sum.Sum(nil)), err
}
