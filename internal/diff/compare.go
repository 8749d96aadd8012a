package diff

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/check/custom"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/tree"
)

// A Comparer compares trees. It is safe for concurrent use, and its zero value is ready.
type Comparer struct {
	// Parser takes the files that differ. A caller that reads the same trees should use it too.
	Parser tree.Parser

	custom custom.Validator
	edits  editMemo
	// values holds a [Field] by the hash of its values, so that a fleet keeps one copy of a change.
	values sync.Map
}

// Compare returns what turns before into after. Either may be nil, for an environment that is new or gone.
// The input is what after was built from. Only the earlier files that differ are parsed.
func (c *Comparer) Compare(before, after *tree.Tree, input check.Input) Environment {
	var env Environment
	switch {
	case after == nil:
		env = Environment{Name: before.Environment, Status: Removed, Bundles: before.Bundles}
	case before == nil || len(before.Files) == 0:
		env = Environment{Name: after.Environment, Status: New, Bundles: after.Bundles}
	default:
		env = Environment{Name: after.Environment, Status: Unchanged, Bundles: after.Bundles}
	}
	files := tree.Compare(before, after)
	if len(files) == 0 {
		return env
	}
	input.Cluster = cmp.Or(input.Cluster, &cluster.Facts{})
	run := &comparison{Comparer: c, input: input, old: side{}, new: side{}}
	reader := tree.NewReader(&c.Parser, input.Objects)
	for _, file := range files {
		if !run.old.read(reader, tree.File{Path: file.Path, Data: file.Want}, input.Kinds) {
			env.Notes = append(env.Notes, fmt.Sprintf("The base's %s cannot be read, so what it held may show as added.", file.Path))
		}
		run.new.read(reader, tree.File{Path: file.Path, Data: file.Got}, input.Kinds)
	}
	if len(run.old) > 0 {
		run.syncedBy = before.SyncedBy()
	}
	env.Changes = run.changes(env.Name)
	if env.Status == Unchanged {
		env.Notes = append(env.Notes, bundleNotes(before, after, env.Changes)...)
		if len(env.Changes)+len(env.Notes) > 0 {
			env.Status = Changed
		}
	}
	env.Files = run.files(files, env)
	return env
}

// A comparison is the work on one environment.
type comparison struct {
	*Comparer
	input    check.Input
	old, new side
	// syncedBy is the agent that applied the old tree.
	syncedBy agent.Agent
	upgrade  *prune.Upgrade
	redactor redact.Redactor
	// explained holds the files in which an object changed.
	explained map[string]bool
	// accepted holds the objects whose update a live API server took in a dry run.
	accepted map[*objects.Object]bool
	// crds is filled by [comparison.crdOf].
	crds map[objects.GroupKind]*objects.Object
}

// A side holds the objects in one tree's differing files.
type side map[objects.ID]stored

type stored struct {
	*objects.Object
	file string
	// sum is that of the file's content. It is zero for an object that is from no tree.
	sum digest
}

type digest = [sha256.Size]byte

func (s side) read(reader *tree.Reader, file tree.File, table kinds.Table) (ok bool) {
	bundle, name, _ := strings.Cut(file.Path, "/")
	if name == "" || !tree.IsManifest(file.Path) || len(file.Data) == 0 {
		return true
	}
	all, mistakes := reader.Read(file)
	sum := sha256.Sum256(file.Data)
	for _, o := range all {
		o.Bundle = bundle
		o.Kinds = table
		s[identity(o)] = stored{o, file.Path, sum}
	}
	return mistakes.Err() == nil
}

func (s side) objects() []*objects.Object {
	all := make([]*objects.Object, 0, len(s))
	for _, o := range s {
		all = append(all, o.Object)
	}
	return all
}

// isListing reports whether a file only lists others.
func isListing(file string) bool {
	return file == tree.MarkerName || path.Base(file) == "kustomization.yaml"
}

// identity is what makes o the same object to the API server. It follows the kinds that left the extensions group.
func identity(o *objects.Object) objects.ID {
	id := o.ID().Scoped(o.Kinds)
	if version, builtin := kinds.BuiltinAPIVersion(id.Kind); builtin && id.Group == "extensions" {
		id.Group = objects.GroupOf(version)
	}
	return id
}

func (c *comparison) changes(environment string) []Change {
	for _, o := range c.input.Objects {
		c.redactor.AddSecrets(o)
		if c.new[identity(o)].Object == nil {
			delete(c.old, identity(o)) // Its own file is unchanged, so this is a stray copy.
		}
	}
	for _, o := range c.old {
		c.redactor.AddSecrets(o.Object)
	}
	c.upgrade = prune.NewUpgrade(c.old.objects(), c.new.objects(), c.syncedBy, c.input.Kinds)
	if c.input.Units != nil {
		c.upgrade = prune.NewFollowedUpgrade(c.old.objects(), c.new.objects(), c.input.BaselineUnits, c.input.Units, c.input.Kinds)
	}
	all := maps.Clone(c.old)
	maps.Copy(all, c.new)

	var changes []Change
	c.explained = map[string]bool{}
	for _, id := range slices.SortedFunc(maps.Keys(all), objects.ID.Compare) {
		if change, differs := c.change(c.old[id], c.new[id]); differs {
			change.Environment = environment
			changes = append(changes, change)
			c.explained[c.old[id].file] = true
			c.explained[c.new[id].file] = true
		}
	}
	c.warnOfStalePods(changes)
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(b.Impact.Rank()-a.Impact.Rank(), strings.Compare(a.Bundle, b.Bundle))
	})
	return changes
}

func (c *comparison) change(before, after stored) (change Change, differs bool) {
	o := cmp.Or(after.Object, before.Object)
	change = Change{Bundle: o.Bundle, Object: o.Blame(), Impact: None, Fields: []Field{}}
	switch {
	case after.Object == nil:
		change.Action = Remove
		change.Impact, change.Reason = c.removal(before.Object)
		return change, true
	case before.Object == nil:
		added := c.editOf(before, after)
		change.Action = Add
		change.Content = added.content
		change.Highlights = slices.Clone(added.highlights)
		return change, true
	}
	change.Action = Modify
	if before.Bundle != after.Bundle {
		change.MovedFrom = before.Bundle
	}
	fields := slices.Clone(c.editOf(before, after).fields)
	if len(fields) == 0 {
		return change, change.MovedFrom != ""
	}
	c.judge(before.Object, after.Object, fields)
	for _, field := range fields {
		change.absorb(change.only(field))
	}
	return change, true
}

// shared returns field with the values that an equal one already holds.
func (c *Comparer) shared(field Field) Field {
	key := sha256.Sum256(fmt.Appendf(nil, "%d %s %d %s %q", field.Before.Kind(), field.Before, field.After.Kind(), field.After, field.Lines))
	kept, _ := c.values.LoadOrStore(key, field)
	if first, ok := kept.(Field); ok {
		field.Before = first.Before
		field.After = first.After
		field.Lines = first.Lines
	}
	return field
}

// bundleNotes tells what happened to the list of bundles that no object's change does.
func bundleNotes(before, after *tree.Tree, changes []Change) []string {
	if before.Format == 0 {
		return nil // Its marker is damaged.
	}
	touched := map[string]bool{}
	for _, change := range changes {
		touched[change.Bundle] = true
		touched[change.MovedFrom] = true
	}
	var notes []string
	kept := func(bundles, others []string, verb string) []string {
		isOther := setOf(others)
		return slices.DeleteFunc(slices.Clone(bundles), func(bundle string) bool {
			alone := !isOther[bundle]
			if alone && !touched[bundle] {
				notes = append(notes, fmt.Sprintf("The bundle %s, which has no objects, is %s.", bundle, verb))
			}
			return alone
		})
	}
	if from, to := kept(before.Bundles, after.Bundles, "removed"), kept(after.Bundles, before.Bundles, "added"); !slices.Equal(from, to) {
		notes = append(notes, fmt.Sprintf("The order of bundles changes from %s to %s.", strings.Join(from, ", "), strings.Join(to, ", ")))
	}
	return notes
}

// files drops the content of the differences, and says why for those that nothing else in env accounts for.
func (c *comparison) files(differences []tree.Difference, env Environment) []File {
	relisted := len(env.Notes) > 0 || slices.ContainsFunc(env.Changes, func(c Change) bool {
		return c.Action != Modify || c.MovedFrom != "" || c.Bundle == tree.SyncFolder
	})
	files := make([]File, len(differences))
	for i, d := range differences {
		files[i] = File{Environment: env.Name, Path: d.Path, Status: d.Status}
		switch {
		case env.Status == New || env.Status == Removed || c.explained[d.Path] || isListing(d.Path) && relisted:
		case d.Status == tree.Removed:
			files[i].Reason = "the render has no such file"
		case d.Status == tree.Added:
			files[i].Reason = "the file is missing"
		case isListing(d.Path):
			files[i].Reason = "it is not as Sluice writes it"
		default:
			files[i].Reason = "it differs only in comments, layout or an order that does not matter"
		}
	}
	return files
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
