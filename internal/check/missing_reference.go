package check

import (
	"cmp"
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/kube/refs"
)

// MissingReference names this rule.
const MissingReference findings.Rule = "missing-reference"

var missingReferenceRule = Rule{
	ID: MissingReference, run: missingReference,
	Summary: "A reference by name leads nowhere.",
}

// missingReference finds references by name that lead nowhere.
func missingReference(x *index) {
	r := &referenceCheck{providers: x.provided(), said: map[referenceSaid]bool{}}
	r.namespaces()
	r.accounts = r.findAccounts()
	for _, o := range x.objects {
		for _, found := range append(x.referencesOf(o), refs.OfOperatorPods(o)...) {
			if !found.Optional && !found.Unused && found.Entry.IfMissing != kinds.Ignore {
				r.judge(found)
			}
		}
	}
	r.namesWithinPods()
	r.selectedPorts()
}

// judge follows one reference of the table of kinds. The cases are those that depend on more than the table can say.
func (r *referenceCheck) judge(found refs.Reference) {
	from := found.From
	ref := reference{from: from, at: found.At, to: found.To, outcome: found.Entry.Outcome}
	if ref.outcome == "" {
		ref.outcome = "the " + from.Kind() + " would not work"
	}
	// An operator may change the pods of its resource, or make what they need.
	ref.doubtful = found.Entry.IfMissing != kinds.Error || found.Part != refs.Own && !from.GroupKind().IsBuiltin()
	if from.Is(certManagerGroup, "ClusterIssuer") && ref.to.Kind == "Secret" {
		ref.to.Namespace = cmp.Or(r.clusterResourceNamespace(), ref.to.Namespace)
	}
	switch {
	case found.Part == refs.Claim && ref.to.Kind == "StorageClass":
		r.storageClass(ref, found.Holder)
	case from.GroupKind().Group == rbac.Group && ref.to.Kind == "ServiceAccount":
		r.subject(ref)
	case from.GroupKind().Group == rbac.Group && ref.to.Group == rbac.Group:
		r.role(ref)
	case from.GroupKind().Group == admissionGroup && ref.to.Kind == "Service":
		r.webhookBackend(ref, found)
	case from.Is("apps", "StatefulSet") && ref.to.Kind == "Service":
		r.governingService(ref)
	case from.Is(routeGroup, "Route") && ref.to.Kind == "Service":
		r.routeBackend(ref)
	case from.Is("autoscaling", "HorizontalPodAutoscaler"):
		r.scaleTarget(ref, found.Holder)
	case from.Is(crdGroup, "CustomResourceDefinition") && from.Get("spec", "versions").Len() < 2:
		// With one version there is nothing to convert, and the webhook is never called.
	case strings.Contains(ref.to.Namespace+ref.to.Name, "${") && (from.Is("", "PersistentVolume") || from.Is(storageGroup, "StorageClass")):
		// A CSI driver fills in a template such as ${pvc.name}.
	case r.units != nil && ref.to.GroupKind == from.GroupKind() && r.units.Unit(from.ID()) != nil:
		// The rule depends-on knows more.
	case r.isSharedAndUnlisted(ref):
		// Nothing is known of such objects, and unknown is not absent.
	case ref.to.Kind == "StorageClass" && r.hasVolumeOfClass(ref.to.Name):
		// A class that only pairs claims with volumes made by hand needs no object.
	case from.Is(istioGroup, "VirtualService") && strings.Contains(ref.to.Name, "."):
		// Istio still reads the old form NAME.NAMESPACE of a gateway's name.
	case from.Is(argoGroup, "Application") && ref.to.Kind == "AppProject" && projectForOtherNamespaces(r.index, ref.to.Name) != nil:
		// The project is in Argo CD's own namespace, wherever its Applications are.
	case ref.to.Kind == "Service":
		r.backend(ref, found)
	default:
		ref.doubtful = ref.doubtful || r.mayBeUnlisted(ref.to)
		if held, provided := r.follow(ref); provided {
			for _, key := range found.Keys() {
				r.followKey(ref, held, key)
			}
		}
	}
}

// mayBeUnlisted reports whether the cluster may well have an object that its facts leave out.
func (r *referenceCheck) mayBeUnlisted(id objects.ID) bool {
	// Facts that list no class at all say nothing of the ingress controller.
	return r.facts.Incomplete[id.Kind] && !r.hasNearMiss(id) || id.Kind == "IngressClass" && len(r.all(id.GroupKind)) == 0
}

// isSharedAndUnlisted reports whether a reference leaves its namespace for a kind that comes with the cluster, and of which the facts say nothing.
func (r *referenceCheck) isSharedAndUnlisted(ref reference) bool {
	shared := r.kinds.Of(ref.to.GroupKind).Shared
	if shared == nil || !*shared || ref.to.Namespace != "" && ref.to.Namespace == ref.from.Namespace() {
		return false
	}
	return len(r.all(ref.to.GroupKind)) == 0 && !r.namesTwin(ref)
}

type referenceCheck struct {
	*providers
	accounts referenceAccounts
	said     map[referenceSaid]bool
	// boundRoles holds what bindings name, and calledPorts the ports that are named of each Service. Both are filled on demand.
	boundRoles  map[objects.ID]bool
	calledPorts map[objects.ID][]string
	// headless and dottedTexts are filled once a StatefulSet lacks its Service.
	headless    map[*objects.Object]*objects.Object
	dottedTexts map[string][]byte
}

// referenceSaid keeps an object that repeats one mistake to one finding.
type referenceSaid struct {
	from *objects.Object
	to   objects.ID
	part string
}

// A reference is one object's mention of another.
type reference struct {
	from *objects.Object
	// at holds the name.
	at *doc.Node
	to objects.ID
	// outcome says what would happen without the object, as a clause.
	outcome string
	// doubtful makes a finding a warning.
	doubtful bool
}

// follow returns what a reference leads to, and reports one that leads nowhere.
func (r *referenceCheck) follow(ref reference) (provision, bool) {
	if ref.to.Name == "" {
		return provision{}, false
	}
	held, found := r.provide(ref.to)
	if found || r.unfollowedIn(ref.to.Namespace) != nil || r.required(ref.to, "") || !r.isFirst(ref, "") {
		return held, found
	}
	maker, sure := r.runtimeMaker(ref)
	if sure {
		return held, false
	}
	message := fmt.Sprintf("Nothing provides the %s %s, so %s.", ref.to.Kind, refs.DeclaredName(ref.to), ref.outcome)
	if hook := droppedMaker(ref); hook != nil {
		ref.doubtful = ref.doubtful || maker != nil
		r.fail(ref, fmt.Sprintf("%s The dropped hook %s would have made it.", message, hook.Blame()), "remove `hooks: \"drop\"`, or declare "+declaration(ref.to))
		return held, false
	}
	if maker != nil {
		// Whether it is made is one question, however many objects need it.
		if !r.isFirst(reference{from: maker, to: ref.to}, "made") {
			return held, false
		}
		ref.doubtful = true
		message = fmt.Sprintf("The %s %s is not rendered. Unless it is made at run time for or by the %s, %s.", ref.to.Kind, refs.DeclaredName(ref.to), maker.Blame(), ref.outcome)
	}
	if maker == nil && !ref.to.IsBuiltin() && r.namesTwin(ref) {
		ref.doubtful = false // The near miss shows what was meant.
	}
	if why := r.mayBeOutsideRepository(ref.to); why != "" && !ref.doubtful {
		ref.doubtful = true
		message += " " + why
	}
	r.fail(ref, message, r.fixMissing(ref.to))
	return held, false
}

// droppedMaker returns the hook, left out of the referring object's chart, that is what it names or is told to make that.
func droppedMaker(ref reference) *objects.Object {
	for _, hook := range ref.from.DroppedHooks {
		told := (ref.to.Kind == "Secret" || ref.to.Kind == "ConfigMap") && (&workload{Object: hook, pod: hook.PodSpec()}).isTold(ref.to.Name)
		if told || hook.GroupKind() == ref.to.GroupKind && hook.Name() == ref.to.Name {
			return hook
		}
	}
	return nil
}

// followKey reports a key that a Secret or ConfigMap lacks.
func (r *referenceCheck) followKey(ref reference, held provision, key *doc.Node) {
	name := key.Str()
	if name == "" || held.mayHold(name) || r.required(ref.to, name) || !r.isFirst(ref, name) {
		return
	}
	ref.at = key
	message := fmt.Sprintf("The %s %s has no key %q, so %s.", ref.to.Kind, refs.DeclaredName(ref.to), name, ref.outcome)
	if writer := r.runtimeWriter(ref.to, held); writer != nil {
		ref.doubtful = true
		message += fmt.Sprintf(" The %s may add it at run time.", writer.Blame())
	}
	fix := "add the key to the " + ref.to.Kind
	switch {
	case held.rendered == nil && held.maker != nil:
		fix = "add the key to the " + held.maker.Blame().String()
	case held.rendered == nil:
		fix = "if it has that key, declare " + declaration(ref.to, append(held.keys(), name)...)
	}
	r.fail(ref, message, offerNames(name, held.keys(), fix))
}

// isFirst reports whether a mistake is yet to be reported, and notes that it now is.
func (r *referenceCheck) isFirst(ref reference, part string) bool {
	said := referenceSaid{ref.from, ref.to, part}
	first := !r.said[said] && !r.unreadable[ref.from]
	r.said[said] = true
	return first
}

func (r *referenceCheck) fail(ref reference, message, fix string) {
	finding := ref.from.Errorf(MissingReference, ref.at, "%s", message).WithFix(fix)
	r.report(finding.AsWarningIf(ref.doubtful))
}

// fixMissing names the near miss, and the fact that would declare the object.
func (p *providers) fixMissing(id objects.ID) string {
	declare := "render it, or declare " + declaration(id)
	if id.Kind == "StorageClass" {
		declare = fmt.Sprintf("render it, or declare `cluster: storageClasses: %q: {}`", id.Name)
	}
	for _, namesake := range p.namesakes(id) {
		if elsewhere := namesake.Namespace; elsewhere != id.Namespace && elsewhere != "" {
			return fmt.Sprintf("it is in namespace %s: use one namespace for both, or declare %s", elsewhere, declaration(id))
		}
	}
	var neighbours []string
	beside := p.neighbours(id)
	for _, other := range beside[:min(len(beside), maxNearMissCandidates)] {
		neighbours = append(neighbours, other.Name)
	}
	if twin := p.twinOf(id); twin != "" {
		return fmt.Sprintf("%s is %s: refer to it as one, or declare %s", id.Name, withArticle(twin), declaration(id))
	}
	if near := nearName(id.Name, neighbours); near != "" {
		return fmt.Sprintf("did you mean %q? If not, %s", near, declare)
	}
	if len(neighbours) > 3 && id.Kind != "StorageClass" || id.Kind == "Namespace" {
		return declare
	}
	return offerNames(id.Name, neighbours, declare)
}

// twinOf returns the kind that gets mistaken for id's, if an object of that kind has id's name, or else "".
func (p *providers) twinOf(id objects.ID) string {
	twin := id
	twin.GroupKind = p.kinds.Of(id.GroupKind).ConfusedWith
	if _, found := p.provide(twin.Scoped(p.kinds)); !found {
		return ""
	}
	return twin.Kind
}

// namesTwin reports whether a reference would lead somewhere if only it stated the other kind.
func (r *referenceCheck) namesTwin(ref reference) bool {
	id := ref.to
	id.Namespace = cmp.Or(id.Namespace, ref.from.Namespace())
	return r.twinOf(id) != ""
}

func withArticle(kind string) string {
	if strings.IndexAny(kind, "AEIO") == 0 {
		return "an " + kind
	}
	return "a " + kind
}

// namespaces reports each missing namespace once. Loose manifests that define
// none are meant for one that is made elsewhere, as `helm --create-namespace` does.
func (r *referenceCheck) namespaces() {
	seen := map[string]bool{"": true, r.namespace: true}
	for _, o := range r.objects {
		if name := o.Namespace(); !seen[name] && r.identity(o).Namespace != "" && !r.unreadable[o] {
			seen[name] = true
			r.follow(reference{
				from: o, at: o.Get("metadata", "namespace"), to: providedID("", "Namespace", "", name),
				outcome:  "unless it is created first the API server would refuse every object in it as NotFound",
				doubtful: o.Bundle == "" && len(r.ofKind("", "Namespace")) == 0,
			})
		}
	}
}

// scaleTarget tells a wrong apiVersion from a missing workload.
func (r *referenceCheck) scaleTarget(ref reference, target *doc.Node) {
	// The controller also takes a kind in lower case.
	for _, kind := range []string{"Deployment", "StatefulSet", "ReplicaSet"} {
		if ref.to.Kind == strings.ToLower(kind) {
			ref.to.Kind = kind
		}
	}
	meant := r.find(kinds.Parse(ref.to.Kind).Group, ref.to.Kind, ref.to.Namespace, ref.to.Name)
	if meant == nil || r.byID[ref.to] != nil {
		r.follow(ref)
		return
	}
	ref.at = target.Get("apiVersion")
	r.fail(ref, fmt.Sprintf("No %s is served at %s, so %s.", ref.to.Kind, ref.at.Str(), ref.outcome), "use apiVersion "+meant.APIVersion())
}
