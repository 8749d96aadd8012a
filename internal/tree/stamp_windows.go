package tree

import "time"

// Stamp is always empty on Windows, where a program can set back every time that a file has.
func Stamp(string, time.Time) string { return "" }

// Of is [Stamp].
func (*Stamps) Of(_, _ string, _ time.Time) string { return "" }

type stamper struct{}

func (*stamper) stamp(time.Time) string { return "" }
func (*stamper) addFolder(_, _ string)  {}
