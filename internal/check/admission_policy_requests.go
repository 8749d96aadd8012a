package check

import (
	"cmp"
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"sluice.dev/sluice/internal/check/vap"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// A policyRequest is a request that applying an environment leads to.
type policyRequest struct {
	vap.Target
	// about is the object to blame, and source the part of it that the request's object comes from.
	about  *objects.Object
	source *doc.Node
	// before is the object in the baseline, for an update.
	before *objects.Object
	// made is "pods" or "claims" if a controller makes the object from a template in about.
	made string
	// built holds the whole request, by whether it is for a team's policy.
	built map[bool]*vap.Request
}

func (r *policyRequest) subject() string {
	switch {
	case r.made != "":
		return "the " + r.made + " of this " + r.about.Kind()
	case r.Operation == vap.Delete:
		return "the deletion of this " + r.about.Kind()
	case r.Operation == vap.Update:
		return "the update of this " + r.about.Kind()
	}
	return "this " + r.about.Kind()
}

func (r *policyRequest) asCreation() *policyRequest {
	creation := &policyRequest{Target: r.Target, about: r.about, source: r.source}
	creation.Operation = vap.Create
	return creation
}

// A serverView shows an environment's objects as the API server would show them to a policy.
type serverView struct {
	*index
	params   map[*objects.Object]*vap.Object
	mutators []mutator
}

// A mutator is a webhook or a policy that may change objects before they are validated.
type mutator struct {
	*objects.Object
	match vap.Match
}

func newServerView(x *index) *serverView {
	s := &serverView{index: x, params: map[*objects.Object]*vap.Object{}}
	for _, o := range x.ofKind(admissionGroup, "MutatingWebhookConfiguration") {
		for _, webhook := range o.Get("webhooks").Items() {
			if rules := webhook.Get("rules"); rules.Len() > 0 {
				s.mutators = append(s.mutators, mutator{o, vap.NewMatch(webhook, rules)})
			}
		}
	}
	for _, o := range x.ofKind(admissionGroup, "MutatingAdmissionPolicy") {
		constraints := o.Get("spec", "matchConstraints")
		s.mutators = append(s.mutators, mutator{o, vap.NewMatch(constraints, constraints.Get("resourceRules"))})
	}
	return s
}

// mutatorOf returns what may change r's object, or nil.
func (s *serverView) mutatorOf(r *policyRequest) *objects.Object {
	for _, m := range s.mutators {
		if selected, sure := m.match.Selects(s.request(r, false)); m.match.Covers(r.Target) && (selected || !sure) {
			return m.Object
		}
	}
	return nil
}

// requests returns those for the objects, then those that controllers make, and then the deletions.
func (s *serverView) requests() (all []*policyRequest) {
	earlier := s.baselineByID()
	for _, o := range s.objects {
		r := &policyRequest{Target: s.targetOf(o, vap.Create), about: o, source: o.Root, before: earlier[s.identity(o)]}
		if r.before != nil {
			r.Operation = vap.Update
		}
		all = append(all, r)
	}
	for _, w := range s.workloads {
		if w.Is("", "Pod") {
			continue
		}
		all = append(all, s.madeFrom(w.Object, w.Template(), "Pod", "pods"))
		for _, path := range w.Meaning().Claims {
			for claim := range path.All(w.Root) {
				all = append(all, s.madeFrom(w.Object, claim, "PersistentVolumeClaim", "claims"))
			}
		}
	}
	for _, o := range s.baseline {
		if s.byID[s.identity(o)] == nil {
			all = append(all, &policyRequest{Target: s.targetOf(o, vap.Delete), about: o, source: o.Root, before: o})
		}
	}
	return slices.DeleteFunc(all, func(r *policyRequest) bool { return s.unreadable[r.about.Resource()] })
}

func (s *serverView) madeFrom(o *objects.Object, template *doc.Node, kind, made string) *policyRequest {
	return &policyRequest{about: o, source: template, made: made, Target: vap.Target{
		Operation: vap.Create, Kind: kubeschema.GroupVersionKind{Version: "v1", Kind: kind}, Resource: kinds.Plural(kind), Namespace: cmp.Or(o.Namespace(), "default"),
	}}
}

func (s *serverView) targetOf(o *objects.Object, operation vap.Operation) vap.Target {
	t := vap.Target{
		Operation: operation, Kind: kubeschema.FromAPIVersionAndKind(o.APIVersion(), o.Kind()),
		Resource: s.pluralOf(o.GroupKind()), Namespace: s.identity(o).Namespace, Name: o.Name(),
	}
	if s.kinds.Of(o.GroupKind()).Scope == kinds.Namespaced {
		t.Namespace = cmp.Or(t.Namespace, "default")
	} else if o.Is("", "Namespace") {
		t.Namespace = o.Name()
	}
	return t
}

// request builds the whole of r. No server has the last word on a team's policy, so for one the manifests are taken as they stand.
func (s *serverView) request(r *policyRequest, forTeam bool) *vap.Request {
	if built := r.built[forTeam]; built != nil {
		return built
	}
	request := &vap.Request{Target: r.Target, ByController: r.made != ""}
	switch {
	case r.made == "pods":
		request.Object = s.podOf(r.about, r.Namespace)
	case r.made == "claims":
		request.Object = s.claimOf(r)
	case r.Operation != vap.Delete:
		request.Object = s.stored(r.about, r.Namespace)
	}
	if r.before != nil {
		request.OldObject = s.stored(r.before, r.Namespace)
	}
	if r.Namespace != "" && !r.about.Is("", "Namespace") {
		request.GuessedNamespace = !forTeam && (r.about.Namespace() == "" || s.guessed[r.about.ID()])
		request.NamespaceObject = s.namespace(r.Namespace, request.GuessedNamespace)
	}
	for _, o := range []*vap.Object{request.Object, request.OldObject} {
		if o != nil && forTeam {
			o.Guessed = nil
		} else if o != nil && request.GuessedNamespace {
			o.Guessed = append(o.Guessed, kinds.Path{"metadata", "namespace"})
		}
	}
	if r.built == nil {
		r.built = map[bool]*vap.Request{}
	}
	r.built[forTeam] = request
	return request
}
