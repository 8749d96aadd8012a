package gitops

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
)

// finalWave numbers a last wave that may never be healthy. Argo CD prunes an object in the wave that it had, so if this number
// could fall from one release to the next, a removed object would come later still, and the sync would wait for ever.
const finalWave = 1_000_000

// assignWaves gives each depth of one Application's steps a band of waves, within which objects keep the waves that they came with.
// A wave begins only when all before it are healthy, and nothing waits for the last. So what may never be healthy goes there.
func (p *plan) assignWaves(steps []*step) {
	depths, unawaited := p.depths(steps)
	band := 100
	for o := range depths {
		for own := ownWave(o); 2*max(own, -own) >= band; {
			band *= 10
		}
	}
	last := math.MinInt
	for o, depth := range depths {
		last = max(last, depth*band+ownWave(o))
	}
	final := last
	if slices.Contains(slices.Collect(maps.Values(unawaited)), true) {
		final = max(last, finalWave)
	}
	for o, depth := range depths {
		wave := depth*band + ownWave(o)
		if unawaited[o] || wave == last {
			wave = final
		}
		o.Root = o.Root.SetString(strconv.Itoa(wave), "metadata", "annotations", agent.SyncWave)
	}
}

// ownWave is the wave that o came with, or 0 if that is too large to fit in a band.
func ownWave(o *objects.Object) int {
	wave := hooks.WaveNumber(o)
	if wave < math.MinInt32 || wave > math.MaxInt32 {
		return 0
	}
	return wave
}

// depths starts from each object's step. An object moves back to join whatever it needs, and a claim to join its first consumer.
func (p *plan) depths(steps []*step) (depths map[*objects.Object]int, unawaited map[*objects.Object]bool) {
	stepOf := stepsByObject(steps)
	depths = make(map[*objects.Object]int, len(stepOf))
	unawaited = map[*objects.Object]bool{}
	for o := range stepOf {
		for _, needed := range p.needs.of(o) {
			if s := stepOf[needed]; s != nil {
				depths[o] = max(depths[o], s.depth)
			}
		}
		unawaited[o] = o.Meaning().Unawaited || IsHalted(o) || p.mayLackController(o)
	}
	for o := range stepOf {
		if !isClaim(o) {
			continue
		}
		first := math.MaxInt
		for _, consumer := range p.needs.consumers(o) {
			if stepOf[consumer] != nil && !unawaited[consumer] {
				first = min(first, depths[consumer])
			}
		}
		unawaited[o] = first == math.MaxInt
		if !unawaited[o] {
			depths[o] = max(depths[o], first)
		}
	}
	return depths, unawaited
}

// mayLackController reports whether o is an Ingress that nothing is known to give an address by the time of its wave.
// One whose class is rendered joins that, and one that the cluster's own controller serves stays where it is: a later pod may call it.
func (p *plan) mayLackController(o *objects.Object) bool {
	if !o.Is("networking.k8s.io", "Ingress") || len(p.needs.of(o)) > 1 {
		return false
	}
	class := cmp.Or(o.Get("spec", "ingressClassName").Str(), o.Get("metadata", "annotations", "kubernetes.io/ingress.class").Str())
	_, exists := p.facts.Existing.Find("networking.k8s.io", "IngressClass", "", class)
	own := p.facts.Ingress
	return !exists && (class == "" || class != own.Class && class != own.Annotations["kubernetes.io/ingress.class"])
}
