package project

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"

	"sluice.dev/sluice/internal/doc"
)

// A value that differs in every environment, such as a host name, seldom reaches more than an object or two.
// So the other objects are taken from earlier evaluations, and CUE gets the remainder of the bundle.

const (
	// compileAfter is how often a remainder is needed before it is compiled, which costs about as much as so many evaluations.
	compileAfter = 8
	// maxRemainders bounds those that are compiled for one bundle, and maxCounted those whose uses are counted.
	maxRemainders = 4
	maxCounted    = 1024
)

// A sharedObject is what one object evaluated to.
type sharedObject struct {
	objectName
	root       *doc.Node
	size       int
	showsInput bool
}

// evaluateShared evaluates as little of a bundle as these inputs need.
func (p *Project) evaluateShared(b *compiledBundle, given inputs, instance *Instance) sharedOutput {
	var known []sharedObject
	keys := make([]digest, len(b.separable))
	// Values that pick among alternatives are filled with every default settled.
	mode := instance.Use + " " + strconv.FormatBool(b.values.offersChoice(given.values))
	for i, o := range b.separable {
		keys[i] = o.key(mode, given)
		if object, found := p.objects.Find(keys[i]); found {
			known = append(known, object)
		}
	}
	out, ok := p.evaluateRemainder(b, known, given, instance)
	if !ok {
		var err error
		out, err = b.output(given, instance, p.tokenPos)
		if err != nil {
			return sharedOutput{failed: true}
		}
		// The earlier nodes are equal, and later stages remember their work on those.
		for _, o := range known {
			out.data = out.data.Without(objectsField, o.kind, o.name)
		}
	}
	for i, o := range b.separable {
		if root := out.data.Get(objectsField, o.kind, o.name); root != nil {
			p.objects.Get(keys[i], func() (sharedObject, int) {
				size, showsInput := measure(root)
				return sharedObject{o.objectName, root, size, showsInput}, size
			})
		}
	}
	return sharedOutput{output: out, reused: known}
}

// evaluateRemainder evaluates a bundle without some objects. That fails if a computed name adds to one of those.
func (p *Project) evaluateRemainder(b *compiledBundle, leftOut []sharedObject, given inputs, instance *Instance) (_ output, ok bool) {
	remainder := b.remainders.without(b, leftOut)
	if remainder == nil {
		return output{}, false
	}
	out, err := remainder.output(given, instance, p.tokenPos)
	return out, err == nil && !slices.ContainsFunc(leftOut, func(o sharedObject) bool { return out.data.Get(objectsField, o.kind, o.name) != nil })
}

// key sums up all that the object depends on beside the bundle's files.
func (o separable) key(mode string, given inputs) digest {
	key := make([]byte, 0, 256)
	for _, part := range []string{mode, o.kind, o.name} {
		key = append(binary.AppendUvarint(key, uint64(len(part))), part...)
	}
	for _, name := range o.inputs {
		input, field, isField := strings.Cut(name, ".")
		node := given.named(input)
		if isField {
			node = node.Get(field)
		}
		key = node.AppendKey(key)
		for pos := range node.Positions() {
			key = binary.AppendVarint(key, int64(pos.Line))
		}
	}
	return sha256.Sum256(key)
}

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
