package project

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// A value that differs in every environment, such as a host name, seldom reaches more than an object or two.
// So the other objects are taken from earlier evaluations, and CUE gets the remainder of the bundle.

// A sharedObject is what one object, or one kind, evaluated to.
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
			out.data = out.data.Without(o.keys()...)
		}
	}
	for i, o := range b.separable {
		if root := out.data.Get(o.keys()...); root != nil {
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
	return out, err == nil && !slices.ContainsFunc(leftOut, func(o sharedObject) bool { return out.data.Get(o.keys()...) != nil })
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
