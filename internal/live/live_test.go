package live

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/yamlio"
)

func parse(t *testing.T, texts ...string) (all []*objects.Object) {
	t.Helper()
	for _, text := range texts {
		root, err := yamlio.ReadOne("test.yaml", []byte(text))
		require.NoError(t, err)
		all = append(all, &objects.Object{Root: root})
	}
	return all
}

func kubeconfig(t *testing.T, text string) Target {
	t.Helper()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return Target{Kubeconfig: file}
}

func serve(t *testing.T, handler http.HandlerFunc) Target {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return kubeconfig(t, fmt.Sprintf("current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\nclusters: [{name: a, cluster: {server: %q}}]", server.URL))
}

func TestAKubeconfigMustNameTheServer(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "no kubeconfig names a cluster",
		"current-context: a": `no context "a"`,
		"current-context: a\ncontexts: [{name: a, context: {cluster: b}}]": "names no server",
	} {
		_, _, err := kubeconfig(t, text).load()
		assert.ErrorContains(t, err, want)
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	late := errors.New("too late")
	_, err := Connect(ctx, serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel(late)
		<-r.Context().Done()
	}))
	assert.ErrorIs(t, err, late)
}

func TestNoWriteLeavesTheClient(t *testing.T) {
	c, err := Connect(t.Context(), serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"gitVersion": "v1.34.0"}`)
	}))
	require.NoError(t, err)
	for _, verb := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		assert.ErrorContains(t, c.paths.Verb(verb).AbsPath("/api/v1/namespaces/a").Do(t.Context()).Error(), "could change the cluster")
	}
}

func TestPlatforms(t *testing.T) {
	for _, s := range signs {
		assert.Contains(t, project.Platforms(), s.platform)
	}
	for _, test := range []struct{ want, version, api, node string }{
		{"kubernetes", "v1.34.0", "v1", "{spec: {providerID: 'aws:///a/i-1'}}"},
		{"eks", "v1.33.4-eks-e386d34", "v1", "{}"},
		{"rke2", "v1.33.4+rke2r1", "k3s.cattle.io/v1", "{}"},
		{"openshift", "v1.33.4", "config.openshift.io/v1", "{spec: {providerID: 'ibm://a'}}"},
		{"roks", "v1.33.4", "config.openshift.io/v1", "{metadata: {labels: {ibm-cloud.kubernetes.io/worker-id: a}}, spec: {providerID: 'ibm://a'}}"},
		{"crc", "v1.33.4", "config.openshift.io/v1", "{metadata: {name: crc}}"},
		{"gke-autopilot", "v1.34.1-gke.100", "v1", "{metadata: {name: gk3-shop-pool-1}}"},
		{"talos", "v1.34.0", "v1", "{status: {nodeInfo: {osImage: Talos (v1.11.0)}}}"},
	} {
		platform, _ := detectPlatform(test.version, []string{test.api}, parse(t, test.node))
		assert.Equal(t, test.want, platform)
	}
}

func TestHostIsLearntFromNodesThatAgree(t *testing.T) {
	const docker, containerd = "{status: {nodeInfo: {containerRuntimeVersion: 'docker://27'}}}", "{status: {nodeInfo: {osImage: Ubuntu 24.04}}}"
	assert.Equal(t, cluster.Host{RuntimeSocket: "/run/docker.sock"}, detectHost(parse(t, docker, docker), cluster.Host{}))
	assert.Equal(t, cluster.Host{}, detectHost(parse(t, docker, containerd), cluster.Host{}))
	assert.Equal(t, cluster.Host{Writable: []string{"/"}}, detectHost(parse(t, containerd), cluster.Host{Writable: []string{"/var"}}))
}

func TestPoolsIgnoreWhatIsPerNodeOrPassing(t *testing.T) {
	assert.Equal(t, map[string]cluster.NodePool{
		"control-plane": {Count: new(1), Labels: map[string]string{rolePrefix + "master": ""}},
		"worker":        {Count: new(2), Labels: map[string]string{"disk": "ssd"}},
		"worker-2":      {Count: new(1), Labels: map[string]string{"disk": "ssd"}, Taints: []cluster.Taint{{Key: "gpu", Effect: "NoSchedule"}}},
	}, poolsOf(parse(t,
		"{metadata: {name: a, labels: {node-role.kubernetes.io/master: ''}}}",
		"{metadata: {name: b, labels: {disk: ssd}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}",
		"{metadata: {name: c, labels: {disk: ssd, example.com/node: c, kubernetes.io/hostname: c.local}}}",
		"{metadata: {name: d, labels: {disk: ssd, example.com/node: d}}, spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}}",
	)))
}

func TestAPoolOffersWhatItsLargestNodeDoes(t *testing.T) {
	pools := poolsOf(parse(t,
		"{metadata: {name: a}, status: {allocatable: {cpu: 3920m, memory: 16Gi, hugepages-2Mi: '0'}}}",
		"{metadata: {name: b}, status: {allocatable: {cpu: '4', memory: 16000Mi, example.com/gpu: '1'}}}",
	))
	assert.Equal(t, map[string]string{"cpu": "4", "memory": "16Gi", "example.com/gpu": "1"}, pools["worker"].Allocatable)
}

func TestKubeletDirNeedsReadyPluginsThatAgree(t *testing.T) {
	plugin := func(root string, ready int) string {
		return fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, status: {numberReady: %d}, spec: {template: {spec: {containers: [{}], volumes: [{hostPath: {path: %q}}]}}}}",
			ready, root+"/plugins_registry/")
	}
	dir, _ := detectKubeletDir(nil, parse(t, plugin("/var/data/kubelet", 2), plugin("/var/lib/kubelet", 0)))
	assert.Equal(t, "/var/data/kubelet", dir)

	dir, how := detectKubeletDir(nil, parse(t, plugin("/a\nplatform: 1", 2), plugin("/b", 1)))
	assert.Empty(t, dir)
	assert.Contains(t, how, `"/a\nplatform: 1"`, "the cluster's text must not end a comment")
}

func TestNoStorageClassesReplacesTheProfiles(t *testing.T) {
	text, err := (&Capture{Facts: &cluster.Facts{Platform: "kind", Kubernetes: "1.34", StorageClasses: storageClassesOf(nil)}}).CUE()
	require.NoError(t, err)
	stated, err := project.ReadFacts("facts.cue", text, nil)
	require.NoError(t, err)
	facts, err := project.Facts(stated)
	require.NoError(t, err)
	assert.Empty(t, facts.StorageClasses)
}

func TestRefusalsQuoteNoContent(t *testing.T) {
	invalid := func(message string) metav1.Status {
		return metav1.Status{Reason: metav1.StatusReasonInvalid, Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: "spec", Message: message}}}}
	}
	for message, want := range map[string]string{
		`Invalid value: {"env":[{"value":"hunter2"}]}: field is immutable`:     "field is immutable",
		`Invalid value: core.PodTemplateSpec{V:"hunter2"}: field is immutable`: "field is immutable",
		"Forbidden: pod updates may not change fields\n- hunter2":              "Forbidden: pod updates may not change fields",
		`Invalid value: 80: port is taken`:                                     "Invalid value: 80: port is taken",
	} {
		assert.Equal(t, []Refusal{{"spec", want}}, refusalsIn(invalid(message), false))
	}
	for _, status := range []metav1.Status{invalid(`Invalid value: "hunter2"`), {Code: 400, Message: "a webhook dislikes hunter2"}} {
		assert.NotContains(t, fmt.Sprint(refusalsIn(status, true)), "hunter2")
	}
}

func TestACRDNameCannotLeaveTheFolder(t *testing.T) {
	assert.ErrorContains(t, writeCRDs(t.TempDir(), parse(t, "{metadata: {name: ../a}}")), "no name for a file")
}
