package scale

import (
	"encoding/json"
	"list"

	"sluice.dev/sluice/cue/kube"
)

_configMap: "spectrum-scale-config"

// Sorted, so that the order of the values cannot restart the driver.
_ids: list.SortStrings([for id, _ in #values.clusters {id}])

objects: ConfigMap: (_configMap): data: "spectrum-scale-config.json": json.Indent(json.Marshal({
	localScaleCluster: [if #values.localCluster != _|_ {#values.localCluster}, for id in _ids {id}, ""][0]
	clusters: [for clusterID in _ids let c = #values.clusters[clusterID] {
		id:            clusterID
		secrets:       c.secret.name
		secureSslMode: !c.insecureSkipTLSVerify
		if c.caConfigMap != _|_ {cacert: c.caConfigMap}
		restApi: [for host in c.guiHosts {guiHost: host, guiPort: c.guiPort}]
	}]
}), "", "  ")

for c in #values.clusters {
	let login = kube.#Secret & {ref: c.secret, namespace: #instance.namespace, keys: ["username", "password"]}
	objects:  login.objects
	requires: login.requires
	if c.caConfigMap != _|_ {
		requires: existing: ConfigMap: "\(#instance.namespace)/\(c.caConfigMap)": keys: [c.caConfigMap]
	}
}

// Where the driver looks for its settings, and for each cluster's login and CA.
_configFiles: [
	{volume: {name: "config", configMap: name: _configMap}, path: "/var/lib/ibm/config"},
	for id in _ids {
		volume: {name: "\(id)-secret", secret: secretName: #values.clusters[id].secret.name}
		path: "/var/lib/ibm/\(id)-secret"
	},
	for id in _ids if #values.clusters[id].caConfigMap != _|_ {
		volume: {name: "\(id)-cacert", configMap: name: #values.clusters[id].caConfigMap}
		path: "/var/lib/ibm/ssl/public/\(id)-cacert"
	},
]
