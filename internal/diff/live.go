package diff

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
)

// An Update is what applying one rendered object would do on a live cluster.
type Update struct {
	// Before is nil if the cluster lacks the object.
	Before, After *objects.Object
	// Accepted says that the API server took the update in a dry run, which settles that it is made in place.
	Accepted bool
	// Refusal is a sentence with the server's reasons, if it refused. Immutable says that a fixed field is among them.
	Refusal   string
	Immutable bool
}

// CompareLive returns what some updates change. The input is what they were rendered from.
func (c *Comparer) CompareLive(name string, updates []Update, input check.Input) Environment {
	input.Cluster = cmp.Or(input.Cluster, &cluster.Facts{})
	run := &comparison{Comparer: c, input: input, syncedBy: input.Agent, accepted: map[*objects.Object]bool{}}
	var before, after []*objects.Object
	for _, update := range updates {
		after = append(after, update.After)
		run.accepted[update.After] = update.Accepted
		if update.Before != nil {
			before = append(before, update.Before)
		}
	}
	run.redactor.AddSecrets(slices.Concat(input.Objects, before)...)
	run.upgrade = prune.NewUpgrade(before, after, input.Agent, input.Kinds)

	env := Environment{Name: name, Status: Unchanged}
	for _, update := range updates {
		change, differs := run.change(stored{Object: update.Before}, stored{Object: update.After})
		if update.Refusal != "" {
			change.refuse(update, run.redactor.Message(update.Refusal))
		}
		if differs || update.Refusal != "" {
			change.Environment = name
			env.Changes = append(env.Changes, change)
			env.Status = Changed
		}
	}
	run.warnOfStalePods(env.Changes)
	slices.SortStableFunc(env.Changes, func(a, b Change) int {
		return cmp.Or(b.Impact.Rank()-a.Impact.Rank(), strings.Compare(a.Bundle, b.Bundle), a.id().Compare(b.id()))
	})
	return env
}

// refuse gives c the server's verdict, unless it already says that the object cannot be changed in place.
func (c *Change) refuse(update Update, reason string) {
	if c.Impact.Rank() >= Recreate.Rank() {
		return
	}
	c.Reason = reason
	c.Impact = None
	if update.Immutable {
		c.Impact = Recreate
	}
	for i := range c.Fields {
		c.Fields[i].Impact = c.Impact
		c.Fields[i].reason = reason
	}
}
