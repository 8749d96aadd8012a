package gate_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release/gate"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

const (
	// Flux has a Kustomization for the environment, and one for each folder.
	flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: s}}\n---\n" +
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: s-a}}"
	argo     = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: s}}"
	fluxKeep = "kustomize.toolkit.fluxcd.io/prune: disabled"
	argoKeep = "argocd.argoproj.io/sync-options: Prune=false"
)

// bundles holds manifests by folder.
type bundles map[string][]string

func (b bundles) tree() *tree.Tree {
	var files []tree.File
	for name, manifests := range b {
		for i, text := range manifests {
			files = append(files, tree.File{Path: fmt.Sprintf("%s/%d.yaml", name, i), Data: []byte(text)})
		}
	}
	return tree.New("prod", slices.DeleteFunc(slices.Sorted(maps.Keys(b)), func(name string) bool { return name[0] == '_' }), files)
}

func object(kind, name, annotations string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %q, namespace: shop, annotations: {%s}}}", kind, name, annotations)
}

var (
	claim    = object("PersistentVolumeClaim", "data", "")
	settings = object("ConfigMap", "settings", "")
	other    = object("ConfigMap", "other", "")
)

// pass takes next through the gate at one target for each stored tree.
func pass(t *testing.T, next bundles, waive []findings.Waiver, stored ...*tree.Tree) (allowed bool, _ findings.List, _ []gate.Note) {
	t.Helper()
	result, err := render.Restored(next.tree())
	require.NoError(t, err)
	result.Policy.Environment.Waive = waive
	g := gate.New(new(check.Checker), result, next.tree().Lazy())
	allowed = true
	var results []publish.Result
	for i, old := range stored {
		target, err := location.Layout("oci", fmt.Sprint("t", i))
		require.NoError(t, err)
		allowed = g.Allows(target, old) && allowed
		results = append(results, publish.Result{Location: target, Status: publish.Published})
	}
	found, notes := g.Report(results)
	return allowed, found, notes
}

func TestOnlyADeliberateAnnotationHandsAClaimOver(t *testing.T) {
	for name, c := range map[string]struct{ sync, annotations, want string }{
		"no agent, no annotation":   {want: "would delete it"},
		"no agent, one annotation":  {annotations: fluxKeep},
		"Flux's own":                {flux, fluxKeep, "left behind"},
		"Argo CD's own":             {argo, argoKeep, "left behind"},
		"one that the agent misses": {flux, argoKeep, "would delete it"},
		"both":                      {sync: flux, annotations: fluxKeep + ", " + argoKeep},
	} {
		t.Run(name, func(t *testing.T) {
			old := bundles{"web": {settings, object("PersistentVolumeClaim", "data", c.annotations)}, "_sync": {c.sync}}
			allowed, found, _ := pass(t, bundles{"web": {settings}}, nil, old.tree())
			assert.Equal(t, c.want == "", allowed)
			if allowed {
				assert.Empty(t, found)
				return
			}
			require.Len(t, found, 1)
			assert.Contains(t, found[0].Message, c.want)
		})
	}
}

func TestTwoTargets(t *testing.T) {
	next := bundles{"web": {settings}}
	with, withMore, without := bundles{"web": {claim}}.tree(), bundles{"web": {claim, other}}.tree(), bundles{"web": {other}}.tree()
	waive := []findings.Waiver{{Rule: check.DestructiveRemoval}, {Rule: check.KubeletDir}}

	allowed, found, _ := pass(t, next, nil, without, with, withMore)
	assert.False(t, allowed)
	assert.Len(t, found, 1, "one finding is told once")

	allowed, found, _ = pass(t, next, waive, without, with)
	assert.True(t, allowed)
	assert.Empty(t, found, "a waiver that one target needs is not reported as unused")

	allowed, found, _ = pass(t, next, waive, without, without)
	assert.True(t, allowed)
	require.Len(t, found, 1)
	assert.Equal(t, findings.Warning, found[0].Severity)
}

func TestATreeEditedByHandIsGatedAsItIs(t *testing.T) {
	for edit, want := range map[string]bool{other: true, "{broken": true, claim: false} {
		edited := bundles{"web": {settings}}.tree()
		edited.Files[len(edited.Files)-1].Data = []byte(edit)
		allowed, found, _ := pass(t, bundles{"web": {settings}}, nil, edited)
		assert.Equal(t, want, allowed, edit)
		require.NotEmpty(t, found)
		assert.Contains(t, found[len(found)-1].Message, "was edited after it was published")
	}
}

func TestNotes(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {" + fluxKeep + "}}}"
	for name, c := range map[string]struct {
		old, next bundles
		want      []string
	}{
		"a rename is one note": {bundles{"a": {claim, settings}}, bundles{"b": {claim, settings}}, []string{"renamed a b 2 []"}},
		"a move":               {bundles{"a": {claim, settings}, "b": {other}}, bundles{"a": {settings}, "b": {other, claim}}, []string{"moved a b 1 []"}},
		"Flux orphans a whole bundle": {
			bundles{"a": {object("ConfigMap", "it's $(x)", "")}, "b": {other}, "_sync": {flux}}, bundles{"b": {other}},
			[]string{`left-behind a  1 [kubectl delete --namespace=shop 'ConfigMap/it'\''s $(x)']`},
		},
		"Argo CD keeps only what is annotated": {
			bundles{"a": {settings, object("PersistentVolumeClaim", "data", argoKeep)}, "b": {other}, "_sync": {argo}}, bundles{"b": {other}},
			[]string{"left-behind a  1 [kubectl delete --namespace=shop PersistentVolumeClaim/data]"},
		},
		"a Namespace in use is not for deleting": {bundles{"a": {namespace}, "b": {other}, "_sync": {flux}}, bundles{"b": {other}}, nil},
		"what is pruned is not left":             {bundles{"b": {other, settings}, "_sync": {flux}}, bundles{"b": {other}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.next["_sync"] = c.old["_sync"]
			_, _, notes := pass(t, c.next, nil, c.old.tree(), c.old.tree())
			var got []string
			for _, n := range notes {
				got = append(got, fmt.Sprintf("%s %s %s %d %v", n.Kind, n.Bundle, n.To, len(n.Objects), n.Commands))
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestAMoveSaysWhatFluxMayRecreate(t *testing.T) {
	const warning = "Flux may delete and recreate ConfigMap/shop/settings."
	kept := object("PersistentVolumeClaim", "data", fluxKeep)
	for name, c := range map[string]struct {
		sync      string
		oldStays  bool
		recreates bool
	}{
		"Flux":                          {flux, true, true},
		"Flux, from a bundle that goes": {flux, false, false},
		"Argo CD":                       {argo, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			next := bundles{"b": {other, kept, settings}, "_sync": {c.sync}}
			if c.oldStays {
				next["a"] = nil
			}
			_, _, notes := pass(t, next, nil, bundles{"a": {kept, settings}, "b": {other}, "_sync": {c.sync}}.tree())
			require.Len(t, notes, 1)
			assert.Equal(t, c.recreates, strings.Contains(notes[0].Message, warning), notes[0].Message)
		})
	}
}

func TestFluxOrphansTheLastObjectOfASecondStep(t *testing.T) {
	old := bundles{"a": {other}, "_sync": {flux}}.tree()
	issuer := tree.File{
		Path: "a/resources/issuer.cert-manager.io_shop_ca.yaml",
		Data: []byte("{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca, namespace: shop}}"),
	}
	files := slices.DeleteFunc(old.Files, func(file tree.File) bool { return file.Path == tree.MarkerName })
	_, _, notes := pass(t, bundles{"a": {other}, "_sync": {flux}}, nil, tree.New("prod", old.Bundles, append(files, issuer)))
	require.Len(t, notes, 1)
	assert.Equal(t, []string{"kubectl delete --namespace=shop Issuer.cert-manager.io/ca"}, notes[0].Commands)
}

func TestAChangeOfAgentOrSourceIsNoted(t *testing.T) {
	source := func(branch, interval string) string {
		return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: s}, spec: {url: 'https://MARKER@example.com/r', " +
			"interval: " + interval + ", ref: {branch: " + branch + "}}}"
	}
	application := func(folder string) string {
		return "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: s}, spec: {sources: [{path: " + folder + "/_sync}]}}"
	}
	for name, c := range map[string]struct {
		old, next []string
		want      string
		commands  []string
	}{
		"turned on":       {next: []string{flux}},
		"another setting": {old: []string{flux, source("a", "1m")}, next: []string{flux, source("a", "5m")}},
		"another branch":  {old: []string{flux, source("a", "1m")}, next: []string{flux, source("b", "1m")}, want: "Flux will apply whatever is there"},
		"another path":    {old: []string{application("a")}, next: []string{application("b")}, want: "Argo CD will apply whatever is there"},
		"turned off":      {[]string{argo}, nil, "Argo CD keeps the old ones", []string{"kubectl delete Application.argoproj.io/s"}},
		"another agent":   {[]string{flux}, []string{argo}, "Connect Argo CD", []string{"kubectl delete Kustomization.kustomize.toolkit.fluxcd.io/s-a Kustomization.kustomize.toolkit.fluxcd.io/s"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, notes := pass(t, bundles{"a": {other}, "_sync": c.next}, nil, bundles{"a": {other}, "_sync": c.old}.tree())
			if c.want == "" {
				assert.Empty(t, notes)
				return
			}
			require.Len(t, notes, 1)
			assert.Equal(t, gate.Sync, notes[0].Kind)
			assert.Contains(t, notes[0].Message, c.want)
			assert.NotContains(t, notes[0].Message, "MARKER")
			assert.Equal(t, c.commands, notes[0].Commands)
		})
	}
}

func TestAGateThatForgotRendersAgain(t *testing.T) {
	result, err := render.Restored(bundles{"shop": {settings}}.tree())
	require.NoError(t, err)
	next, err := result.Tree()
	require.NoError(t, err)
	target, err := location.Layout("oci", "prod")
	require.NoError(t, err)
	for name, c := range map[string]struct {
		stored, again bundles
		want          string
	}{
		"a harmless change":      {bundles{"shop": {other}}, bundles{"shop": {settings}}, ""},
		"a lost claim":           {bundles{"shop": {claim}}, bundles{"shop": {settings}}, "would delete it"},
		"a project that changed": {bundles{"shop": {claim}}, bundles{"shop": {claim}}, "another tree"},
	} {
		t.Run(name, func(t *testing.T) {
			g := gate.New(new(check.Checker), result, next.Lazy())
			g.Forget(func() (*render.Result, error) { return render.Restored(c.again.tree()) })
			assert.Equal(t, c.want == "", g.Allows(target, c.stored.tree()))
			if found, _ := g.Report(nil); c.want != "" {
				require.Len(t, found, 1)
				assert.Contains(t, found[0].Message, c.want)
			}
		})
	}
}
