package scale

import "sluice.dev/sluice/cue/csi"

_defaults: [for name, class in #values.storageClasses if class.default {name}]

_mistakes: [
	for name, _ in #values if name =~ "^(attacher|provisioner|resizer|snapshotter)NodeSelector$" {
		"\(name) is retired, since the sidecars share one pod: use controllerNodeSelector"
	},
	for label, value in #values.controllerNodeSelector for needed, other in _pluginNodes if label == needed && value != other {
		"controllerNodeSelector asks for \(label)=\(value), but the sidecars need the node plugin, which runs where \(label)=\(other)"
	},
	// Only a render names the instance, so `cue vet` passes on the bundle alone.
	if #instance.name != _|_ if len(#values.clusters) == 0 {
		"values.clusters is empty: add your Scale cluster under its id, with guiHosts, secret and caConfigMap"
	},
	if len(#values.clusters) > 1 if #values.localCluster == _|_ {
		"with several clusters, localCluster must give the id of the one that the nodes belong to"
	},
	if #values.localCluster != _|_ if #values.clusters[#values.localCluster] == _|_ {
		"localCluster \(#values.localCluster) is not among values.clusters"
	},
	for id, c in #values.clusters if (c.caConfigMap != _|_) == c.insecureSkipTLSVerify {
		"cluster \(id) needs either caConfigMap, to verify its GUI, or insecureSkipTLSVerify: true"
	},
	if #values.consistencyGroupPrefix == _|_
	for name, class in #values.storageClasses for key, value in class.parameters if key == "version" && value == "2" {
		"the class \(name) has version 2, which needs a consistencyGroupPrefix"
	},
	if len(_defaults) > 1 {
		"the classes \(_defaults[0]) and \(_defaults[1]) are both the default: keep one"
	},
	for reason in (csi.#Conflicts & {
		cluster: #cluster
		driver:  _driverName
		classes: [for name, _ in #values.storageClasses {name}]
		default:    len(_defaults) > 0
		notDefault: "storageClasses.\([for name in _defaults {name}, ""][0]).default to false"
	}).reasons {reason},
]

if len(_mistakes) > 0 {
	_refused: error("\(_mistakes[0])")
}
