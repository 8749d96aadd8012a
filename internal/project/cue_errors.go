package project

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// scope says what was being evaluated when CUE failed.
type scope struct {
	// pos is blamed when an error has no position in the user's files.
	pos doc.Pos
	// depth is how many leading labels to drop from paths, so that a mistake
	// which environments share reads the same in each.
	depth   int
	outline *outline
	// root resolves the errors' paths, where it exists.
	root cue.Value
	// instance is set in a bundle, whose own refusals are told there.
	instance doc.Pos
}

// whyNotData explains why [cuePackage.data] gave up on v.
func (pkg *cuePackage) whyNotData(v cue.Value, in scope) findings.List {
	if !in.root.Exists() {
		in.root = pkg.value
	}
	if err := v.Validate(cue.Concrete(true)); err != nil {
		return pkg.explain(err, in)
	}
	var found findings.List
	v.Walk(func(v cue.Value) bool {
		if _, err := scalar(v, v.Kind()); err != nil && v.Kind()&cue.NumberKind != 0 {
			found = append(found, findings.Configf(pkg.place(v, nil, in.pos), "This number does not fit in 64 bits.").WithFix("write it as a string"))
		}
		return true
	}, nil)
	if len(found) == 0 {
		found = append(found, findings.Configf(in.pos, "This does not evaluate to plain data."))
	}
	return found
}

// explain turns CUE's errors into one finding for each cause.
func (m *module) explain(err error, in scope) findings.List {
	all := errors.Errors(err)
	var found findings.List
	var toldPaths [][]string
	told := map[doc.Pos]bool{}
	for i, e := range all {
		e = cause(e)
		format, _ := e.Msg()
		path := e.Path()
		if slices.ContainsFunc(toldPaths, func(p []string) bool { return hasPrefix(path, p) }) {
			continue
		}
		if len(path) > 0 {
			toldPaths = append(toldPaths, path)
		}
		places := m.places(e)
		if strings.Contains(format, "empty disjunction") {
			places = m.sharedPlaces(all[i+1:], path)
		}
		// What merely refers to a mistake carries the mistake's position too.
		if slices.ContainsFunc(places, func(p doc.Pos) bool { return told[p] }) || len(found) > 0 && isEcho(format) {
			continue
		}
		for _, place := range places {
			told[place] = true
		}
		found = append(found, m.reword(e, places, in))
		if isSyntax(format) {
			break // the parser's later errors follow from its first
		}
	}
	return found
}

// cause looks through the errors that only say what another one broke.
func cause(e errors.Error) errors.Error {
	for {
		format, _ := e.Msg()
		var inner errors.Error
		if format != "" && format != "invalid interpolation" && format != "import failed" || !errors.As(errors.Unwrap(e), &inner) {
			return e
		}
		if format == "import failed" && !inner.Position().IsValid() {
			return e
		}
		e = inner
	}
}

func isSyntax(format string) bool {
	return strings.HasPrefix(format, "expected") || strings.HasPrefix(format, "missing '") ||
		strings.HasPrefix(format, "illegal") || strings.Contains(format, "not terminated")
}

func isEcho(format string) bool {
	return strings.HasPrefix(format, "required field missing") || strings.HasPrefix(format, "cycle with field")
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// places returns the lines that an error involves, the one to blame first.
func (m *module) places(e errors.Error) []doc.Pos {
	positions := append([]token.Pos{e.Position()}, e.InputPositions()...)
	if format, _ := e.Msg(); strings.HasPrefix(format, "invalid value") && len(positions) > 1 {
		positions = positions[1:] // the value comes before its constraint
	}
	var places []doc.Pos
	for _, position := range positions {
		if place := m.position(position); place.Known() && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// sharedPlaces finds the value that no alternative of a disjunction took: it is
// the last thing that their errors name.
func (m *module) sharedPlaces(rest []errors.Error, path []string) []doc.Pos {
	for _, e := range rest {
		if places := m.places(e); hasPrefix(e.Path(), path) && len(places) > 0 {
			slices.Reverse(places)
			return places
		}
	}
	return nil
}
