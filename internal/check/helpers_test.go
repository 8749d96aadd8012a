package check_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/yamlio"
)

// A scenario is some manifests on a cluster, and what one rule must say of them.
type scenario struct {
	// facts is YAML with the fields of `cluster`. The platform defaults to kind, and the version to 1.34.
	facts     string
	manifests string
	baseline  string
	// cluster holds the manifests of the fact `objects`.
	cluster string
	// policies holds the manifests of `checks.policies`.
	policies string
	requires []check.Requirement
	// images is YAML in the form of the lock's imageMetadata.
	images string
	// want holds, for each finding of the rule, text that "SEVERITY KIND/NAME FIELD: MESSAGE FIX" contains.
	want []string
}

// runScenarios also holds every finding to having a line and a fix, and to being the same when the scenarios share their nodes.
func runScenarios(t *testing.T, rule findings.Rule, scenarios map[string]scenario) {
	t.Helper()
	checker := new(check.Checker)
	shared := sharedNodes{}
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		s := scenarios[name]
		t.Run(name, func(t *testing.T) {
			shared.changeNoFinding(t, checker, s.input(t))
			var got []string
			for _, f := range checker.Check(s.input(t)).Findings.Sorted() {
				if f.Rule == rule {
					got = append(got, string(f.Severity)+" "+f.Object.Kind+"/"+f.Object.Name+" "+f.Field+": "+f.Message+" "+f.Fix)
					assert.NotZero(t, f.Line, f.Message)
					assert.NotEmpty(t, f.Fix, f.Message)
				}
			}
			require.Len(t, got, len(s.want), strings.Join(got, "\n"))
			for i, want := range s.want {
				assert.Contains(t, got[i], want)
			}
		})
	}
}

func (s scenario) input(t testing.TB) check.Input {
	t.Helper()
	var policies []check.TeamPolicies
	if s.policies != "" {
		policies = []check.TeamPolicies{{Objects: read(t, "policies.yaml", s.policies), Pos: doc.Pos{File: "env.cue", Line: 1}}}
	}
	return check.Input{
		Policies: policies,
		Objects:  read(t, "new.yaml", s.manifests), Cluster: factsOf(t, s.facts), Baseline: read(t, "old.yaml", s.baseline), Requirements: s.requires,
		ClusterObjects: read(t, "cluster.yaml", s.cluster),
		Images:         catalogOf(t, s.images),
	}
}

func read(t testing.TB, file, text string) []*objects.Object {
	t.Helper()
	all, found := objects.Read(file, []byte(text))
	require.Empty(t, found)
	return all
}

func factsOf(t testing.TB, text string) *cluster.Facts {
	t.Helper()
	stated, err := yamlio.ReadOne("facts.yaml", []byte(text))
	require.NoError(t, err)
	for key, fallback := range map[string]string{"platform": "kind", "kubernetes": "1.34"} {
		stated = stated.Set(doc.String(cmp.Or(stated.Get(key).Str(), fallback)), key)
	}
	facts, err := project.Facts(stated)
	require.NoError(t, err)
	return facts
}

// join makes one file of several documents.
func join(documents ...string) string { return strings.Join(documents, "\n---\n") }

// finds is a scenario on kind with these findings, or with none.
func finds(manifests string, want ...string) scenario {
	return scenario{manifests: manifests, want: want}
}

func (s scenario) given(facts string) scenario {
	s.facts = facts
	return s
}

func (s scenario) beside(clusterObjects ...string) scenario {
	s.cluster = join(clusterObjects...)
	return s
}

// edited replaces the first old in manifests, and panics if there is none.
func edited(manifests, old, replacement string) string {
	if !strings.Contains(manifests, old) {
		panic("the manifests lack " + old)
	}
	return strings.Replace(manifests, old, replacement, 1)
}

const (
	plainContainer = "containers: [{name: main, image: example.com/main:1}]"
	addOnFacts     = `apis: {cert-manager.io/v1: true, networking.istio.io/v1: true, security.istio.io/v1: true, monitoring.coreos.com/v1: true, external-secrets.io/v1: true,
  keda.sh/v1alpha1: true, autoscaling.k8s.io/v1: true, metrics.k8s.io/v1beta1: true, postgresql.cnpg.io/v1: true, pki.example.com/v1: true, snapshot.storage.k8s.io/v1: true}`
)

// withAddOns gives the scenarios that state no facts a cluster that serves the common add-ons.
func withAddOns(scenarios map[string]scenario) map[string]scenario {
	for name, s := range scenarios {
		if s.facts == "" {
			s.facts = addOnFacts
			scenarios[name] = s
		}
	}
	return scenarios
}

func catalogOf(t testing.TB, text string) images.Catalog {
	t.Helper()
	if text == "" {
		return nil
	}
	root, err := yamlio.ReadOne("sluice.lock", []byte(text))
	require.NoError(t, err)
	var catalog images.Catalog
	require.NoError(t, doc.Decode(root, &catalog))
	return catalog
}
