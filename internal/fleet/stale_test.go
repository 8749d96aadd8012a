package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {value: 'v@'}\n"
}

// everyKindOfInput has each way in which a file can reach a render. An edit puts a digit for the @.
func everyKindOfInput() map[string]string {
	return map[string]string{
		"environments/all.cue": `package environments
import "example.com/test/lib"
environment: [_]: cluster: {platform: "kind", kubernetes: "1.34", domain: "d@.example.com", crds: ["../crds/*.yaml"]}
environment: a: bundles: web: {namespace: "web", values: tag: lib.tag}
environment: b: bundles: web: {namespace: "web", values: tag: "own@"}
environment: b: functions: [{kind: "Labels", spec: labels: team: "t@"}]
environment: b: checks: waive: [{rule: "unschedulable", reason: "warns, as it matches nothing"}]
environment: c: bundles: overlay: {namespace: "c", sources: [{kustomize: "../overlay"}]}
environment: c: bundles: chart: {namespace: "c", sources: [{helm: chart: "../chart"}]}
`,
		"lib/lib.cue":      "package lib\ntag: \"lib@\"\n",
		"crds/widget.yaml": "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.example.com}\nspec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, maximum: @}}}}}]}\n",
		"bundles/web/web.cue": `@extern(embed)
package web
import ("example.com/test/shared", "example.org/vendored")
#values: tag!: string
#cluster: domain: string
_texts: _ @embed(glob="texts/*.txt", type=text)
objects: ConfigMap: web: data: {tag: #values.tag, domain: #cluster.domain, own: "v@", imported: shared.value, third: vendored.value}
objects: ConfigMap: web: data: {for name, text in _texts {"embedded-\(len(name))": text}}
objects: Widget: one: {apiVersion: "example.com/v1", size: 1}
sources: [{yaml: "manifests/**"}]
`,
		"bundles/web/texts/a.txt":                "text @",
		"bundles/web/manifests/one.yaml":         configMap("one"),
		"shared/shared.cue":                      "package shared\nvalue: *\"default@\" | string\n",
		"cue.mod/pkg/example.org/vendored/v.cue": "package vendored\nvalue: *\"vendored@\" | string\n",
		"overlay/kustomization.yaml":             "resources: [base.yaml]\nnameSuffix: -s@\nconfigMapGenerator: [{name: made, files: [settings.ini]}]\n",
		"overlay/base.yaml":                      configMap("base"),
		"overlay/settings.ini":                   "level=@\n",
		"chart/Chart.yaml":                       "apiVersion: v2\nname: chart\nversion: 1.0.@\n",
		"chart/values.yaml":                      "value: v@\n",
		"chart/templates/one.yaml":               "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: chart}\ndata: {value: {{ .Values.value }}, version: {{ .Chart.Version }}, own: t@}\n",
	}
}

// soughtAndAbsent has files that change a render by coming to be.
func soughtAndAbsent() map[string]string {
	return map[string]string{
		"environments/more.cue":                  "package environments\nenvironment: d@: bundles: web: {namespace: \"web\", values: tag: \"d\"}\n",
		"root.cue":                               "package environments\nenvironment: a: bundles: web: functions: [{kind: \"Labels\", spec: labels: root: \"r@\"}]\n",
		"bundles/above.cue":                      "package web\nobjects: ConfigMap: above: data: value: \"v@\"\n",
		"bundles/web/more.cue":                   "package web\nobjects: ConfigMap: more: data: value: \"v@\"\n",
		"bundles/web/texts/longer.txt":           "more @",
		"bundles/web/manifests/deep/two.yml":     configMap("two"),
		"shared/more.cue":                        "package shared\nvalue: \"set@\"\n",
		"cue.mod/usr/example.org/vendored/u.cue": "package vendored\nvalue: \"user@\"\n",
		"overlay/kustomization.yml":              "resources: []\n",
		"chart/templates/two.yaml":               configMap("chart-two"),
		"chart/.helmignore":                      "two.yaml\n",
		"sluice.lock":                            "damaged @",
	}
}

func unedited() map[string]string {
	files := everyKindOfInput()
	for name, text := range files {
		files[name] = fill(text, 1)
	}
	return files
}

func fill(text string, digit int) string {
	return strings.NewReplacer("@e", "@e", "@", strconv.Itoa(digit)).Replace(text) // Attributes stay.
}

func (b bench) requireFresh(after string) {
	b.Helper()
	want, _ := b.render("uncached", false)
	got, _ := b.render("hydrated", true)
	require.Equal(b, want, got, "after %s", after)
}

// Unlike the random edits below, this shows that each file is seen to matter.
func TestEveryInputIsInTheKey(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	first, _ := b.render("hydrated", true)
	require.NotEmpty(t, first.Files, "%v %s", first.Outcome.Findings, first.Failure)
	files := everyKindOfInput()
	maps.Copy(files, soughtAndAbsent())
	delete(files, "chart/.helmignore") // It matters only with another.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		b.write(name, fill(files[name], 0))
		edited, _ := b.render("hydrated", true)
		require.NotEqual(t, first, edited, name)
		if text, existed := everyKindOfInput()[name]; existed {
			b.write(name, fill(text, 1))
		} else {
			require.NoError(t, os.Remove(filepath.Join(b.root, name)))
		}
		restored, _ := b.render("hydrated", true)
		require.Equal(t, first, restored, name)
	}
}

func TestNeverAStaleByte(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := newBench(t, unedited())
			random := rand.New(rand.NewPCG(seed, 0))
			b.requireFresh("nothing")
			for range 30 {
				what, undo := b.editAtRandom(random)
				b.requireFresh(what)
				if undo != nil {
					undo()
					b.requireFresh("undoing " + what)
				}
			}
		})
	}
}

// editAtRandom returns a way back from an edit that may break the project.
func (b bench) editAtRandom(random *rand.Rand) (what string, undo func()) {
	pick := func(files map[string]string) (name, text string) {
		name = slices.Sorted(maps.Keys(files))[random.IntN(len(files))]
		return name, fill(files[name], 1+random.IntN(3))
	}
	pickFile := func(dir string) (name, text string) {
		files := b.read(dir)
		maps.DeleteFunc(files, func(_, text string) bool { return text == "/" })
		name, _ = pick(files)
		return filepath.Join(dir, name), files[name]
	}
	switch random.IntN(7) {
	case 0, 1:
		name, text := pick(everyKindOfInput())
		b.write(name, text)
		return "an edit of the same size to " + name, nil
	case 2:
		name, text := pick(everyKindOfInput())
		b.write(name, "\n"+text)
		return "moving the lines of " + name, nil
	case 3:
		name, text := pick(soughtAndAbsent())
		b.write(name, text)
		return "adding " + name, func() { require.NoError(b, os.Remove(filepath.Join(b.root, name))) }
	case 4:
		name, _ := pick(everyKindOfInput())
		from := filepath.Join(b.root, name)
		to := filepath.Join(filepath.Dir(from), "renamed"+[]string{filepath.Ext(name), ".bak"}[random.IntN(2)])
		require.NoError(b, os.Rename(from, to))
		return "renaming " + name, func() { require.NoError(b, os.Rename(to, from)) }
	case 5:
		name, text := pickFile(b.cacheDir)
		require.NoError(b, os.WriteFile(name, []byte(text[:random.IntN(len(text)+1)]), 0o600))
		return "damage to the cache", nil
	default:
		b.settle()
		name, text := pickFile(filepath.Join(b.root, "hydrated", "a", "web"))
		info, err := os.Stat(name)
		require.NoError(b, err)
		require.NoError(b, os.WriteFile(name, []byte(strings.ToUpper(text)), 0o600))
		require.NoError(b, os.Chtimes(name, info.ModTime(), info.ModTime()))
		return "an edit of the same size and time to " + name, nil
	}
}

// EditProjectAndGolden makes random edits to a project and its golden/, and calls examine after each. It is for the tests of package fleet_test.
func EditProjectAndGolden(t *testing.T, seed uint64, examine func(root, cacheDir, after string)) {
	b := newBench(t, unedited())
	b.render("hydrated", true)
	b.render("golden", true)
	random := rand.New(rand.NewPCG(seed, 0))
	examine(b.root, b.cacheDir, "nothing")
	for range 24 {
		edit := b.editAtRandom
		if random.IntN(2) == 0 {
			edit = b.editGoldenAtRandom
		}
		what, undo := edit(random)
		examine(b.root, b.cacheDir, what)
		if undo != nil {
			undo()
			examine(b.root, b.cacheDir, "undoing "+what)
		}
	}
}

func (b bench) editGoldenAtRandom(random *rand.Rand) (what string, undo func()) {
	const claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: web}\nspec: {}\n"
	folder := "golden/" + []string{"a", "b"}[random.IntN(2)]
	name := folder + "/web/configmap_web_" + []string{"one", "web"}[random.IntN(2)] + ".yaml"
	moveAway := func(name string) (undo func()) {
		from := filepath.Join(b.root, name)
		to := filepath.Join(b.TempDir(), "away")
		require.NoError(b, os.Rename(from, to))
		return func() { require.NoError(b, os.Rename(to, from)) }
	}
	switch random.IntN(5) {
	case 0:
		b.render("golden", true)
		b.settleIn("golden")
		return "updating golden/", nil
	case 1:
		text, err := os.ReadFile(filepath.Join(b.root, name))
		require.NoError(b, err)
		b.write(name, strings.NewReplacer("own: v", "own: w", "value: v", "value: w").Replace(string(text)))
		return "an edit of the same size to " + name, nil
	case 2:
		return "deleting " + name, moveAway(name)
	case 3:
		b.write(folder+"/web/claim.yaml", claim)
		return "adding a claim to " + folder, nil
	default:
		return "deleting " + folder, moveAway(folder)
	}
}
