package preflight

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/live"
)

// compareFacts passes over what could not be learnt.
func (r *run) compareFacts(ctx context.Context, captured *live.Capture) {
	stated := r.Environment.Cluster
	actual := captured.Facts
	differs := func(fact, believed, seen string, correct func(*cluster.Facts)) {
		if believed != "" && seen != "" && believed != seen {
			r.mismatch([]string{fact}, fmt.Sprintf("state `%s: %q`", fact, seen), correct,
				"The environment has %s %q, but the cluster's is %q (%s).", fact, believed, seen, captured.Evidence[fact])
		}
	}
	differs("kubernetes", stated.Kubernetes, actual.Kubernetes, func(f *cluster.Facts) { f.Kubernetes = actual.Kubernetes })
	differs("kubeletDir", stated.KubeletDir, actual.KubeletDir, func(f *cluster.Facts) { f.KubeletDir = actual.KubeletDir })
	if !strings.HasSuffix(stated.Domain, "."+actual.Domain) {
		differs("domain", stated.Domain, actual.Domain, nil)
	}
	if captured.Recognised() {
		differs("platform", stated.Platform, actual.Platform, nil)
	}
	r.compareSCCs()
	r.compareStorage(actual.StorageClasses)
	r.compareIngressClass(ctx)
	r.compareNodes(actual.Nodes)
}

// mismatch reports a wrong fact. It is an error if the rules refuse the render once correct has put the fact right.
func (r *run) mismatch(keys []string, fix string, correct func(*cluster.Facts), format string, args ...any) {
	finding := r.factError(FactMismatch, keys, format, args...).WithFix(fix)
	if harm := r.harm(correct); harm != "" {
		finding.Message += " " + harm
	} else {
		finding = finding.AsWarning()
	}
	r.add(finding)
}

// harm words the first error that the rules find under corrected facts, or returns "".
func (r *run) harm(correct func(*cluster.Facts)) string {
	if correct == nil {
		return ""
	}
	input := r.Input
	facts := *r.Input.Cluster
	input.Cluster = &facts
	correct(&facts)
	return r.firstError(input)
}

// firstError words the first error that the rules find, or returns "".
func (r *run) firstError(input check.Input) string {
	for _, finding := range r.Policy.Apply(input, r.checker.Check(input).Findings).Sorted() {
		if finding.Severity == findings.Error {
			if finding.Object.Name == "" {
				return finding.Message
			}
			return fmt.Sprintf("That breaks the %s: %s", finding.Object, finding.Message)
		}
	}
	return ""
}

// compareSCCs looks at the one API that changes a render by being there.
func (r *run) compareSCCs() {
	const api = "security.openshift.io/v1"
	if r.cluster.Serves(api) && !r.Environment.Cluster.HasSCCs() && !r.rendered.Serves(api) {
		r.mismatch([]string{"apis"}, "state the platform that `sluice facts capture` prints", func(f *cluster.Facts) {
			apis := map[string]bool{api: true}
			maps.Copy(apis, f.APIs)
			f.APIs = apis
		}, "The cluster admits pods by SecurityContextConstraints, and the environment does not know it.")
	}
}

func (r *run) compareStorage(actual map[string]cluster.StorageClass) {
	if actual == nil {
		return
	}
	const fix = "state the storageClasses that `sluice facts capture` prints"
	stated := r.Environment.Cluster
	believed := stated.DefaultStorageClass()
	seen := (&cluster.Facts{StorageClasses: actual}).DefaultStorageClass()
	for _, name := range slices.Sorted(maps.Keys(stated.StorageClasses)) {
		if _, found := actual[name]; found || r.rendered.Find(refs.DeclaredID("StorageClass", name)) != nil {
			continue
		}
		r.missing[refs.DeclaredID("StorageClass", name)] = true
		r.mismatch([]string{"storageClasses", name}, "create it, or "+fix, func(f *cluster.Facts) {
			f.StorageClasses = maps.Clone(f.StorageClasses)
			delete(f.StorageClasses, name)
			if name == believed && seen != "" {
				f.StorageClasses[seen] = actual[seen]
			}
		}, "The cluster has no StorageClass %q.", name)
	}
	if _, found := actual[believed]; believed != seen && (found || believed == "") {
		r.mismatch([]string{"storageClasses"}, fix, func(f *cluster.Facts) {
			classes := map[string]cluster.StorageClass{}
			for name := range f.StorageClasses {
				classes[name] = cluster.StorageClass{}
			}
			maps.Copy(classes, actual)
			f.StorageClasses = classes
		}, "The cluster's default StorageClass is %s, but the environment's is %s.", cmp.Or(seen, "not set"), cmp.Or(believed, "not set"))
	}
}

func (r *run) compareIngressClass(ctx context.Context) {
	class := r.Environment.Cluster.Ingress.Class
	id := refs.DeclaredID("IngressClass", class)
	if class == "" || r.rendered.Find(id) != nil || r.cluster.Exists(ctx, id) != live.Missing {
		return
	}
	r.missing[id] = true
	finding := r.factError(FactMismatch, []string{"ingress", "class"}, "The cluster has no IngressClass %q.", class).
		WithFix("install its controller, or state a class that the cluster has")
	if i := slices.IndexFunc(r.Objects, func(o *objects.Object) bool { return o.Get("spec", "ingressClassName").Str() == class }); i >= 0 {
		finding.Message += fmt.Sprintf(" Nothing would serve the %s.", r.Objects[i].Blame())
	} else {
		finding = finding.AsWarning()
	}
	r.add(finding)
}
