package check

import (
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
)

// A provision is what is known of an object that will be on the cluster.
type provision struct {
	// rendered is the object itself, and maker the object that has a controller make it. Either may be nil.
	rendered, maker *objects.Object
	// extra holds the keys beyond those rendered, and open says that there may be others still.
	extra []string
	open  bool
	// templates holds the text that a maker gives some keys.
	templates *doc.Node
}

// mayHold reports whether a Secret or ConfigMap has a key, or has keys that are not known.
func (p provision) mayHold(key string) bool {
	if p.open || slices.Contains(p.extra, key) {
		return true
	}
	return p.rendered != nil && p.rendered.HasDataKey(key)
}

// text returns the value of a Secret's or ConfigMap's key where it is known, and the object and node that hold it.
func (p provision) text(key string) (text string, holder *objects.Object, at *doc.Node) {
	if p.rendered == nil {
		at = p.templates.Get(key)
		return at.Str(), p.maker, at
	}
	if plain := p.rendered.Get("stringData", key); plain != nil {
		return plain.Str(), p.rendered, plain
	}
	at = p.rendered.Get("data", key)
	if p.rendered.Kind() == "Secret" {
		return string(decodeBase64(at.Str())), p.rendered, at
	}
	return at.Str(), p.rendered, at
}

// keys returns the known keys, sorted.
func (p provision) keys() []string {
	var keys []string
	if p.rendered != nil {
		keys = p.rendered.DataKeys()
	}
	keys = append(keys, p.extra...)
	slices.Sort(keys)
	return slices.Compact(keys)
}

// providers answers what provides an object, and with which keys: the render, a controller or the facts.
type providers struct {
	*index
	// made holds what controllers make. The namespace may be [refs.EveryNamespace].
	made map[objects.ID]provision
	// listed, named and makers are filled only once something is missing.
	listed map[objects.GroupKind][]objects.ID
	named  map[objects.GroupKind]map[string][]objects.ID
	makers *runtimeMakers
	// volumes holds the answers of [providers.volumeContent], and files those of [providers.filesOf].
	volumes map[volumeKey]*configVolume
	files   map[objects.ID][]configFile
}

func newProviders(x *index) *providers {
	p := &providers{
		index: x, made: map[objects.ID]provision{}, listed: map[objects.GroupKind][]objects.ID{}, named: map[objects.GroupKind]map[string][]objects.ID{},
		volumes: make(map[volumeKey]*configVolume, len(x.workloads)), files: map[objects.ID][]configFile{},
	}
	p.addBuiltIn()
	for _, o := range x.known {
		for _, made := range refs.MadeBy(o, x.facts) {
			// Several makers may each add keys to one object.
			earlier := p.made[made.ID]
			p.made[made.ID] = provision{maker: o, extra: slices.Concat(earlier.extra, made.Keys), open: earlier.open || made.UnknownKeys, templates: made.Texts}
		}
	}
	return p
}

// addBuiltIn records what every namespace has, and the classes that facts other than `existing` state.
func (p *providers) addBuiltIn() {
	everywhere := func(kind, name string, keys ...string) {
		p.made[providedID("", kind, refs.EveryNamespace, name)] = provision{extra: keys}
	}
	everywhere("ServiceAccount", "default")
	everywhere("ConfigMap", "kube-root-ca.crt", "ca.crt")
	if p.facts.HasSCCs() {
		everywhere("ServiceAccount", "builder")
		everywhere("ServiceAccount", "deployer")
		everywhere("ConfigMap", "openshift-service-ca.crt", "service-ca.crt")
	}
	for name := range p.facts.StorageClasses {
		p.made[providedID(storageGroup, "StorageClass", "", name)] = provision{}
	}
	if class := p.facts.Ingress.Class; class != "" {
		p.made[providedID(networkingGroup, "IngressClass", "", class)] = provision{}
	}
}

func providedID(group, kind, namespace, name string) objects.ID {
	return objects.ID{GroupKind: objects.GroupKind{Group: group, Kind: kind}, Namespace: namespace, Name: name}
}

// provide looks an object up wherever it may come from.
func (p *providers) provide(id objects.ID) (provision, bool) {
	found, made := p.made[id]
	found.rendered = p.get(id)
	if found.rendered != nil {
		return found, true
	}
	if declared, exists := p.facts.Existing.Find(id.Group, id.Kind, id.Namespace, id.Name); exists {
		found.extra = slices.Concat(found.extra, declared.Keys)
		found.open = found.open || !made && declared.Keys == nil
		return found, true
	}
	if made {
		return found, true
	}
	found, made = p.made[providedID(id.Group, id.Kind, refs.EveryNamespace, id.Name)]
	if made {
		return found, true
	}
	if id.Kind == "PersistentVolumeClaim" && p.isStatefulSetClaim(id) {
		return provision{}, true
	}
	return p.provideUnplaced(id)
}

// provideUnplaced allows for manifests whose namespace is chosen only when they are applied, and may be any.
func (p *providers) provideUnplaced(id objects.ID) (provision, bool) {
	if p.kinds.Of(id.GroupKind).Scope != kinds.Namespaced {
		return provision{}, false
	}
	if id.Namespace != "" {
		id.Namespace = ""
		found, made := p.made[id]
		found.rendered = p.get(id)
		return found, made || found.rendered != nil
	}
	for _, other := range p.namesakes(id) {
		if other.Namespace != "" {
			return p.provide(other)
		}
	}
	return provision{}, false
}

// isStatefulSetClaim recognises TEMPLATE-SET-ORDINAL.
func (p *providers) isStatefulSetClaim(id objects.ID) bool {
	dash := strings.LastIndexByte(id.Name, '-')
	if _, err := strconv.Atoi(id.Name[dash+1:]); dash < 0 || err != nil {
		return false
	}
	for i := range dash {
		if set := p.find("apps", "StatefulSet", id.Namespace, id.Name[i+1:dash]); set != nil && id.Name[i] == '-' {
			for name := range set.Root.All("spec", "volumeClaimTemplates", doc.Each, "metadata", "name") {
				if name.Str() == id.Name[:i] {
					return true
				}
			}
		}
	}
	return false
}

// required reports whether a bundle's `requires` lists the object and, unless it is "", the key.
func (p *providers) required(id objects.ID, key string) bool {
	return slices.ContainsFunc(p.requirements, func(r Requirement) bool {
		wanted, listed := r.Existing.Find(id.Group, id.Kind, id.Namespace, id.Name)
		return listed && (key == "" || slices.Contains(wanted.Keys, key))
	})
}

// all returns every provided object of a kind, sorted.
func (p *providers) all(kind objects.GroupKind) []objects.ID {
	ids, listed := p.listed[kind]
	if listed {
		return ids
	}
	for _, o := range p.byKind[kind] {
		ids = append(ids, p.identity(o))
	}
	for id := range maps.Keys(p.made) {
		if id.GroupKind == kind && id.Namespace != refs.EveryNamespace {
			ids = append(ids, id)
		}
	}
	for _, spelling := range []string{kind.Kind, kind.String()} {
		for name := range p.facts.Existing[spelling] {
			ids = append(ids, refs.DeclaredID(kind.String(), name))
		}
	}
	slices.SortFunc(ids, objects.ID.Compare)
	p.listed[kind] = slices.Compact(ids)
	return p.listed[kind]
}

// neighbours returns the part of [providers.all] that is in id's namespace.
func (p *providers) neighbours(id objects.ID) []objects.ID {
	all := p.all(id.GroupKind)
	first := sort.Search(len(all), func(i int) bool { return all[i].Namespace >= id.Namespace })
	end := sort.Search(len(all), func(i int) bool { return all[i].Namespace > id.Namespace })
	return all[first:end]
}

// namesakes returns the part of [providers.all] that has id's name.
func (p *providers) namesakes(id objects.ID) []objects.ID {
	byName := p.named[id.GroupKind]
	if byName == nil {
		byName = map[string][]objects.ID{}
		for _, other := range p.all(id.GroupKind) {
			byName[other.Name] = append(byName[other.Name], other)
		}
		p.named[id.GroupKind] = byName
	}
	return byName[id.Name]
}

// declaration is the line that states an object as a fact.
func declaration(id objects.ID, keys ...string) string {
	kind := refs.DeclaredKind(id)
	if kind != id.Kind {
		kind = strconv.Quote(kind)
	}
	value := "{}"
	if len(keys) > 0 {
		value = "keys: " + strings.ReplaceAll(doc.Strings(keys...).String(), `","`, `", "`)
	}
	return "`cluster: existing: " + kind + ": " + strconv.Quote(refs.DeclaredName(id)) + ": " + value + "`"
}
