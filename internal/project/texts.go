package project

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/inject/embed"
)

// Texts sums up, for each environment of a loaded project, all the CUE that can have a part in it: its own declarations,
// and whatever is no other's own. An equal sum gives an equal [Fingerprint], and costs far less to work out.
// The result is nil if one environment may read another, and may be once all have been read.
func (p *Project) Texts() map[string]string {
	pkg := p.unread.Value()
	if pkg == nil {
		return nil
	}
	built := pkg.value.BuildInstance()
	d := newDependencies(environmentsField)
	if built == nil || !d.read(built.Files, func(field *ast.Field, _ []string) { d.namesIn(field.Value) }) {
		return nil
	}
	// What no environment has for its own is under "".
	pieces := map[string][]byte{}
	var names []string
	for _, file := range built.Files {
		text, _ := pkg.texts.Load(file.Filename)
		name, inside := pkg.inProject(file.Filename)
		if text == nil || !inside {
			return nil
		}
		names = append(names, name)
		rest := text.([]byte)
		for _, start := range slices.Backward(declarationsOf(file)) {
			offset := start.decl.Pos().Offset()
			if offset > len(rest) {
				return nil
			}
			if start.isPiece {
				pieces[start.owner] = fmt.Appendf(pieces[start.owner], "%q %d %d %x\n", name, start.within, start.decl.Pos().Line(), sha256.Sum256(bytes.TrimSpace(rest[offset:])))
			}
			rest = rest[:offset]
		}
	}
	others, holds := pkg.reads.Set().Without(names)
	if !holds || pkg.readsAgain(built, names) {
		return nil
	}
	common := shortSum(append(pieces[""], others...))
	texts := map[string]string{}
	for name := range p.environments {
		texts[name] = shortSum(append(pieces[name], common...))
	}
	return texts
}

// readsAgain reports whether one of a package's own files is also embedded, or is part of a package that it imports.
// Any environment could then see all of that file.
func (pkg *cuePackage) readsAgain(built *build.Instance, own []string) bool {
	for _, part := range append(built.Dependencies(), built) {
		for _, file := range part.Files {
			name, _ := pkg.inProject(file.Filename)
			embeds, _ := embed.EmbeddedPaths(name, file) // The package has compiled.
			isEmbedded := slices.ContainsFunc(embeds, func(e *embed.Embed) bool { return slices.ContainsFunc(own, e.Matches) })
			if isEmbedded || part != built && slices.Contains(own, name) {
				return true
			}
		}
	}
	return false
}

// A declaration's text runs to the start of the next.
type declaration struct {
	decl ast.Decl
	// isPiece is false for `environment:` itself, which says nothing.
	isPiece bool
	// owner is the environment that it alone declares, or "". Within is the line of the `environment:` around it, or 0.
	owner  string
	within int
}

// declarationsOf returns those at the top of a file and those in `environment`, in order.
func declarationsOf(file *ast.File) (all []declaration) {
	for _, decl := range file.Decls {
		if _, isComment := decl.(*ast.CommentGroup); isComment {
			continue
		}
		holder, isField := decl.(*ast.Field)
		if !isField || regularName(holder) != environmentsField {
			all = append(all, declaration{decl: decl, isPiece: true})
			continue
		}
		all = append(all, declaration{decl: decl})
		for _, member := range holder.Value.(*ast.StructLit).Elts {
			own := declaration{decl: member, isPiece: true, within: holder.Pos().Line()}
			if field, isField := member.(*ast.Field); isField {
				own.owner = regularName(field)
			}
			all = append(all, own)
		}
	}
	return all
}
