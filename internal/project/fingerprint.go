package project

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// A Fingerprint sums up an environment as its CUE evaluates. Equal Data, with equal files read, renders equal bytes.
type Fingerprint struct {
	Data string
	// Lines changes when a value moves within Files, which are those that the environment is written in.
	Lines string
	Files []string
	// Delivery covers the part of Data that says where the environment is published, and after which others.
	Delivery string
}

// Fingerprint returns e's.
func (e *Environment) Fingerprint() Fingerprint {
	var lines []byte
	var files []string
	for pos := range e.stated.Positions() {
		i := slices.Index(files, pos.File)
		if i < 0 {
			i = len(files)
			files = append(files, pos.File)
		}
		lines = strconv.AppendInt(append(strconv.AppendInt(append(lines, ' '), int64(i), 10), ':'), int64(pos.Line), 10)
	}
	return Fingerprint{
		Data: shortSum(e.stated.AppendKey(nil)), Lines: shortSum(append(lines, strings.Join(files, "\x00")...)), Files: files,
		Delivery: shortSum(e.stated.Get("promotion").AppendKey(e.stated.Get("delivery").AppendKey(nil))),
	}
}

func shortSum(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
