package gitops_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	cronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: shop}}`
	ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop}, spec: {ingressClassName: nginx}}`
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
		"take Helm's weight for a wave that is no number": {
			bundles{"a": {strings.Replace(annotated(settings, "sync-wave", "soon"), "annotations: {", `annotations: {helm.sh/hook-weight: "7", `, 1)}},
			map[string]string{"ConfigMap/settings": "7"},
		},
		"hold a claim for its first consumer": {
			bundles{"a": {claim}, "b after a": {deployment("db", mountsClaim)}, "c after b": {settings}},
			map[string]string{"PersistentVolumeClaim/data": "100", "Deployment/db": "100"},
		},
		"put a claim with no consumer last": {
			bundles{"a": {claim}, "b after a": {settings}},
			map[string]string{"PersistentVolumeClaim/data": "1000000", "ConfigMap/settings": "1000000"},
		},
		"put a set's own claim with the set": {
			bundles{"a": {
				strings.Replace(claim, "name: data", "name: data-db-0", 1),
				`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}, spec: {template: {spec: {}}, volumeClaimTemplates: [{metadata: {name: data}}]}}`,
			}, "b after a": {settings}},
			map[string]string{"PersistentVolumeClaim/data-db-0": "0"},
		},
		"put last what may never be healthy": {
			bundles{"a": {job("manual", "suspend: true,", ""), cronJob, ingress, deployment("web", "")}, "b after a": {annotated(settings, "sync-wave", "5")}},
			map[string]string{"Deployment/web": "0", "Job/manual": "1000000", "CronJob/nightly": "1000000", "Ingress/web": "1000000"},
		},
		"keep hooks in their bundle's place": {
			bundles{"db": {settings}, "a after db": {hook(job("migrate", "", ""), "before", 0, ""), deployment("web", ""), hook(job("late", "", ""), "after", 0, "")}},
			map[string]string{"ConfigMap/settings": "0", "Job/migrate": "100", "Deployment/web": "200", "Job/late": "300"},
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

func TestAnIngressOfTheClustersOwnControllerKeepsItsWave(t *testing.T) {
	f := newFixture(t, "argocd", bundles{"a": {ingress}, "b after a": {settings}})
	f.env.Cluster.Ingress.Class = "nginx"
	assert.Equal(t, "0", f.connect(t).annotation(t, "Ingress/web", "argocd.argoproj.io/sync-wave"))
}

func TestPerBundleJoinsOnlyWhatAfterOrders(t *testing.T) {
	f := newFixture(t, "argocd", bundles{
		"_namespaces": {namespace}, "op": {crd}, "db": {queue}, "web after db": {deployment("web", ""), hook(job("migrate", "", ""), "before", 0, "")},
	})
	f.env.Delivery.Sync.Applications = "per-bundle"
	c := f.connect(t)
	got := map[string][]string{}
	for _, o := range c.tree.SyncObjects() {
		for _, source := range o.Get("spec", "sources").Items() {
			got[o.Name()] = append(got[o.Name()], source.Get("path").Str())
		}
	}
	assert.Equal(t, map[string][]string{
		"prod.sync": {"_sync"}, "prod.namespaces": {"_namespaces"}, "prod-op": {"op"}, "prod-db-web-ed160064.group": {"db", "web"},
	}, got)
	assert.Equal(t, "PruneLast=true", c.annotation(t, "Application/prod.sync", "argocd.argoproj.io/sync-options"))
	assert.Equal(t, "web", c.folderOf("job"))
	assert.True(t, c.tree.PrunesByFolder())
}

func TestArgoCDWarnsOfWhatItWouldSkip(t *testing.T) {
	lease := `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: leader, namespace: shop}}`
	c := newFixture(t, "argocd", bundles{"a": {lease}}).connect(t)
	require.Len(t, c.warnings, 1)
	assert.Contains(t, c.warnings[0].Message, "skips every Lease")
}

func TestArgoCDWarnsOfAWaitForARenamedJob(t *testing.T) {
	const expires = "ttlSecondsAfterFinished: 0,"
	c := newFixture(t, "argocd", bundles{"a": {
		job("migrate", expires, ""), annotated(job("own", expires, ""), "hook", "PreSync"),
		deployment("web", "initContainers: [{command: [kubectl, wait, job/migrate]}]"),
	}}).connect(t)
	require.Len(t, c.warnings, 1)
	assert.Equal(t, "wait for the Job by a label", c.warnings[0].Fix)
	assert.NotNil(t, c.spec(t, "Job/own").Get("ttlSecondsAfterFinished"), "Argo CD's own hook keeps its name, and expires")
}
