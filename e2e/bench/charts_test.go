package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, writeFile(filepath.Join(dir, name), []byte(text)))
	}
	return dir
}

func TestEachChartGetsItsValuesForTheEnvironment(t *testing.T) {
	f, err := newChartFleet(t.TempDir(), folderOf(t, map[string]string{
		"dns/Chart.yaml": "", "dns.values.yaml": "owner: ${ENVIRONMENT}\nid: ${NUMBER}\nreplicas: ${TIER}", "cert-manager-v1.19.0.tgz": "", "notes/README.md": "",
	}), 5)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(f.dir, "charts", "cert-manager-v1.19.0.tgz"))
	env, err := f.environment(4)
	require.NoError(t, err)
	assert.Equal(t, []release{
		{Name: "cert-manager", Namespace: "cert-manager", File: "cert-manager-v1.19.0.tgz", Values: "{}"},
		{Name: "dns", Namespace: "dns", File: "dns", Values: `{"id":4,"owner":"site-0004","replicas":2}`},
	}, env.Releases)
}

func TestAnEditChangesOneEnvironmentWhateverTheValues(t *testing.T) {
	for _, values := range []string{"", "replicas: ${TIER}", "id: ${NUMBER}"} {
		f, err := newChartFleet(t.TempDir(), folderOf(t, map[string]string{"dns/Chart.yaml": "", "dns.values.yaml": values}), 2)
		require.NoError(t, err)
		unedited := *f
		require.NoError(t, f.edit())
		for index := range f.size {
			before, err := unedited.environment(index)
			require.NoError(t, err)
			after, err := f.environment(index)
			require.NoError(t, err)
			assert.Equal(t, index == editedEnvironment, before.Releases[0] != after.Releases[0], values)
		}
	}
}

func TestAWrongFolderOfChartsIsRefused(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"holds no chart":      {"README.md": ""},
		"the chart dns twice": {"dns/Chart.yaml": "", "dns-1.0.0.tgz": ""},
		"no chart named dsn":  {"dns/Chart.yaml": "", "dsn.values.yaml": ""},
		"dns.values.yaml: ":   {"dns/Chart.yaml": "", "dns.values.yaml": "a: ["},
	} {
		_, err := newChartFleet(t.TempDir(), folderOf(t, files), 1)
		assert.ErrorContains(t, err, want)
	}
}
