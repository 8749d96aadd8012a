package project

import (
	"strconv"
	"sync"

	"cuelang.org/go/cue/ast"
)

const (
	// compileAfter is how often a remainder is needed before it is compiled, which costs about as much as so many evaluations.
	compileAfter = 8
	// maxRemainders bounds those that are compiled for one bundle, and maxCounted those whose uses are counted.
	maxRemainders = 4
	maxCounted    = 1024
)

// remainders holds copies of a bundle that each leave out some objects, by the names of those.
type remainders struct {
	mu       sync.Mutex
	needed   map[string]int
	compiled map[string]func() *compiledBundle
}

// without returns b without some objects, or nil if that is not worth compiling.
func (r *remainders) without(b *compiledBundle, objects []sharedObject) *compiledBundle {
	if len(objects) == 0 {
		return nil
	}
	var names []byte
	for _, o := range objects {
		names = strconv.AppendQuote(strconv.AppendQuote(names, o.kind), o.name)
	}
	r.mu.Lock()
	remainder := r.compiled[string(names)]
	if remainder == nil && len(r.compiled) < maxRemainders && len(r.needed) < maxCounted {
		r.needed[string(names)]++
		if r.needed[string(names)] == compileAfter {
			remainder = sync.OnceValue(func() *compiledBundle { return b.compileWithout(objects) })
			r.compiled[string(names)] = remainder
		}
	}
	r.mu.Unlock()
	if remainder == nil {
		return nil
	}
	return remainder()
}

// compileWithout reads the bundle again, and returns nil if its files have changed meanwhile.
func (b *compiledBundle) compileWithout(objects []sharedObject) *compiledBundle {
	unwanted := map[objectName]bool{}
	for _, o := range objects {
		unwanted[o.objectName] = true
	}
	var hasFixedKeys bool
	pkg, err := b.compileEdited(b.dir, func(files []*ast.File) {
		var all []separable
		all, hasFixedKeys = separableObjects(files)
		if all == nil {
			return
		}
		for _, file := range files {
			file.Decls = leaveOut(file.Decls, nil, unwanted)
		}
	})
	if err != nil || b.root != "" && pkg.reads.Set().Digest != b.reads.Set().Digest {
		return nil
	}
	remainder, err := asBundle(pkg)
	if err != nil {
		return nil
	}
	remainder.fillingChecks = hasFixedKeys
	return remainder
}
