package project

import (
	"path"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/watchdog"
)

const runawayCUE = "a huge range, nested comprehensions, or disjunctions that multiply"

// bytesPerAllowance is how much CUE earns a package the limits once more: a large fleet is slow without running away.
const bytesPerAllowance = 1 << 20

// Watchdog returns what watches the project's evaluations. It may be nil.
func (p *Project) Watchdog() *watchdog.Dog { return p.module.dog }

// work describes evaluating the package as a whole.
func (pkg *cuePackage) work() watchdog.Work {
	extra := int(pkg.size / bytesPerAllowance)
	work := watchdog.Work{
		What: "Evaluating the CUE in " + pkg.prefix + pkg.dir + "/", Suspect: runawayCUE,
		Pos: doc.Pos{File: pkg.prefix + pkg.dir}, ExtraTime: extra, ExtraMemory: extra,
	}
	if pkg.dir == environmentsDir {
		work.ExtraMemory++ // A few lines can make thousands of environments.
	} else {
		work.Bundle = path.Base(pkg.dir)
	}
	return work
}

// watch watches an evaluation of the package as a whole.
func (pkg *cuePackage) watch() (done func()) { return pkg.dog.Watch(pkg.work()) }

// watchFor watches an evaluation for one environment, or for one of its instances, which was stated at pos.
func (pkg *cuePackage) watchFor(environment, instance string, pos doc.Pos) (done func()) {
	work := pkg.work()
	work.Environment = environment
	work.Bundle = instance
	work.Pos = pos
	if instance != "" {
		work.What += " for this instance"
	}
	return pkg.dog.Watch(work)
}
