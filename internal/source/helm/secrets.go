package helm

import (
	"slices"
	"strings"
	"text/template"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// generatedValues returns the paths, among those that vary, of a Secret's values.
func generatedValues(varying []doc.Path) []doc.Path {
	return slices.DeleteFunc(slices.Clone(varying), func(path doc.Path) bool {
		return len(path) != 2 || path[0].Key != "data" && path[0].Key != "stringData"
	})
}

// canWithhold reports whether o is a Secret with the same name and keys on each render, so that it can count as provided.
func canWithhold(o *objects.Object, varying []doc.Path) bool {
	return o.Is("", "Secret") && !o.IsEncrypted() && !slices.ContainsFunc(varying, func(path doc.Path) bool {
		return len(path) < 2 || path.String() == "metadata.name" || path.String() == "metadata.namespace"
	})
}

// withhold marks a Secret, and empties what a trial generated in it. Those values are predictable, so nothing may copy them.
func withhold(secret *objects.Object, generated []doc.Path) {
	secret.Withheld = true
	for _, path := range generated {
		secret.Root = secret.Root.SetString("", path[0].Key, path[1].Key)
	}
}

// isChecksum reports whether a field only makes pods restart when something changes. No program reads it,
// unlike a password's hash in a configuration file, so any value that repeats will do.
func isChecksum(o *objects.Object, path doc.Path) bool {
	if len(path) < 3 || path[len(path)-3].Key != "metadata" || !slices.Contains([]string{"annotations", "labels"}, path[len(path)-2].Key) {
		return false
	}
	const shortestDigest = 32
	value, _ := o.Root.Lookup(path)
	isDigest := len(value.Str()) >= shortestDigest && strings.Trim(value.Str(), digits+"abcdef") == ""
	isOnPods := len(path) > 3
	return strings.Contains(strings.ToLower(path[len(path)-1].Key), "checksum") || isDigest && isOnPods
}

// refresh gives the withheld Secrets the content of one real render, so that those which share a password or a CA agree.
func (c *Chart) refresh(shared *borrowed, release Release, all []*objects.Object) findings.List {
	if !slices.ContainsFunc(all, func(o *objects.Object) bool { return o.Withheld }) {
		return nil
	}
	fresh := c.render(shared, release, func() template.FuncMap { return nil })
	if fresh.found.Err() != nil {
		return fresh.found
	}
	for _, secret := range all {
		if !secret.Withheld {
			continue
		}
		i := slices.IndexFunc(fresh.objects, func(o *objects.Object) bool { return o.ID() == secret.ID() })
		if i < 0 {
			return findings.List{secret.ErrorfAt(findings.Config, nil, "The chart has this Secret in some renders and not in others.").WithFix(reproducibleFix)}
		}
		secret.Root = fresh.objects[i].Root
	}
	return nil
}
