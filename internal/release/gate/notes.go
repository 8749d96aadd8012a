package gate

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/tree"
)

// A Kind is what a note is about.
type Kind string

// The kinds of note.
const (
	Moved      Kind = "moved"
	Renamed    Kind = "renamed"
	LeftBehind Kind = "left-behind"
	Sync       Kind = "sync"
)

// A Note is something that a release does which is no mistake, but is worth knowing. Its JSON form is public.
type Note struct {
	Kind        Kind   `json:"kind"`
	Environment string `json:"environment"`
	// Bundle held the objects, and To holds them now.
	Bundle  string   `json:"bundle"`
	To      string   `json:"to,omitempty"`
	Objects []string `json:"objects"`
	Message string   `json:"message"`
	// Commands delete what is left behind, in this order.
	Commands []string `json:"commands,omitempty"`
}

func (n Note) equal(other Note) bool {
	return n.Kind == other.Kind && n.Bundle == other.Bundle && n.To == other.To && slices.Equal(n.Objects, other.Objects) && n.Message == other.Message
}

// notesOn follows each object of the baseline, bundle by bundle.
func notesOn(input check.Input, stored, next *tree.Tree) []Note {
	now := newRelease(input)
	byBundle := map[string][]*objects.Object{}
	for _, o := range input.Baseline {
		byBundle[o.Bundle] = append(byBundle[o.Bundle], o)
	}
	upgrade := prune.NewUpgrade(input.Baseline, input.Objects, input.BaselineAgent, now.table)
	byFolder := stored.PrunesByFolder()
	oldApplications := applicationsByBundle(stored)
	newApplications := applicationsByBundle(next)
	folders := foldersByFile(stored)
	var notes []Note
	var leftovers []leftover
	for _, bundle := range slices.Sorted(maps.Keys(byBundle)) {
		removed := slices.Contains(stored.Bundles, bundle) && !slices.Contains(next.Bundles, bundle)
		regrouped := oldApplications[bundle] != newApplications[bundle]
		moved := map[string][]objects.ID{}
		exposed := map[string][]objects.ID{}
		left := leftover{bundle: bundle, removed: removed}
		for _, o := range byBundle[bundle] {
			id := o.ID().Scoped(now.table)
			folderRemoved := regrouped || removed || stepRemoved(o, folders, next)
			if to, kept := now.bundleOf[id]; kept && to != bundle {
				moved[to] = append(moved[to], id)
				if byFolder && !folderRemoved && prune.FateOf(o, input.BaselineAgent) == prune.Pruned {
					exposed[to] = append(exposed[to], id)
				}
			} else if !kept && upgrade.Removal(o).DeletedWith == nil {
				left.add(o, input.BaselineAgent, stays(o, input.BaselineAgent, removed, byFolder && folderRemoved))
			}
		}
		for _, to := range slices.Sorted(maps.Keys(moved)) {
			isNew := to != objects.NamespacesBundle && !slices.Contains(stored.Bundles, to)
			notes = append(notes, moveNote(input.BaselineAgent.Traits(), bundle, to, moved[to], exposed[to], removed && isNew && len(moved) == 1))
		}
		if len(left.objects)+len(left.claims)+len(left.handedOver) > 0 {
			leftovers = append(leftovers, left)
		}
	}
	notes = append(notes, leftNotes(input, now.table, leftovers)...)
	// A renamed environment has a note of its own about its sync objects.
	if stored.Environment == next.Environment {
		notes = append(notes, syncNotes(stored, next)...)
	}
	for i := range notes {
		notes[i].Environment = next.Environment
	}
	return notes
}

// stays reports whether an object that left the release remains on the cluster with no owner.
func stays(o *objects.Object, syncedBy agent.Agent, bundleRemoved, orphaned bool) bool {
	switch prune.FateOf(o, syncedBy) {
	case prune.Pruned:
		return orphaned
	case prune.HandedOver:
		return bundleRemoved
	default:
		return true
	}
}

// applicationsByBundle names the first Application that lists each bundle's folder.
func applicationsByBundle(t *tree.Tree) map[string]string {
	applications := map[string]string{}
	for _, o := range slices.Backward(t.SyncObjects()) {
		for folder := range o.Root.All("spec", "sources", doc.Each, "path") {
			applications[path.Base(folder.Str())] = o.Name()
		}
	}
	return applications
}

// foldersByFile returns the first folder that has a file of each name.
func foldersByFile(t *tree.Tree) map[string]string {
	folders := make(map[string]string, len(t.Files))
	for _, file := range slices.Backward(t.Files) {
		if folder, name := path.Split(file.Path); folder != "" {
			folders[name] = strings.TrimSuffix(folder, "/")
		}
	}
	return folders
}

// stepRemoved reports whether o was in a step, such as that of a hook, which its bundle no longer has.
func stepRemoved(o *objects.Object, storedFolders map[string]string, next *tree.Tree) bool {
	folder, isStored := storedFolders[tree.FileName(o.ID())]
	if !isStored {
		return false
	}
	_, remains := next.Read(folder + "/kustomization.yaml")
	return folder != o.Bundle && !remains
}

// moveNote takes the objects that moved, and those among them that the old bundle's sync object may prune.
func moveNote(syncedBy agent.Traits, from, to string, ids, exposed []objects.ID, renamed bool) Note {
	note := Note{Kind: Moved, Bundle: from, To: to, Objects: names(ids)}
	note.Message = fmt.Sprintf("Moved from the bundle %s to %s: %s.", from, to, text.Names(note.Objects))
	if renamed {
		note.Kind = Renamed
		note.Message = fmt.Sprintf("The bundle %s is now %s, which takes over %s.", from, to, text.Count(len(ids), "object"))
	}
	if len(exposed) > 0 {
		note.Message += fmt.Sprintf(" %s may delete and recreate %s. To avoid that, publish the annotation `%s` before the move.",
			syncedBy.Title, text.Names(names(exposed)), syncedBy.NoPrune)
	}
	return note
}

// deleteCommands puts users before what they use, and whatever is in a namespace before anything that is not.
func deleteCommands(ids []objects.ID) []string {
	byNamespace := map[string][]objects.ID{}
	for _, id := range slices.Backward(ids) {
		byNamespace[id.Namespace] = append(byNamespace[id.Namespace], id)
	}
	var commands []string
	for _, namespace := range slices.Backward(slices.Sorted(maps.Keys(byNamespace))) {
		commands = append(commands, objects.DeleteCommand(byNamespace[namespace][0], byNamespace[namespace][1:]...))
	}
	return commands
}

func names(ids []objects.ID) []string {
	all := make([]string, len(ids))
	for i, id := range ids {
		all[i] = id.String()
	}
	slices.Sort(all)
	return all
}

// A release is the new objects, arranged for following the old ones.
type release struct {
	table    kinds.Table
	bundleOf map[objects.ID]string
}

func newRelease(input check.Input) release {
	r := release{
		table:    objects.WithCRDs(input.Kinds, slices.Concat(input.ClusterCRDs, input.Baseline, input.Objects)),
		bundleOf: map[objects.ID]string{},
	}
	for _, o := range input.Objects {
		r.bundleOf[o.ID().Scoped(r.table)] = o.Bundle
	}
	return r
}
