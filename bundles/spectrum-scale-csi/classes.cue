package scale

for name, class in #values.storageClasses {
	objects: StorageClass: (name): {
		if class.default {
			metadata: annotations: "storageclass.kubernetes.io/is-default-class": "true"
		}
		provisioner:          _driverName
		reclaimPolicy:        class.reclaimPolicy
		allowVolumeExpansion: true
		parameters: {
			volBackendFs: class.filesystem
			for key, value in class.parameters {(key): value}
		}
	}
}
