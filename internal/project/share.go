package project

import (
	"crypto/sha256"

	"sluice.dev/sluice/internal/doc"
)

// standInFile is the file of a position that stands for an input's. Its line says which input.
const standInFile = "<input>"

// maxShared is how many values the shared outputs may hold between them, and the shared objects: about 50 MB each.
const maxShared = 400_000

type digest = [sha256.Size]byte

// A sharedOutput is an evaluation whose inputs had stand-ins for positions.
type sharedOutput struct {
	output
	// reused has the objects that were left out of the evaluation, since an earlier one gave them.
	reused []sharedObject
	// bundle is set if no input's position shows in the output, which is usual.
	bundle *Bundle
	failed bool
}

// sharedBundle evaluates a bundle once for all the instances that give it equal inputs. These are written on
// different lines, so the bundle is given stand-ins for positions, and each instance gets its own put back.
func (p *Project) sharedBundle(b *compiledBundle, given inputs, instance *Instance) (*Bundle, error) {
	var places []doc.Pos
	key := append([]byte(instance.Use), 0)
	standIn := func(pos doc.Pos) doc.Pos {
		if !pos.Known() || b.isShared(pos.File) {
			key = append(key, '-')
			return doc.Pos{}
		}
		places = append(places, pos)
		key = append(key, '+')
		return doc.Pos{File: standInFile, Line: len(places)}
	}
	placeless := inputs{given.values.Moved(standIn), given.identity.Moved(standIn), given.facts.Moved(standIn)}
	key = given.facts.AppendKey(given.identity.AppendKey(given.values.AppendKey(key)))

	shared := p.outputs.Get(sha256.Sum256(key), func() (sharedOutput, int) {
		shared := p.evaluateShared(b, placeless, instance)
		size, showsInput := measure(shared.data)
		for _, o := range shared.reused {
			size += o.size
			showsInput = showsInput || o.showsInput
		}
		if !shared.failed && !showsInput {
			var err error
			shared.bundle, err = b.read(shared.at(nil))
			shared.failed = err != nil
		}
		return shared, 1 + size
	})
	if shared.bundle != nil {
		return shared.bundle, nil
	}
	if !shared.failed {
		if bundle, err := b.read(shared.at(places)); err == nil {
			return bundle, nil
		}
	}
	// Evaluate all of it again, so that a finding has the instance's real lines.
	own, err := b.output(given, instance, p.tokenPos)
	if err != nil {
		return nil, err
	}
	return b.read(own)
}

// at returns the whole output, with places for its stand-ins.
func (s sharedOutput) at(places []doc.Pos) output {
	restore := func(pos doc.Pos) doc.Pos {
		if pos.File == standInFile {
			return places[pos.Line-1]
		}
		return pos
	}
	own := s.output
	own.data = own.data.Moved(restore)
	for _, o := range s.reused {
		root := o.root
		if o.showsInput {
			root = root.Moved(restore)
		}
		own.data = own.data.Set(root, o.keys()...)
	}
	return own
}

// measure counts the values in a node, and reports whether any has a stand-in for its position.
func measure(node *doc.Node) (size int, showsInput bool) {
	for pos := range node.Positions() {
		size++
		showsInput = showsInput || pos.File == standInFile
	}
	return size, showsInput
}
