package redact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

var (
	quoted = regexp.MustCompile(`"(?:\\.|[^"\\])*"`)
	// itemName is how a path picks an item of a list.
	itemName = regexp.MustCompile(`\[name=[^\]]*\]`)
)

// Findings redacts each finding's words, and marks it sensitive if its source line holds a secret.
// It reads only the Secrets and the blamed objects among all, and nothing if there are no findings.
func Findings(found findings.List, all []*objects.Object) findings.List {
	if len(found) == 0 {
		return found
	}
	var base Redactor
	blamed := map[findings.Object][]*doc.Node{}
	for _, finding := range found {
		blamed[finding.Object] = nil
	}
	base.AddSecrets(all...)
	secretLines := map[doc.Pos]bool{}
	for _, o := range all {
		roots, isBlamed := blamed[o.Blame()]
		if isBlamed {
			blamed[o.Blame()] = append(roots, o.Root)
		}
		if isBlamed || o.Is("", "Secret") {
			eachRedacted(o.Root, base.Object(o.Root), func(scalar, _ *doc.Node) { secretLines[scalar.Pos()] = true })
		}
		if o.Is("", "Secret") {
			markValuesFiles(o.Root, secretLines)
		}
	}
	redactors := map[findings.Object]*Redactor{}
	for object, roots := range blamed {
		redactors[object] = &Redactor{known: base.known}
		for _, root := range roots {
			redactors[object].AddObject(root)
		}
	}
	found = slices.Clone(found)
	for i, finding := range found {
		r := redactors[finding.Object]
		found[i].Message = r.Message(finding.Message)
		found[i].Fix = r.Message(finding.Fix)
		found[i].Field = itemName.ReplaceAllStringFunc(Message(finding.Field), r.item)
		found[i].Sensitive = finding.Sensitive || finding.Line > 0 && secretLines[finding.Pos()] || found[i].Message != finding.Message
	}
	return found
}

// markValuesFiles adds the lines of each values file in a Secret, since a finding may point to one value in it.
func markValuesFiles(secret *doc.Node, lines map[doc.Pos]bool) {
	for _, field := range secretData(secret) {
		start := field.Value.Pos()
		// Base64 is on one line, unless a generator made it from a file.
		if !isValuesFile(field.Key) || start.Line > 1 && secret.Get("data", field.Key) != nil {
			continue
		}
		for i := range strings.Count(field.Value.Str(), "\n") + 1 {
			lines[doc.Pos{File: start.File, Line: start.Line + i}] = true
		}
	}
}

// item redacts an [itemName], where someone may have written NAME=VALUE for a name.
func (r *Redactor) item(step string) string {
	return "[name=" + r.Message(step[len("[name="):len(step)-1]) + "]"
}

// Message is [Redactor.Message] for a sentence that is about no object, such as an error's.
func Message(text string) string { return new(Redactor).Message(text) }

// Message redacts only the credentials in a sentence, so that the rest can still be read.
func (r *Redactor) Message(text string) string {
	text = quoted.ReplaceAllStringFunc(text, func(literal string) string {
		value, _ := strconv.Unquote(literal) // What is no string literal is left to the steps below.
		if r.Reveals(strings.TrimRight(value, ".…")) {
			return strconv.Quote(Placeholder)
		}
		return literal
	})
	// After a colon, a word is the rest of the sentence, as in "spec.password: Invalid value".
	values := slices.DeleteFunc(credential.Values(text), func(value string) bool {
		return isWord(strings.ToLower(strings.TrimSuffix(value, "."))) && strings.Contains(text, ": "+value)
	})
	for _, value := range r.values {
		if len(value) > shortestPart && !isWord(value) && strings.Contains(text, value) && !r.Shows(value) {
			values = append(values, value)
		}
	}
	return Replace(text, slices.Concat(r.known.in(text), values)...)
}

// Foreign returns a Redactor for the words of a program or a CRD that was given objects, and may repeat any value bare.
func Foreign(all ...*objects.Object) *Redactor {
	r := &Redactor{}
	r.AddSecrets(all...)
	var add func(field string, n *doc.Node)
	add = func(field string, n *doc.Node) {
		if len(n.Str()) >= shortestPart && credential.Suggests(field) {
			r.known.add(n.Str())
		}
		for _, item := range n.Items() {
			add(field, item)
		}
		for _, f := range n.Fields() {
			if f.Key == "value" {
				add(field+"."+n.Get("name").Str(), f.Value)
			} else if f.Key != "name" {
				add(field+"."+f.Key, f.Value)
			}
		}
	}
	for _, o := range all {
		r.AddObject(o.Root)
		add("", o.Root.Without("metadata").Without("stringData"))
	}
	// A value such as "1" or "true" would blank out ordinary words.
	r.known.add(slices.DeleteFunc(slices.Clone(r.values), func(value string) bool { return len(value) < 6 })...)
	return r
}
