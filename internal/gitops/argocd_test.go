package gitops_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func annotated(manifest, key, value string) string {
	return strings.Replace(manifest, "metadata: {", `metadata: {annotations: {argocd.argoproj.io/`+key+`: "`+value+`"}, `, 1)
}

func TestApplicationManagesTheTreeAndItself(t *testing.T) {
	f := newFixture(t, "argocd", bundles{"a": {settings}})
	f.env.Delivery.Git.URL, f.env.Delivery.Git.Path = "https://bot:MARKER@git.example.com/a.git", "clusters/prod"
	c := f.connect(t)
	assert.JSONEq(t, `[{"repoURL": "https://git.example.com/a.git", "targetRevision": "main", "path": "clusters/prod"},
		{"repoURL": "https://git.example.com/a.git", "targetRevision": "main", "path": "clusters/prod/_sync"}]`, c.spec(t, "Application/prod").Get("sources").String())
	assert.Contains(t, c.spec(t, "Application/prod").Get("syncPolicy", "syncOptions").Strs(), "ServerSideApply=true")
	assert.Nil(t, c.objects["Application/prod"].Get("metadata", "finalizers"))

	f.env.Delivery.Sync.From = "oci"
	assert.JSONEq(t, `{"repoURL": "oci://registry.example.com/prod", "targetRevision": "stable", "path": "."}`,
		f.connect(t).spec(t, "Application/prod").Get("sources").Items()[0].String())
}

func TestWaves(t *testing.T) {
	for name, test := range map[string]struct {
		bundles bundles
		waves   map[string]string
	}{
		"follow the steps": {
			bundles{"_namespaces": {namespace}, "a": {crd, deployment("operator", ""), queue}, "b after a": {settings}},
			map[string]string{"Namespace/shop": "0", "Deployment/operator": "100", "Queue/jobs": "200", "ConfigMap/settings": "300"},
		},
		"keep a bundle's own within its band": {
			bundles{"a": {annotated(settings, "sync-wave", "70")}, "b after a": {annotated(class, "sync-wave", "-70")}},
			map[string]string{"ConfigMap/settings": "70", "StorageClass/disks": "930"},
		},
		"hold a claim for its first consumer": {
			bundles{"a": {claim}, "b after a": {deployment("db", mountsClaim)}, "c after b": {settings}},
			map[string]string{"PersistentVolumeClaim/data": "100", "Deployment/db": "100"},
		},
		"put a claim with no consumer last": {
			bundles{"a": {claim}, "b after a": {settings}},
			map[string]string{"PersistentVolumeClaim/data": "100"},
		},
		"hold a pod for the class of its claim": {
			bundles{"a": {claim, deployment("db", mountsClaim), settings}, "b after a": {class}},
			map[string]string{"ConfigMap/settings": "0", "PersistentVolumeClaim/data": "100", "Deployment/db": "100"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newFixture(t, "argocd", test.bundles).connect(t)
			for object, want := range test.waves {
				assert.Equal(t, want, c.annotation(t, object, "argocd.argoproj.io/sync-wave"), object)
			}
		})
	}
}

func TestNoPruneJoinsTheSyncOptions(t *testing.T) {
	for stated, want := range map[string]string{
		"":                            "Prune=false,Delete=false",
		"Delete=false,Prune=false":    "Delete=false,Prune=false",
		"Validate=false, Prune=true":  "Validate=false,Prune=false,Delete=false",
		"PruneLast=true,Delete=false": "PruneLast=true,Delete=false,Prune=false",
	} {
		c := newFixture(t, "argocd", bundles{"a": {annotated(claim, "sync-options", stated), settings}}).connect(t)
		assert.Equal(t, want, c.annotation(t, "PersistentVolumeClaim/data", "argocd.argoproj.io/sync-options"))
		assert.Empty(t, c.annotation(t, "ConfigMap/settings", "argocd.argoproj.io/sync-options"))
	}
}

func TestArgoCDIgnoresNoSettingSilently(t *testing.T) {
	f := newFixture(t, "argocd", bundles{"a": {settings}})
	sync := f.env.Delivery.Sync
	sync.SecretRef = "login"
	warnings := f.connect(t).warnings
	require.Len(t, warnings, 1)
	assert.Equal(t, "delivery.sync.secretRef", warnings[0].Field)
	sync.DecryptionSecret = "age"
	assert.Equal(t, "delivery.sync.decryptionSecret", f.refusal(t).Field)
	sync.PublicKey = "key"
	assert.Equal(t, "delivery.sync.publicKey", f.refusal(t).Field)
}
