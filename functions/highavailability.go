package functions

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/transform"
)

var highAvailabilityFunction = transform.Descriptor{Kind: "HighAvailability", Decode: transform.Decode[highAvailability]}

// highAvailability turns CSI sidecar workloads into one replicated, leader-elected Deployment.
type highAvailability struct {
	Name         string            `json:"name" doc:"required"`
	Targets      []*doc.Node       `json:"targets" doc:"required"`
	Replicas     *int              `json:"replicas"`
	NodeSelector map[string]string `json:"nodeSelector"`
	Pos          doc.Pos

	targets  []target
	replicas int64
}

func (h *highAvailability) Validate() error {
	if len(validation.IsDNS1123Label(h.Name)) > 0 {
		return transform.Invalid("name", "spec.name cannot name a Deployment and label its pods.", "use at most 63 lower-case letters, digits and hyphens")
	}
	h.replicas = 2
	if h.Replicas != nil {
		h.replicas = int64(*h.Replicas)
	}
	if h.replicas < 1 || h.replicas > math.MaxInt32 {
		return transform.Invalid("replicas", "spec.replicas must be a number of pods, from 1 up.", "leave it out to run two")
	}
	if len(h.Targets) == 0 {
		return transform.Invalid("targets", "spec.targets is empty.", "list the workloads that run the sidecars")
	}
	for i, written := range h.Targets {
		parsed, err := parseTarget(written)
		if found, ok := findings.From(err); ok {
			field := fmt.Sprintf("targets[%d]", i)
			return transform.Invalid(field, strings.Replace(found[0].Message, "spec.target", "spec."+field, 1), found[0].Fix)
		}
		h.targets = append(h.targets, parsed)
	}
	return nil
}

func (h *highAvailability) Apply(set *transform.Set) error {
	// Working on copies lets a conflict, found however late, change nothing.
	draft := &transform.Set{}
	originals := map[*objects.Object]*objects.Object{}
	for _, o := range set.Objects {
		clone := o.Clone()
		draft.Objects = append(draft.Objects, clone)
		originals[clone] = o
	}
	sources, err := h.sources(draft.Objects)
	if err != nil && h.alreadyRan(draft.Objects) {
		return nil
	} else if err != nil {
		return err
	}
	if err := h.replace(draft, sources); err != nil {
		return err
	}
	for i, o := range draft.Objects {
		if original := originals[o]; original != nil {
			original.Root = o.Root
			draft.Objects[i] = original
		}
	}
	set.Objects = draft.Objects
	set.Findings = append(set.Findings, draft.Findings...)
	return nil
}

func canHoldSidecars(o *objects.Object) bool {
	return o.Is("apps", "Deployment") || o.Is("apps", "StatefulSet")
}

// sources returns the workloads that the targets pick, in the targets' order.
func (h *highAvailability) sources(all []*objects.Object) ([]*objects.Object, error) {
	var sources []*objects.Object
	for _, t := range h.targets {
		picked, err := t.find(all)
		if err != nil {
			return nil, err
		}
		// A selector on labels also picks the workloads' accounts and Services.
		picked = slices.DeleteFunc(picked, func(o *objects.Object) bool { return !canHoldSidecars(o) })
		if len(picked) == 0 {
			return nil, findings.Configf(t.written.Pos(), "The target %s matches no StatefulSet or Deployment.", t.written).
				WithFix("name a workload that runs a CSI sidecar")
		}
		slices.SortStableFunc(picked, func(a, b *objects.Object) int { return a.ID().Compare(b.ID()) })
		for _, o := range picked {
			if !slices.Contains(sources, o) {
				sources = append(sources, o)
			}
		}
	}
	return sources, nil
}

func (h *highAvailability) isResult(o *objects.Object) bool {
	return o.Is("apps", "Deployment") && o.Name() == h.Name
}

// alreadyRan tells a second run from a mistyped target: the old workloads are all gone, and the Deployment is as this would make it.
func (h *highAvailability) alreadyRan(all []*objects.Object) bool {
	done := false
	for _, o := range all {
		if h.isResult(o) {
			root, err := h.deployment([]*objects.Object{o})
			done = done || err == nil && root.Equal(o.Root)
		} else if canHoldSidecars(o) && slices.ContainsFunc(h.targets, func(t target) bool { return t.selector.matches(o) }) {
			return false
		}
	}
	return done
}

func (h *highAvailability) replace(set *transform.Set, sources []*objects.Object) error {
	first := sources[0]
	for _, o := range sources {
		if o.Namespace() != first.Namespace() {
			return h.refuse("list the function once for each namespace", "%s and %s are in different namespaces.", first.ID(), o.ID())
		}
	}
	for _, o := range set.Objects {
		if h.isResult(o) && o.Namespace() == first.Namespace() && !slices.Contains(sources, o) {
			return h.refuse("add it to spec.targets, or choose another spec.name", "%s exists already, and is not a target.", o.ID())
		}
	}
	root, err := h.deployment(sources)
	if err != nil {
		return err
	}
	result := &objects.Object{Root: root, Bundle: first.Bundle}
	if err := h.moveAccounts(set, sources, result); err != nil {
		return err
	}
	set.Drop(func(o *objects.Object) bool { return slices.Contains(sources, o) && !h.isResult(o) })
	dropPlaceholderServices(set, sources)
	warnOfLostPods(set, sources, result)
	set.Put(result)
	return h.grantLeases(set, result)
}

func (h *highAvailability) deployment(sources []*objects.Object) (*doc.Node, error) {
	root := h.object("apps/v1", "Deployment", h.Name, sources[0].Namespace()).
		Set(sharedMetadata(sources, "metadata", "labels"), "metadata", "labels").
		Set(sharedMetadata(sources, "metadata", "annotations"), "metadata", "annotations")
	labels := sharedMetadata(sources, "spec", "template", "metadata", "labels")
	if i := slices.IndexFunc(sources, h.isResult); i >= 0 {
		// The selector of a Deployment that exists cannot change.
		root = sources[i].Root
		labels = sources[i].Template().Get("metadata", "labels")
	}
	if !root.Get("spec", "selector").IsSet() {
		const key = "app.kubernetes.io/name"
		labels = labels.SetString(h.Name, key)
		root = root.SetString(h.Name, "spec", "selector", "matchLabels", key).SetString(h.Name, "metadata", "labels", key)
	}
	template, err := h.template(sources, root.Get("spec", "selector"))
	if err != nil {
		return nil, err
	}
	// Anti-affinity may leave no node for an extra pod, so an old one goes first.
	strategy := doc.Map(
		doc.F("type", doc.String("RollingUpdate")),
		doc.F("rollingUpdate", doc.Map(doc.F("maxSurge", doc.Int(0)), doc.F("maxUnavailable", doc.Int(1)))),
	)
	return root.Set(doc.Int(h.replicas).At(h.Pos), "spec", "replicas").
		Set(strategy.AllAt(h.Pos), "spec", "strategy").
		Set(template.Set(labels, "metadata", "labels"), "spec", "template"), nil
}

// sharedMetadata returns the labels or annotations at keys on which all sources agree, or nil.
func sharedMetadata(sources []*objects.Object, keys ...string) *doc.Node {
	var shared *doc.Node
	for _, field := range sources[0].Get(keys...).Fields() {
		differs := func(o *objects.Object) bool { return !o.Get(keys...).Get(field.Key).Equal(field.Value) }
		if !slices.ContainsFunc(sources, differs) {
			shared = shared.Set(field.Value, field.Key)
		}
	}
	return shared
}

// dropPlaceholderServices removes the Services that were there only because a StatefulSet must name one.
func dropPlaceholderServices(set *transform.Set, sources []*objects.Object) {
	remaining := set.Objects
	set.Drop(func(service *objects.Object) bool {
		if !service.Is("", "Service") || service.Namespace() != sources[0].Namespace() {
			return false
		}
		governs := func(o *objects.Object) bool {
			return o.Is("apps", "StatefulSet") && answersTo(service, o.Get("spec", "serviceName").Str())
		}
		return slices.ContainsFunc(sources, governs) && !slices.ContainsFunc(remaining, func(o *objects.Object) bool {
			return o.Namespace() == service.Namespace() && (governs(o) || selectsPodsOf(podSelectorOf(service), o))
		})
	})
}

func warnOfLostPods(set *transform.Set, sources []*objects.Object, result *objects.Object) {
	for _, o := range set.Objects {
		selector := podSelectorOf(o)
		if selector == nil || o.Namespace() != result.Namespace() || selectsPodsOf(selector, result) {
			continue
		}
		if i := slices.IndexFunc(sources, func(source *objects.Object) bool { return selectsPodsOf(selector, source) }); i >= 0 {
			set.Findings = append(set.Findings, o.Errorf(findings.SelectorMismatch, o.Get("spec"),
				"This selects the pods of %s, but not those of %s, which replace them.", sources[i].ID(), result.ID()).
				WithFixf("select %s in a Patch before HighAvailability, or remove it", result.Get("spec", "selector")).AsWarning())
		}
	}
}

// object starts a new object, placed where the function was listed.
func (h *highAvailability) object(apiVersion, kind, name, namespace string) *doc.Node {
	metadata := map[string]string{"name": name, "namespace": namespace}
	maps.DeleteFunc(metadata, func(_, value string) bool { return value == "" })
	return doc.Map(doc.F("apiVersion", doc.String(apiVersion)), doc.F("kind", doc.String(kind)), doc.F("metadata", doc.StringMap(metadata))).AllAt(h.Pos)
}

func (h *highAvailability) refuse(fix, format string, args ...any) error {
	return findings.Configf(h.Pos, format, args...).WithFix(fix)
}
