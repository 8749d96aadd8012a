package helm

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

const (
	reproducibleFix = "give it a fixed value in `values`, point the chart at an existing Secret, or turn that part of the chart off"
	generatedFix    = "set `secrets: \"existing\"` on the source, and make the Secret once with `sluice secrets`; or point the chart at an existing Secret"
)

// trial renders a release with the random numbers and the clock of that number. It also names the functions that drew on those.
func (c *Chart) trial(shared *borrowed, release Release, number int) (_ result, calls []string) {
	var called map[string]bool
	rendered := c.render(shared, release, func() template.FuncMap {
		random := newFakeRandom(number)
		called = random.called
		functions := random.functions()
		switch {
		case release.installation != nil:
			random.addStandIns(functions, random.unknown)
		case release.ExistingSecrets:
			random.addStandIns(functions, random.lookalike)
		}
		return functions
	})
	return rendered, slices.Sorted(maps.Keys(called))
}

// renderReproducibly renders a release, and refuses it if what goes into the tree depends on random values or the clock. That a template
// calls such a function is not enough: `.Values.password | default (randAlphaNum 16)` does so even with a password.
func (c *Chart) renderReproducibly(release Release) result {
	shared := c.shared.lend()
	first, calls := c.trial(shared, release, 0)
	if release.installation != nil || len(first.objects) == 0 {
		return first
	}
	trials := 1
	if slices.Contains(calls, "randInt") { // Its lowest and highest results may be equal modulo some number.
		trials = len(clocks)
	} else if len(calls) > 0 {
		trials = 2
	}
	v := variation{objects: first.objects, paths: make([][]doc.Path, len(first.objects)), calls: strings.Join(calls, ", ")}
	for number := 1; number < trials; number++ {
		next, _ := c.trial(shared, release, number)
		switch {
		case next.found.Err() != nil && first.found.Err() == nil:
			return next
		case len(next.objects) != len(first.objects):
			first.found = append(first.found, v.occasionalObject(next.objects))
			first.refused = true
			return first
		}
		v.add(next.objects)
	}
	first.found = append(first.found, c.settle(v, release.ExistingSecrets)...)
	if release.FreshSecrets && len(calls) > 0 && !first.refused && first.found.Err() == nil {
		first.found = append(first.found, c.refresh(shared, release, first.objects)...)
	}
	return first
}

// A variation is how the other trials differ from the first.
type variation struct {
	objects []*objects.Object
	// paths holds the fields that differ, for each object.
	paths [][]doc.Path
	calls string
}

func (v variation) add(others []*objects.Object) {
	for i, o := range v.objects {
		for _, path := range differences(o.Root, others[i].Root, nil) {
			if !slices.ContainsFunc(v.paths[i], func(known doc.Path) bool { return slices.Equal(known, path) }) {
				v.paths[i] = append(v.paths[i], path)
			}
		}
	}
}

// occasionalObject blames the first object that only one of two trials has.
func (v variation) occasionalObject(others []*objects.Object) findings.Finding {
	more := v.objects
	fewer := others
	if len(more) < len(fewer) {
		more, fewer = fewer, more
	}
	i := 0
	for i < len(fewer) && more[i].ID() == fewer[i].ID() {
		i++
	}
	return more[i].ErrorfAt(findings.Config, nil, "The chart has this object in some renders and not in others, as it calls %s.", v.calls).WithFix(reproducibleFix)
}

// settle withholds the Secrets that cannot go into a tree, and returns a finding for each object that is still in the way.
func (c *Chart) settle(v variation, existingSecrets bool) findings.List {
	var found, checksums findings.List
	generates := false
	for i, o := range v.objects {
		paths := v.paths[i]
		generated := generatedValues(paths)
		others := slices.DeleteFunc(slices.Clone(paths), func(path doc.Path) bool { return isChecksum(o, path) })
		switch {
		case canWithhold(o, paths) && (len(generated) > 0 || existingSecrets && o.HoldsCredential()):
			if !existingSecrets {
				found = append(found, v.finding(o, generated).WithFix(generatedFix))
			}
			withhold(o, generated)
			generates = generates || len(generated) > 0
		case len(others) > 0:
			found = append(found, v.finding(o, others).WithFix(c.fixFor(others)))
		case len(paths) > 0:
			checksums = append(checksums, v.finding(o, paths).WithFix(reproducibleFix))
		}
	}
	if generates || len(found) > 0 {
		return found // A checksum only follows the object that it sums. It keeps the value of the first trial, which repeats.
	}
	return checksums
}

func (v variation) finding(o *objects.Object, paths []doc.Path) findings.Finding {
	fields := make([]string, len(paths))
	for i, path := range paths {
		fields[i] = path.String()
	}
	finding := o.ErrorfAt(findings.Config, paths[0], "The chart gives %s a new value on each render, as it calls %s. Every release would change it on the cluster.", text.Names(fields), v.calls)
	finding.Checkable = true
	if slices.Contains(fields, "metadata.name") {
		finding.Object.Name = "(random)"
		finding.Checkable = false
	}
	return finding
}

// fixFor has words of its own for a generated CA. That must match a Secret's certificate, so no tree can hold it.
func (c *Chart) fixFor(paths []doc.Path) string {
	if !slices.ContainsFunc(paths, func(path doc.Path) bool { return strings.HasSuffix(path.String(), ".caBundle") }) {
		return reproducibleFix
	}
	const fix = "the CA must match the certificate in the chart's Secret, so have cert-manager issue both%s, or give the chart a certificate in `values`"
	defaults, _, _ := c.File("values.yaml")
	if match := regexp.MustCompile(`(?mi)^ *(\w*cert-?manager\w*):`).FindSubmatch(defaults); match != nil {
		return fmt.Sprintf(fix, " (see the chart's value `"+string(match[1])+"`)")
	}
	return fmt.Sprintf(fix, "")
}

// differences returns the paths at which a and b differ. It never goes into a key or a name that is itself random.
func differences(a, b *doc.Node, path doc.Path) []doc.Path {
	if a.Equal(b) {
		return nil
	}
	if a.Kind() != b.Kind() || a.Len() != b.Len() || a.Len() == 0 {
		return []doc.Path{path}
	}
	var paths []doc.Path
	for _, field := range a.Fields() {
		if b.Get(field.Key) == nil {
			return []doc.Path{path}
		}
		paths = append(paths, differences(field.Value, b.Get(field.Key), path.Key(field.Key))...)
	}
	for i, item := range a.Items() {
		other := b.Items()[i]
		next := path.Item(a, i)
		if !item.Get("name").Equal(other.Get("name")) {
			next = path.Index(i)
		}
		paths = append(paths, differences(item, other, next)...)
	}
	return paths
}
