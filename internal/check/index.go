package check

import (
	"cmp"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/admission"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/kube/units"
)

// An index is one environment, arranged for the rules. One goroutine uses it.
type index struct {
	*Checker
	facts         *cluster.Facts
	images        images.Catalog
	requirements  []Requirement
	policies      []TeamPolicies
	baseline      []*objects.Object
	withheld      []*objects.Object
	baselineAgent agent.Agent
	// units and baselineUnits are nil unless a repository is followed.
	units, baselineUnits *units.Cluster
	unfollowed           []*units.Unit
	// statedAPIs holds what the facts say is served, before anything is assumed.
	statedAPIs map[string]bool

	// objects holds each identity once. Of duplicates that is the last, as it would be on the cluster.
	objects []*objects.Object
	// shadowed holds the other duplicates.
	shadowed  []*objects.Object
	byID      map[objects.ID]*objects.Object
	workloads []*workload
	// onCluster holds the objects that the cluster has and that no rendered one replaces, and clusterWorkloads those that make pods.
	onCluster        map[objects.ID]*objects.Object
	clusterWorkloads []*workload
	// everyWorkload holds those and then the rendered ones.
	everyWorkload []*workload
	// known holds the cluster's objects and then the rendered ones, as does each list of byKind.
	// So a rule that blames the later of two objects blames a rendered one.
	known  []*objects.Object
	byKind map[objects.GroupKind][]*objects.Object
	// crds holds the definition of each custom kind: the rendered one, or else the cluster's.
	crds  map[objects.GroupKind]*objects.Object
	kinds kinds.Table
	// namespace is the one that the user said the objects are applied in, or "". It exists.
	namespace string
	// serverSide says that the objects are known to be applied on the server's side.
	serverSide bool
	// guessed holds the objects whose namespace neither they nor the user named.
	guessed map[objects.ID]bool
	// encrypted holds the objects that SOPS encrypted, as they were before [asDecrypted].
	encrypted map[objects.ID]*objects.Object
	// settings holds the answers of [index.settingsOf].
	settings map[settingsKey][]containerSetting
	// references holds the answers of [index.referencesOf], and behind those of [index.podsBehind].
	references map[*objects.Object][]refs.Reference
	behind     map[*objects.Object][]*workload

	rbac         func() *rbac.Index
	admission    func() *admission.Model
	provided     func() *providers
	selectable   func() *selectablePods
	traffic      func() *traffic
	placement    func() *placement
	sizer        func() podSizer
	podMutators  func() *serverView
	scaledToZero func() map[objects.ID]bool
	installers   func() installers
	unitOrder    func() *unitOrder
	scaling      func() scaling
	grants       func() []grant
	istiod       func() *doc.Node
	// customResources returns the resources whose CRDs are in sight, sorted.
	customResources func() []apiResource
	// volumeClasses holds the classes that some PersistentVolume has.
	volumeClasses func() map[string]bool

	findings findings.List
	// unreadable holds the objects that the API server would refuse before it looked at their values.
	unreadable map[*objects.Object]bool
	unchecked  Unchecked
}

// A workload is an object that is a pod or makes pods. If [objects.Object.IsOperatorPod], its labels, ports, images
// and commands are mostly unknown, and no selector finds it.
type workload struct {
	*objects.Object
	// pod is the pod's spec, and labels and annotations are its own.
	pod, labels, annotations *doc.Node
	// custom says that an operator makes the pods, and may add to them what Sluice cannot see.
	custom bool
	// network and demands are the answers of [index.networkSettings] and [placement.demands], once there are some.
	network *podNetworkSettings
	demands *nodeDemands
}

func newWorkload(o *objects.Object, custom bool) *workload {
	template := o.Template()
	metadata := template.Get("metadata")
	return &workload{Object: o, pod: template.Get("spec"), labels: metadata.Get("labels"), annotations: metadata.Get("annotations"), custom: custom}
}

// account is the one that w's pods run as.
func (w *workload) account() rbac.Account {
	return rbac.Account{Namespace: w.Namespace(), Name: objects.ServiceAccount(w.pod)}
}

func newIndex(c *Checker, input Input) *index {
	x := &index{
		Checker:       c,
		facts:         input.Cluster,
		images:        input.Images,
		requirements:  input.Requirements,
		policies:      input.Policies,
		baseline:      input.Baseline,
		withheld:      input.Withheld,
		namespace:     input.Namespace,
		serverSide:    input.ServerSide(),
		baselineAgent: input.BaselineAgent,
		units:         input.Units,
		baselineUnits: input.BaselineUnits,
		unfollowed:    input.Units.Unfollowed(),
		objects:       make([]*objects.Object, 0, len(input.Objects)),
		byID:          make(map[objects.ID]*objects.Object, len(input.Objects)),
		known:         make([]*objects.Object, 0, len(input.ClusterObjects)+len(input.Objects)),
		settings:      map[settingsKey][]containerSetting{},
		onCluster:     map[objects.ID]*objects.Object{},
		byKind:        map[objects.GroupKind][]*objects.Object{},
		crds:          map[objects.GroupKind]*objects.Object{},
		unreadable:    map[*objects.Object]bool{},
	}
	definitions := definitionsIn(input.ClusterCRDs, input.Objects)
	x.kinds = objects.WithCRDs(input.Kinds, definitions)
	for _, o := range definitions {
		kind, _ := o.DefinedKind()
		x.crds[kind] = o
	}
	for _, o := range input.Objects {
		x.byID[x.identity(o)] = o
	}
	for _, o := range input.ClusterObjects {
		if id := x.identity(o); x.get(id) == nil {
			o = o.Clone() // Environments share the object, but not the table.
			objects.SetKinds([]*objects.Object{o}, x.kinds)
			x.onCluster[id] = o
			x.add(o, id.GroupKind, &x.clusterWorkloads)
		}
	}
	isEachUnique := len(x.byID) == len(input.Objects)
	for _, o := range input.Objects {
		if isEachUnique || x.byID[x.identity(o)] == o {
			x.objects = append(x.objects, o)
			x.add(o, o.GroupKind(), &x.workloads)
		} else {
			x.shadowed = append(x.shadowed, o)
		}
	}
	x.references = make(map[*objects.Object][]refs.Reference, len(x.objects)/3)
	x.behind = make(map[*objects.Object][]*workload, len(x.ofKind("", "Service")))
	x.everyWorkload = slices.Concat(x.clusterWorkloads, x.workloads)
	x.scaling = sync.OnceValue(func() scaling { return newScaling(x) })
	x.grants = sync.OnceValue(func() []grant { return grantsOf(x) })
	x.istiod = sync.OnceValue(func() *doc.Node { return findIstiod(x) })
	x.customResources = sync.OnceValue(func() []apiResource { return definedResources(x) })
	x.volumeClasses = sync.OnceValue(func() map[string]bool { return classesOfVolumes(x) })
	x.rbac = sync.OnceValue(func() *rbac.Index { return rbac.New(x.known) })
	x.admission = sync.OnceValue(func() *admission.Model { return admission.New(x.facts, x.known) })
	x.provided = sync.OnceValue(func() *providers { return newProviders(x) })
	x.placement = sync.OnceValue(func() *placement { return newPlacement(x) })
	x.sizer = sync.OnceValue(func() podSizer { return newPodSizer(x) })
	x.traffic = sync.OnceValue(func() *traffic { return newTraffic(x) })
	x.podMutators = sync.OnceValue(func() *serverView { return newPodMutators(x) })
	x.scaledToZero = sync.OnceValue(func() map[objects.ID]bool { return newScaledToZero(x) })
	x.installers = sync.OnceValue(func() installers { return installersOf(x, input.Agent) })
	x.unitOrder = sync.OnceValue(func() *unitOrder { return newUnitOrder(x.units) })
	x.selectable = sync.OnceValue(func() *selectablePods { return newSelectablePods(x) })
	return x
}

// definitionsIn returns the CRDs among some lists.
func definitionsIn(lists ...[]*objects.Object) (crds []*objects.Object) {
	for _, list := range lists {
		for _, o := range list {
			if _, isCRD := o.DefinedKind(); isCRD {
				crds = append(crds, o)
			}
		}
	}
	return crds
}

func (x *index) add(o *objects.Object, kind objects.GroupKind, workloads *[]*workload) {
	x.known = append(x.known, o)
	x.byKind[kind] = append(x.byKind[kind], o)
	if o.RunsPods() {
		*workloads = append(*workloads, newWorkload(o, !kind.IsBuiltin()))
	}
	for _, pods := range o.OperatorPods() {
		*workloads = append(*workloads, newWorkload(pods, true))
	}
}

// identity is what makes o the same object to the API server.
func (x *index) identity(o *objects.Object) objects.ID { return o.ScopedID(x.kinds) }

// get returns a rendered object, or else the cluster's, or nil.
func (x *index) get(id objects.ID) *objects.Object { return cmp.Or(x.byID[id], x.onCluster[id]) }

// baselineByID returns the objects of the last release.
func (x *index) baselineByID() map[objects.ID]*objects.Object {
	byID := make(map[objects.ID]*objects.Object, len(x.baseline))
	for _, o := range x.baseline {
		byID[x.identity(o)] = o
	}
	return byID
}

// isRendered is false for an object of the cluster's own.
func (x *index) isRendered(o *objects.Object) bool { return x.byID[x.identity(o)] == o.Resource() }

// allWorkloads returns the cluster's workloads and then the rendered ones. The caller must not change the slice.
func (x *index) allWorkloads() []*workload { return x.everyWorkload }

// referencesOf is [refs.Of] for the objects that several rules ask about. The caller must not change the slice.
func (x *index) referencesOf(o *objects.Object) []refs.Reference {
	all, known := x.references[o]
	if !known {
		all = slices.Clip(refs.Of(o))
		if len(all) > 0 {
			x.references[o] = all
		}
	}
	return all
}

// blamesCluster reports whether a finding is about an object that the user cannot edit here.
func (x *index) blamesCluster(finding findings.Finding) bool {
	return x.onCluster[objects.Blamed(finding).Scoped(x.kinds)] != nil
}

// find is [index.get] by the parts of a name. The core group, and a cluster-scoped object's namespace, are "".
func (x *index) find(group, kind, namespace, name string) *objects.Object {
	return x.get(providedID(group, kind, namespace, name))
}

// ofKind returns the cluster's objects of a kind, and then the rendered ones.
func (x *index) ofKind(group, kind string) []*objects.Object {
	return x.byKind[objects.GroupKind{Group: group, Kind: kind}]
}

func (x *index) report(found ...findings.Finding) { x.findings = append(x.findings, found...) }

// reportAbout lowers an error about a custom workload, whose pods are not sure to be as its template says.
func (x *index) reportAbout(w *workload, finding findings.Finding) {
	x.report(finding.AsWarningIf(w.custom))
}
