package diff

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/check/immutable"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/tree"
)

// removal says what becomes of an object that leaves a tree.
func (c *comparison) removal(o *objects.Object) (Impact, string) {
	if o.Bundle == tree.SyncFolder {
		return None, ""
	}
	switch outcome := c.upgrade.Removal(o); {
	case outcome.DeletedWith != nil && outcome.Loss != "":
		return DataLoss, lossReason(outcome)
	case outcome.Successor != nil && outcome.Loss != "":
		return DataLoss, fmt.Sprintf("%s takes its place, so %s.", outcome.Successor.ID(), outcome.Loss)
	case outcome.Fate == prune.HandedOver && c.input.Units != nil: // A hook, or a CRD in crds/, stays with no annotation.
		return None, "It stays on the cluster, where nothing will manage it."
	case outcome.Fate == prune.HandedOver:
		return None, "It is annotated to stay on the cluster, where nothing will manage it."
	case outcome.Fate == prune.LeftBehind && outcome.Loss != "":
		return DataLoss, "The agent will leave it behind on the cluster, and whatever replaces it starts without its data."
	case outcome.Fate == prune.LeftBehind:
		return None, "The agent will leave it behind on the cluster."
	case outcome.Loss != "":
		return DataLoss, "If an agent pruned it, " + outcome.Loss + "."
	case len(prune.Claims(o)) > 0:
		return None, "Its pods are deleted with it, and its claims stay."
	case o.PodSpec() != nil:
		return None, "Its pods are deleted with it."
	}
	return None, ""
}

func lossReason(outcome prune.Outcome) string {
	if with := outcome.DeletedWith; with != nil {
		return fmt.Sprintf("If an agent pruned the %s %s, this would go with it, and %s.", with.Kind(), with.Name(), outcome.Loss)
	}
	return strings.ToUpper(outcome.Loss[:1]) + outcome.Loss[1:] + "."
}

// judge gives each field its impact.
func (c *comparison) judge(before, after *objects.Object, fields []Field) {
	for i, field := range fields {
		if keys := keysOf(field.path); inTemplate(after, keys) {
			fields[i].Impact, fields[i].reason = rollout(after, keys)
			if template, _ := after.TemplatePath(); len(template) > 0 && isRespelled(keys[len(template):], field) {
				fields[i].Impact = None
				fields[i].reason = "What is only spelled another way restarts no pod."
			}
		}
	}
	for _, fixed := range c.fixed(before, after) {
		// Where defaults are what differs, no field may be at the path.
		placed := slices.ContainsFunc(fields, func(f Field) bool { return overlap(f.path, fixed.Path) })
		for i, field := range fields {
			if !placed || overlap(field.path, fixed.Path) {
				fields[i].Impact = Recreate
				fields[i].reason = recreation(before, fixed)
			}
		}
	}
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Path == "spec.replicas" }); i >= 0 && after.PodSpec() != nil {
		fields[i].Impact = None
		fields[i].reason = scaling(before, after)
	}
	if outcome := c.upgrade.Change(before, after); outcome.Loss != "" && after.Bundle != tree.SyncFolder {
		cause := max(0, slices.IndexFunc(fields, func(f Field) bool { return hasPrefix(keysOf(f.path), outcome.Field) }))
		fields[cause].Impact = DataLoss
		fields[cause].reason = lossReason(outcome)
	}
}

func hasPrefix(keys, prefix []string) bool {
	return len(keys) >= len(prefix) && slices.Equal(keys[:len(prefix)], prefix)
}

// scaling says what a workload's new number of replicas does, if that is more than the number says.
func scaling(before, after *objects.Object) string {
	if after.Get("spec", "replicas").IntOr(1) == 0 && before.Get("spec", "replicas").IntOr(1) > 0 {
		return "All its pods stop."
	}
	return ""
}

// rollout says what a change at keys, in o's pod template, does to its pods.
func rollout(o *objects.Object, keys []string) (Impact, string) {
	switch keepsPods := o.Meaning().KeepsPods; {
	case o.Is("", "Pod") && keys[len(keys)-1] == "image":
		return Restart, "The container restarts."
	case keepsPods != nil:
		return None, *keepsPods
	case o.Get("spec", "updateStrategy", "type").Str() == "OnDelete":
		return None, "Its update strategy is OnDelete, so a pod has the change only once you delete it."
	case o.Get("spec", "paused").IsTrue():
		return None, "It is paused, so its pods are replaced only once it is resumed."
	case o.Get("spec", "updateStrategy", "rollingUpdate", "partition").IntOr(0) > 0:
		return Restart, "Only its pods at or above the partition are replaced."
	case o.Get("spec", "strategy", "type").Str() == "Recreate":
		return Restart, "All its pods stop before new ones start."
	}
	return Restart, "Its pods are replaced."
}

// fixed returns what the API server does not change in place.
func (c *comparison) fixed(before, after *objects.Object) []immutable.Change {
	if c.accepted[after] || hooks.IsNeverUpdated(after, c.syncedBy != "") {
		return nil
	}
	all := slices.DeleteFunc(immutable.Compare(before, after, c.input.Cluster), func(change immutable.Change) bool {
		return change.Outcome == immutable.RefusedServerSide && !c.input.ServerSide()
	})
	for _, broken := range c.custom.Transitions(before, after, c.crdOf(after.GroupKind())) {
		all = append(all, immutable.Forbidden(before, after, broken.Path, "its CRD forbids the change"))
	}
	return all
}

// crdOf returns the rendered definition of a kind, or else the cluster's, or nil.
func (c *comparison) crdOf(kind objects.GroupKind) *objects.Object {
	if c.crds == nil {
		c.crds = map[objects.GroupKind]*objects.Object{}
		for _, o := range slices.Concat(c.input.Objects, c.input.ClusterCRDs) {
			if defined, isCRD := o.DefinedKind(); isCRD && c.crds[defined] == nil {
				c.crds[defined] = o
			}
		}
	}
	return c.crds[kind]
}

func recreation(o *objects.Object, fixed immutable.Change) string {
	reason := map[immutable.Outcome]string{
		immutable.Refused:        "The API server refuses the update",
		immutable.PerhapsRefused: "The API server refuses the update unless the cluster chose this very value",
		immutable.Ignored:        "The API server ignores the update",

		immutable.RefusedServerSide: "The API server refuses the update",
	}[fixed.Outcome] + ": " + fixed.Reason + "."
	if loss := prune.Loss(o, nil); loss != "" {
		reason += " If it were deleted to be made again, " + loss + "."
	}
	return reason
}

// warnOfStalePods says, of each ConfigMap and Secret whose content changes, which of its users do not restart.
func (c *comparison) warnOfStalePods(changes []Change) {
	staleUsers := sync.OnceValue(func() map[objects.ID][]string { return c.staleUsers(changes) })
	for i, change := range changes {
		id := change.id()
		if id.Group != "" || id.Kind != "ConfigMap" && id.Kind != "Secret" || change.Action != Modify || change.Impact != None {
			continue
		}
		stale := staleUsers()[id]
		if len(stale) == 0 {
			continue
		}
		slices.Sort(stale)
		reason := fmt.Sprintf("The pods of %s use it and will not restart, so they may keep the old values.", strings.Join(stale, ", "))
		for j, field := range change.Fields {
			if slices.Contains([]string{"data", "stringData", "binaryData"}, field.path[0].Key) {
				changes[i].Reason = reason
				change.Fields[j].reason = reason
			}
		}
	}
}

// staleUsers names the workloads that the changes do not restart, by each object that their pods mount or take variables from.
func (c *comparison) staleUsers(changes []Change) map[objects.ID][]string {
	renewed := map[objects.ID]bool{}
	for _, change := range changes {
		renewed[change.id()] = change.Action == Add || change.Impact != None
	}
	users := map[objects.ID][]string{}
	for _, o := range c.input.Objects {
		if renewed[o.ID()] || o.GroupKind().Group == "batch" {
			continue
		}
		seen := map[objects.ID]bool{}
		for _, ref := range refs.Of(o) {
			if ref.IsReadByPods() && ref.To.Namespace == o.Namespace() && !seen[ref.To] {
				seen[ref.To] = true
				users[ref.To] = append(users[ref.To], o.Kind()+" "+o.Name())
			}
		}
	}
	return users
}

func (c Change) id() objects.ID {
	kind := objects.GroupKind{Group: objects.GroupOf(c.Object.APIVersion), Kind: c.Object.Kind}
	return objects.ID{GroupKind: kind, Namespace: c.Object.Namespace, Name: c.Object.Name}
}

// podDefaults holds what the API server fills in, by the keys that lead to it from a pod's spec.
var podDefaults = map[string]string{
	"dnsPolicy":                           "ClusterFirst",
	"restartPolicy":                       "Always",
	"schedulerName":                       "default-scheduler",
	"terminationGracePeriodSeconds":       "30",
	"hostNetwork":                         "false",
	"hostPID":                             "false",
	"hostIPC":                             "false",
	"containers.ports.protocol":           "TCP",
	"containers.terminationMessagePath":   "/dev/termination-log",
	"containers.terminationMessagePolicy": "File",
	"containers.volumeMounts.readOnly":    "false",
}

// isRespelled reports whether the API server stores a field of a pod template as it did before.
// The keys lead to the field from the template.
func isRespelled(keys []string, field Field) bool {
	if len(keys) < 2 {
		return false
	}
	last := keys[len(keys)-1]
	stated := field.Before
	switch {
	case field.Before.IsSet() && field.After.IsSet():
		before, errBefore := resource.ParseQuantity(field.Before.Text())
		after, errAfter := resource.ParseQuantity(field.After.Text())
		isQuantity := last == "sizeLimit" || slices.Contains([]string{"requests", "limits"}, keys[len(keys)-2])
		return isQuantity && errBefore == nil && errAfter == nil && before.String() == after.String()
	case field.After.IsSet():
		stated = field.After
	}
	switch stated.Kind() {
	case doc.ListKind:
		return stated.Len() == 0
	case doc.MapKind: // Other empty maps, such as emptyDir, mean something.
		return stated.Len() == 0 && slices.Contains([]string{"annotations", "nodeSelector", "resources", "requests", "limits"}, last)
	}
	value, hasDefault := podDefaults[strings.Join(keys[1:], ".")]
	return hasDefault && stated.Text() == value
}
