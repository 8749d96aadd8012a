package project

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// check returns one finding for each place where node, found at path, does not
// fit the shape. Only keys and the words of enumerations are ever quoted, since
// any other value may be a secret.
func (s *shape) check(node *doc.Node, path doc.Path, parent doc.Pos) findings.List {
	if s == nil {
		return nil
	}
	pos := node.Pos().Or(parent)
	kind := kindOf(node)
	if s.kinds&kind == 0 {
		f := about(path, pos, "must be %s, not %s.", kindWords(s.kinds), kindWords(kind))
		switch {
		case s.kinds == cue.StringKind && kind&(cue.NumberKind|cue.BoolKind) != 0:
			f.Fix = "put it in quotes"
			if len(path) > 0 && path[len(path)-1].Key == "kubernetes" {
				f.Fix += `, since as a number 1.30 would be 1.3`
			}
		case s.kinds == cue.ListKind:
			f.Fix = "put it in [brackets]"
		case kind == cue.StringKind && s.kinds&(cue.NumberKind|cue.BoolKind) != 0:
			f.Fix = "write it without quotes"
		case s.kinds == cue.StructKind && len(s.parts().fields) > 0:
			f.Fix = "write {FIELD: VALUE}, with fields from " + strings.Join(s.parts().names(), ", ")
		}
		return findings.List{f}
	}
	if kind != cue.StructKind && kind != cue.ListKind {
		return s.checkScalar(node, path, pos)
	}

	parts := s.parts()
	if len(parts.branches) > 0 {
		return checkBranches(parts.branches, node, path, pos)
	}
	if kind == cue.StructKind {
		return parts.checkStruct(node, path, pos)
	}
	var found findings.List
	for i, item := range node.Items() {
		found = append(found, parts.item.check(item, path.Index(i), pos)...)
	}
	return found
}

// checkBranches tells the mistakes of the alternative that was most likely meant:
// the one whose required fields are there, and then the one with the fewest.
func checkBranches(branches []*shape, node *doc.Node, path doc.Path, pos doc.Pos) findings.List {
	var fewest findings.List
	var bestFit int
	for _, branch := range branches {
		if branch.kinds&kindOf(node) == 0 {
			continue
		}
		found := branch.check(node, path, pos)
		if len(found) == 0 {
			return nil
		}
		if fit := branch.parts().fit(node); fewest == nil || fit > bestFit || fit == bestFit && len(found) < len(fewest) {
			fewest = found
			bestFit = fit
		}
	}
	return fewest
}

// fit counts the required fields that node has, less those that it lacks.
func (p *parts) fit(node *doc.Node) (fit int) {
	for _, name := range p.required {
		if node.Get(name) != nil {
			fit++
		} else {
			fit--
		}
	}
	return fit
}

func (p *parts) checkStruct(node *doc.Node, path doc.Path, pos doc.Pos) findings.List {
	var found findings.List
	var meant []string
	// Findings keep only a path's text, so one buffer serves all that is below.
	below := slices.Grow(path, 4)[:len(path)+1]
	for _, field := range node.Fields() {
		below[len(path)] = doc.Step{Key: field.Key}
		at := field.Value.Pos().Or(pos)
		s, allowed := p.field(field.Key)
		switch {
		case allowed:
			found = append(found, s.check(field.Value, below, pos)...)
		case field.Key == string(findings.Config) && strings.HasSuffix(path.String(), "checks.severity"):
			found = append(found, about(below, at, "cannot be set: `config` findings cannot be lowered, as they mean that the input could not be read.").
				WithFix("remove it, and correct what the findings name"))
		case len(p.fields) == 0 && len(p.patterns) > 0:
			key := p.patterns[0].key
			f := about(path, at, "cannot have the key %q: it %s.", field.Key, key.refuses(doc.String(field.Key)))
			if choices := key.choices(); choices != nil {
				f = about(path, at, "cannot have the key %q.", field.Key).WithFix(text.Fix(field.Key, choices))
			}
			f.Field = below.String()
			found = append(found, f)
		default:
			f := about(path, at, "has no field %q.", field.Key).WithFix(p.unknownFieldFix(field.Key))
			f.Field = below.String()
			found = append(found, f)
			meant = append(meant, text.Closest(field.Key, p.names()))
		}
	}
	for _, name := range p.required {
		// A mistyped field is one mistake, not also a missing one.
		if node.Get(name) == nil && !slices.Contains(meant, name) {
			found = append(found, about(path.Key(name), pos, "is required.").WithFix(p.fields[name].howToSet()))
		}
	}
	return found
}

func (s *shape) howToSet() string {
	if choices := s.choices(); choices != nil {
		return "set it to one of " + strings.Join(choices, ", ")
	}
	return "set it to " + kindWords(s.kinds)
}

func (s *shape) checkScalar(node *doc.Node, path doc.Path, pos doc.Pos) findings.List {
	problem := s.refuses(node)
	if problem == "" {
		return nil
	}
	if choices := s.choices(); choices != nil {
		return findings.List{about(path, pos, "cannot be %q.", node.Str()).WithFix(text.Fix(node.Str(), choices))}
	}
	return findings.List{about(path, pos, "%s", text.Sentence(problem))}
}

// refuses says what is wrong with a scalar, as in "must be >=1", or returns "".
func (s *shape) refuses(node *doc.Node) string {
	return s.verdicts.Get(node.String(), func() string {
		if err := s.value.Unify(s.module.context.BuildExpr(syntax(node, nowhere))).Validate(); err != nil {
			return s.demand(err)
		}
		return ""
	})
}

// demand words the constraint that err says was broken.
func (s *shape) demand(err error) string {
	for _, e := range errors.Errors(err) {
		format, args := e.Msg()
		switch {
		case s.module.isErrorCall(e.Position()):
			text := fmt.Sprintf(format, args...)
			if strings.HasPrefix(text, "must ") {
				return text
			}
			return "is refused: " + text
		case strings.HasPrefix(format, "invalid value") && len(args) > 1:
			return boundWords(fmt.Sprint(args[1]))
		}
	}
	return "must be " + strings.Join(strings.Fields(fmt.Sprint(s.value)), " ")
}

func boundWords(bound string) string {
	for _, op := range [][2]string{
		{">=", "be at least"}, {"<=", "be at most"}, {">", "be more than"}, {"<", "be less than"},
		{"!=", "not be"}, {"=~", "match"}, {"!~", "not match"},
	} {
		if operand, ok := strings.CutPrefix(bound, op[0]); ok {
			return "must " + op[1] + " " + operand
		}
	}
	return "must satisfy " + bound
}

// about returns a finding whose sentence has the field at path as its subject.
func about(path doc.Path, pos doc.Pos, format string, args ...any) findings.Finding {
	subject := "This struct"
	if len(path) > 0 {
		subject = "`" + path.String() + "`"
	}
	f := findings.Configf(pos, "%s %s", subject, fmt.Sprintf(format, args...))
	f.Field = path.String()
	return f
}

func kindOf(node *doc.Node) cue.Kind {
	return [...]cue.Kind{
		doc.Absent: cue.NullKind, doc.NullKind: cue.NullKind, doc.BoolKind: cue.BoolKind, doc.IntKind: cue.IntKind,
		doc.FloatKind: cue.FloatKind, doc.StringKind: cue.StringKind, doc.ListKind: cue.ListKind, doc.MapKind: cue.StructKind,
	}[node.Kind()]
}

func kindWords(kinds cue.Kind) string {
	if kinds == cue.TopKind {
		return "a value"
	}
	var words []string
	for _, k := range []struct {
		kind cue.Kind
		word string
	}{
		{cue.StringKind, "a string"}, {cue.NumberKind, "a number"}, {cue.IntKind, "a whole number"},
		{cue.FloatKind, "a decimal number"}, {cue.BoolKind, "a boolean"}, {cue.ListKind, "a list"},
		{cue.StructKind, "a struct"}, {cue.BytesKind, "bytes"}, {cue.NullKind, "null"},
	} {
		if kinds&k.kind == k.kind {
			words = append(words, k.word)
			kinds &^= k.kind
		}
	}
	return strings.Join(words, " or ")
}
