package doc

import "strconv"

// A Pos is a line of a source file. The zero Pos is unknown.
type Pos struct {
	File string
	Line int
}

// Known reports whether p names a file.
func (p Pos) Known() bool { return p.File != "" }

// Or returns p if it is known, and otherwise fallback.
func (p Pos) Or(fallback Pos) Pos {
	if p.Known() {
		return p
	}
	return fallback
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}
