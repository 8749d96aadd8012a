package project

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

func (m *module) reword(e errors.Error, places []doc.Pos, in scope) findings.Finding {
	format, args := e.Msg()
	labels := e.Path()
	if in.depth > 0 && len(labels) >= in.depth && labels[0] == environmentsField {
		labels = labels[in.depth:]
	}
	path := pathOf(labels)
	pos := in.pos
	spelled := in.outline
	for _, step := range path {
		spelled = spelled.field(step.Key)
		if spelled != nil {
			pos = m.position(spelled.pos).Or(pos)
		}
	}
	other := ""
	if len(places) > 0 {
		pos = places[0]
	}
	if len(places) > 1 {
		other = " (see also " + places[1].String() + ")"
	}

	switch has := func(words string) bool { return strings.Contains(format, words) }; {
	case m.isErrorCall(e.Position()):
		text := text.Sentence(fmt.Sprintf(format, args...))
		if in.instance.Known() {
			return findings.Configf(in.instance, "The bundle refuses this instance: %s", text)
		}
		return findings.Configf(pos, "%s", text)
	case has("mismatched types") && len(args) == 4:
		return about(path, pos, "is given both %s and %s%s.", typeWords(args[2]), typeWords(args[3]), other).WithFix("make the two agree")
	case has("incompatible list lengths"):
		return about(path, pos, "is given two lists of different lengths%s.", other).
			WithFix("CUE never appends to a list: write it in one place, or use a struct where one is allowed, as for `functions`")
	case has("conflicting values"):
		return about(path, pos, "is given two different values%s.", other).
			WithFix("CUE never overrides: remove one, or make the shared one a default, as in `*1 | int`")
	case has("empty disjunction"):
		return about(path, pos, "fits none of its alternatives%s.", other)
	case has("invalid value") && len(args) > 1:
		return about(path, pos, "%s%s.", boundWords(fmt.Sprint(args[1])), other)
	case has("field is required"):
		return about(path, pos, "is required.").WithFix("set it")
	case has("incomplete value"), has("non-concrete value"), has("incomplete %s"):
		return about(path, pos, "has no concrete value.").WithFix("set it, or give it exactly one default")
	case has("field not allowed") && len(path) > 0:
		name := path[len(path)-1].Key
		return about(path[:len(path)-1], pos, "has no field %q.", name).WithFix(suggestField(in.root, e.Path(), name))
	case has("reference %q not found"):
		return findings.Configf(pos, "Nothing named %q is in scope here.", args[0]).WithFix(m.referenceFix(fmt.Sprint(args[0]), e.Position()))
	case has("cannot reference optional field"):
		return findings.Configf(pos, "This uses the optional field %q, which is not set.", fmt.Sprint(args[0])).
			WithFix("set it, give it a default, or guard the use with `if FIELD != _|_`")
	case has("undefined field"):
		name := fmt.Sprint(args[0])
		return findings.Configf(pos, "This refers to a field %q that does not exist.", name).WithFix(m.suggestSelector(in.root, e.Position(), name))
	case has("cycle"):
		return about(path, pos, "is defined in terms of itself.")
	case strings.Contains(e.Error(), "cannot find package"):
		return findings.Configf(pos, "The package that this imports cannot be found.").
			WithFix("check the path; Sluice fetches no CUE modules, so copy other people's packages into cue.mod/pkg")
	case isSyntax(format):
		return findings.Configf(pos, "This is not valid CUE: %s", text.Sentence(fmt.Sprintf(format, args...))).WithFix(m.syntaxFix(e.Position()))
	}
	message := fmt.Sprintf(format, args...)
	if inner := errors.Unwrap(e); inner != nil {
		message = strings.TrimPrefix(message+": "+inner.Error(), ": ")
	}
	if m.root != "" {
		message = strings.ReplaceAll(message, m.root, ".")
	}
	return findings.Configf(pos, "CUE refuses this: %s", text.Sentence(message))
}

func typeWords(kind any) string {
	if kind, ok := kind.(cue.Kind); ok {
		return kindWords(kind)
	}
	return fmt.Sprint(kind)
}

// pathOf converts the labels of a CUE error.
func pathOf(labels []string) doc.Path {
	var path doc.Path
	for _, label := range labels {
		if index, err := strconv.Atoi(label); err == nil {
			path = path.Index(index)
		} else if key, err := strconv.Unquote(label); err == nil {
			path = path.Key(key)
		} else {
			path = path.Key(label)
		}
	}
	return path
}

// suggestField offers the siblings of the field that labels lead to.
func suggestField(root cue.Value, labels []string, typed string) string {
	if !root.Exists() || len(labels) == 0 {
		return ""
	}
	parent := root
	for _, label := range labels[:len(labels)-1] {
		path := cue.ParsePath(label)
		if index, err := strconv.Atoi(label); err == nil {
			path = cue.MakePath(cue.Index(index))
		}
		parent = parent.LookupPath(path)
	}
	fields, _ := parent.Fields(cue.Optional(true), cue.Definitions(true))
	var names []string
	for fields.Next() {
		if selector := fields.Selector(); selector.LabelType() == cue.StringLabel && selector.Unquoted() != typed {
			names = append(names, selector.Unquoted())
		}
	}
	if len(names) == 0 {
		return "check the spelling"
	}
	return text.Fix(typed, names)
}

// suggestSelector handles a typo in the last part of a reference such as
// #values.image.tag, which pos points at.
func (m *module) suggestSelector(root cue.Value, pos token.Pos, typed string) string {
	before, _ := m.textAround(pos)
	start := strings.LastIndexAny(before, " \t\n([{,:!*") + 1
	fix := suggestField(root, strings.Split(before[start:]+typed, "."), typed)
	if declare := undeclaredInputFix(before, typed); declare != "" && !strings.HasPrefix(fix, "did you mean") {
		return declare
	}
	return fix
}

// isErrorCall reports whether pos is a call of CUE's error builtin, whose text
// an author wrote for users. CUE's API has no other way to tell.
func (m *module) isErrorCall(pos token.Pos) bool {
	_, after := m.textAround(pos)
	return strings.HasPrefix(after, "error(")
}

func (m *module) textAround(pos token.Pos) (before, after string) {
	if !pos.IsValid() {
		return "", ""
	}
	fsys := m.fs
	name, builtin := strings.CutPrefix(m.fileName(pos.Filename()), builtinPrefix)
	if builtin {
		fsys = sluice.Builtin()
	}
	text, err := fs.ReadFile(fsys, name)
	if err != nil || pos.Offset() > len(text) {
		return "", ""
	}
	return string(text[:pos.Offset()]), string(text[pos.Offset():])
}

// referenceFix guesses what a name that is not in scope was meant to be.
func (m *module) referenceFix(name string, pos token.Pos) string {
	_, after := m.textAround(pos)
	switch {
	case isInput("#"+name) && strings.HasPrefix(m.fileName(pos.Filename()), "bundles/"):
		return fmt.Sprintf("did you mean %q?", "#"+name)
	case strings.HasPrefix(after, name+"."), strings.ContainsAny(name, "#_"):
		return "check the spelling, or declare or import it"
	}
	return fmt.Sprintf("if it is text, write %q in quotes; otherwise check the spelling, or declare it", name)
}

// undeclaredInputFix returns "" unless the selector after before may name something that Sluice fills once it is declared.
func undeclaredInputFix(before, name string) string {
	switch {
	case strings.HasSuffix(before, clusterInput+"."):
		return fmt.Sprintf("a bundle sees only the facts that it declares: add `%s: %s: _`", clusterInput, name)
	case strings.HasSuffix(before, instanceInput+".") && (name == "name" || name == "namespace"):
		return fmt.Sprintf("a bundle sees only the inputs that it declares: add `%s: %s: string`", instanceInput, name)
	case strings.HasSuffix(before, instanceInput+".") && name == besideField:
		return fmt.Sprintf("a bundle sees only the inputs that it declares: add `%s: %s: [string]: bool`", instanceInput, name)
	}
	return ""
}

// syntaxFix knows the habits that people bring from YAML.
func (m *module) syntaxFix(pos token.Pos) string {
	before, after := m.textAround(pos)
	rest, _, _ := strings.Cut(after, "\n")
	switch line := " " + before[strings.LastIndex(before, "\n")+1:] + rest; {
	case pos.IsValid() && strings.TrimSpace(after) == "":
		return "close the bracket that is still open"
	case strings.Contains(line, " # "), strings.Contains(line, "\t# "):
		return "start a comment with //, not #"
	}
	return ""
}

// unknownFieldFix offers a field's likely spelling or, failing that, its likely place.
func (p *parts) unknownFieldFix(key string) string {
	fix := text.Fix(key, p.names())
	if text.Closest(key, p.names()) != "" {
		return fix
	}
	for _, name := range p.names() {
		if below := p.fields[name]; below.kinds == cue.StructKind && below.parts().fields[key] != nil {
			return fmt.Sprintf("move it into `%s`", name)
		}
	}
	for _, name := range []string{"values", "spec"} {
		if p.fields[name] != nil {
			return fmt.Sprintf("move it into `%s`, or %s", name, fix)
		}
	}
	return fix
}
