package preflight

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/live"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/text"
)

// fixedField matches the server's ways to say that a field cannot be changed in place.
var fixedField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`immutable|may not change|cannot change|updates to .* are forbidden`)
})

// Changes returns what applying result would change on the cluster, and what the server would refuse. It changes nothing there.
//
// It compares each stored object with the result of a dry run, so defaults and other managers' fields are on both sides.
func Changes(ctx context.Context, cluster *live.Cluster, result *render.Result) (diff.Environment, findings.List, error) {
	r := newRun(cluster, result)
	all := r.Ordered()
	answers := make([]live.Update, len(all))
	var group errgroup.Group
	group.SetLimit(overlappingTrials)
	for i, o := range all {
		group.Go(func() error {
			answers[i] = cluster.TryUpdate(ctx, o)
			return nil
		})
	}
	_ = group.Wait() // The cluster keeps the errors.

	var updates []diff.Update
	var limits limits
	secrets := slices.Clone(result.Objects)
	for i, o := range all {
		switch answer := answers[i]; {
		case answer.Answer == live.Unknown:
			limits.unread = append(limits.unread, o.Blame().String())
		case answer.Answer == live.Found && o.IsEncrypted():
			limits.encrypted = append(limits.encrypted, o.Blame().String())
		case answer.Answer == live.Found && r.isNeverUpdated(o):
		default:
			update := r.update(ctx, o, answer)
			updates = append(updates, update)
			limits.note(update, answer, r.Input.Agent)
			if answer.Stored != nil {
				secrets = append(secrets, &objects.Object{Root: answer.Stored})
			}
		}
	}
	if err := cluster.Err(); err != nil {
		return diff.Environment{}, nil, err
	}
	if len(limits.unread) == len(all) {
		return diff.Environment{}, nil, errors.New("the cluster shows none of the objects to this user, so nothing was compared")
	}
	found := redact.Findings(append(r.report.Findings, cluster.Gaps()...), secrets).In(result.Environment.Name, "")
	env := new(diff.Comparer).CompareLive(result.Environment.Name, updates, result.Input)
	env.Bundles = result.Bundles
	env.Edges = result.Edges
	env.Notes = limits.sentences()
	return env, found.Sorted(), nil
}

func (r *run) isNeverUpdated(o *objects.Object) bool {
	return hooks.IsNeverUpdated(o, r.Input.Agent != "") || r.Input.Agent == agent.Flux && agent.FluxNeverUpdate().IsOn(o)
}

// update reads the server's answer about o, and adds the findings in it.
func (r *run) update(ctx context.Context, o *objects.Object, answer live.Update) diff.Update {
	update := diff.Update{After: o}
	refused := r.report.Tally.Refused
	r.judge(ctx, o, answer.Served, answer.Trial)
	switch {
	case answer.Served == live.Missing && !r.bringsKind(o):
		update.Refusal = fmt.Sprintf("The API server refuses it: the cluster does not serve %s of %s.", o.Kind(), o.APIVersion())
		r.add(o.Errorf(MissingAPI, o.Get("apiVersion"), "The cluster does not serve %s of %s.", o.Kind(), o.APIVersion()).WithFix(installFix(o.APIVersion())))
	case r.report.Tally.Refused > refused:
		update.Refusal = "The API server refuses it; the dry-run finding says why."
		update.Immutable = slices.ContainsFunc(answer.Refusals, func(r live.Refusal) bool { return fixedField().MatchString(r.Reason) })
	}
	if answer.Stored == nil {
		return update
	}
	before := answer.Stored
	after := answer.Result
	update.Accepted = after != nil
	if !update.Accepted {
		after = withData(o.Root)
		before = statedIn(after, before)
	}
	update.Before = &objects.Object{Root: withoutBookkeeping(before), Bundle: o.Bundle, Kinds: o.Kinds}
	update.After = &objects.Object{Root: withoutBookkeeping(after), Bundle: o.Bundle, Kinds: o.Kinds}
	return update
}

// limits names the objects of which a comparison cannot tell everything.
type limits struct{ unread, encrypted, untried, byKubectl []string }

func (l *limits) note(update diff.Update, answer live.Update, by agent.Agent) {
	if update.Before == nil {
		return
	}
	name := update.After.Blame().String()
	if !update.Accepted && update.Refusal == "" {
		l.untried = append(l.untried, name)
	}
	for manager := range answer.Stored.All("metadata", "managedFields", doc.Each, "manager") {
		if by == agent.Flux && strings.HasPrefix(manager.Str(), "kubectl") {
			l.byKubectl = append(l.byKubectl, name)
			break
		}
	}
}

func (l *limits) sentences() []string {
	var notes []string
	add := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, text.Names(names)))
		}
	}
	add("Not compared, as the cluster would not show them: %s.", l.unread)
	add("Not compared, as they are encrypted: %s.", l.encrypted)
	add("Compared only in the fields that the render states, as there was no dry run: %s.", l.untried)
	add("Flux would also remove any field that kubectl set and the render lacks, which is not shown: %s.", l.byKubectl)
	return notes
}
