package hooks

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// Function is what an object's history calls the changes that this package makes.
const Function = "Hooks"

// PrepareRuns makes the Jobs among all run when their annotations say. None expires, or an agent would run it again. One that
// runs on each change is named after its bundle's content, so any agent replaces it just when that changes, and on a rollback.
func PrepareRuns(all []*objects.Object) (warnings findings.List) {
	byBundle := map[string][]*objects.Object{}
	for _, o := range all {
		if annotation(o, runKey) != nil && !o.IsEncrypted() {
			byBundle[o.Bundle] = append(byBundle[o.Bundle], o)
		}
	}
	membersOf := map[string][]*objects.Object{}
	for _, o := range all {
		if byBundle[o.Bundle] != nil {
			membersOf[o.Bundle] = append(membersOf[o.Bundle], o)
		}
	}
	for bundle, jobs := range byBundle {
		members := membersOf[bundle]
		slices.SortFunc(members, func(a, b *objects.Object) int { return a.ID().Compare(b.ID()) })
		digest := digestOf(members...)
		waiters := findWaiters(members)
		for _, job := range jobs {
			before := job.Root
			KeepFinished(job)
			if !RunsOnce(job) {
				warnings = append(warnings, waitersOn(job, waiters)...)
				rename(job, digest)
			}
			job.Record(objects.Change{Function: Function, Before: before})
		}
	}
	return warnings
}

// KeepFinished stops a Job from expiring.
func KeepFinished(job *objects.Object) {
	job.Root = job.Root.Without("spec", "ttlSecondsAfterFinished")
}

// NameAfterContent gives each Job a name that changes when it does, for an agent that cannot be told to recreate it only then.
// It warns of those among all that wait for an old name.
func NameAfterContent(jobs, all []*objects.Object) (warnings findings.List) {
	if len(jobs) == 0 {
		return nil
	}
	waiters := findWaiters(all)
	for _, job := range jobs {
		warnings = append(warnings, waitersOn(job, waiters)...)
		rename(job, digestOf(job))
	}
	return warnings
}

func rename(job *objects.Object, digest string) {
	job.Root = job.Root.SetString(suffixed(job.Name(), digest), "metadata", "name")
}

// digestOf is part of every such Job's name, so any change to it runs every user's Jobs again.
func digestOf(all ...*objects.Object) string {
	const shown = 4
	sum := sha256.New()
	for _, o := range all {
		sum.Write(o.Root.AppendJSON(nil))
	}
	return hex.EncodeToString(sum.Sum(nil)[:shown])
}

// suffixed keeps a name within a label's length, since a Job's pods are labelled with it.
// Names that are cut stay distinct, as they often differ only at the end.
func suffixed(name, suffix string) string {
	const maxLabel = 63
	if len(name)+1+len(suffix) <= maxLabel {
		return name + "-" + suffix
	}
	sum := sha256.Sum256([]byte(name))
	suffix = hex.EncodeToString(sum[:2]) + "-" + suffix
	return strings.TrimRight(name[:maxLabel-2-len(suffix)], "-.") + "-" + suffix
}

// waitersOn warns of the pods that wait for a Job by its name, as `kubectl wait job/NAME` does.
func waitersOn(job *objects.Object, waiters map[string][]waiter) (warnings findings.List) {
	fix := "wait for the Job by a label"
	switch step, _ := StepOf(job); step {
	case Before:
		fix = "remove the wait: the Job has finished before the rest of its bundle is applied"
	case After:
		fix = "patch the Job's " + stepKey + " annotation to `with`, since it would wait for this pod in turn, and " + fix
	}
	for _, w := range waiters[job.Name()] {
		if w.object != job {
			warnings = append(warnings, w.object.Errorf(findings.Config, w.container, "This container names the Job %s, which gets a new name with each change, so it would never find it.", job.Name()).
				WithFix(fix).AsWarning())
		}
	}
	return warnings
}

// A waiter is a container whose command line names a Job.
type waiter struct {
	object    *objects.Object
	container *doc.Node
}

// findWaiters returns the waiters by the name of their Job.
func findWaiters(all []*objects.Object) map[string][]waiter {
	waiters := map[string][]waiter{}
	for _, o := range all {
		for container := range objects.Containers(o.PodSpec()) {
			line := objects.CommandLine(container)
			words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n/;\"'", r) })
			for i := 1; i < len(words); i++ {
				if strings.HasPrefix(words[i-1], "job") {
					waiters[words[i]] = append(waiters[words[i]], waiter{o, container})
				}
			}
		}
	}
	return waiters
}
