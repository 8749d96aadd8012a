package check_test

import (
	"fmt"
	"testing"

	"sluice.dev/sluice/internal/check"
)

func manualClassOf(provisioner string) string {
	return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: manual}, provisioner: " + provisioner + ", volumeBindingMode: WaitForFirstConsumer}"
}

func TestVolumeBinding(t *testing.T) {
	const (
		manual = "storageClassName: manual,"
		named  = manual + "volumeName: disk,"
		many   = "accessModes: [ReadWriteMany],"
	)
	disk, byHand := podsVolume("disk", "5Gi", manual), manualClassOf("kubernetes.io/no-provisioner")
	claiming := func(size, more string) string { return join(disk, podsClaim("data", size, more)) }
	reserved := func(claim string) string {
		return join(podsVolume("disk", "5Gi", "claimRef: {namespace: shop, name: "+claim+"}"), podsClaim("data", "1Gi", podsOnce+named))
	}
	runScenarios(t, check.VolumeBinding, map[string]scenario{
		"a named volume":         {manifests: claiming("5Gi", podsOnce+named)},
		"too small":              {manifests: claiming("6Gi", podsOnce+named), want: []string{"error PersistentVolumeClaim/data spec.resources.requests.storage"}},
		"other modes":            {manifests: claiming("1Gi", many+named), want: []string{"offers only ReadWriteOnce"}},
		"a block device":         {manifests: claiming("1Gi", podsOnce+named+"volumeMode: Block"), want: []string{"volumeMode"}},
		"the default class":      {manifests: claiming("1Gi", podsOnce+"volumeName: disk"), want: []string{`the claim gets the default, "standard"`}},
		"named twice":            {manifests: join(claiming("1Gi", podsOnce+named), podsClaim("more", "1Gi", podsOnce+named)), want: []string{"error PersistentVolumeClaim/more"}},
		"named by replicas":      {manifests: join(disk, podsWithClaims("2", "1Gi", podsOnce+named)), want: []string{"All 2 replicas"}},
		"reserved for it":        {manifests: reserved("data")},
		"reserved for a replica": {manifests: join(podsVolume("disk", "5Gi", "claimRef: {namespace: shop, name: data-app-0}"), podsWithClaims("1", "1Gi", podsOnce+named))},
		"reserved for another":   {manifests: reserved("other"), want: []string{"shop/other"}},
		"found by class":         {manifests: claiming("1Gi", podsOnce+manual)},
		"none fits":              {manifests: claiming("6Gi", podsOnce+manual), want: []string{"warning PersistentVolumeClaim/data"}},
		"none is selected":       {manifests: claiming("1Gi", podsOnce+manual+"selector: {matchLabels: {a: b}}"), want: []string{"spec.selector"}},
		"too few":                {manifests: join(disk, podsWithClaims("3", "1Gi", podsOnce+manual)), want: []string{"1 of the 3 volumes"}},
		"none at all":            {manifests: join(byHand, podsClaim("data", "1Gi", podsOnce+manual)), want: []string{"0 of the 1 volume"}},
		"the cluster's class":    {cluster: byHand, manifests: podsClaim("data", "1Gi", podsOnce+manual)},
		"unread volumes":         {facts: "existing: {PersistentVolume: {big: {}}}", manifests: claiming("6Gi", podsOnce+manual)},
		"a shared disk":          {facts: "platform: gke", manifests: podsClaim("data", "1Gi", many), want: []string{"backed by Filestore"}},
		"other classes":          {facts: "{platform: gke, storageClasses: {standard-rwo: {default: true}}}", manifests: podsClaim("data", "1Gi", many)},
		"a shared raw disk":      {facts: "platform: gke", manifests: podsClaim("data", "1Gi", many+"volumeMode: Block")},
		"Rook's prefix":          {cluster: manualClassOf("rook-ceph.rbd.csi.ceph.com"), manifests: podsClaim("data", "1Gi", many+manual), want: []string{"CephFS"}},
		"a shared file system":   {cluster: manualClassOf("rook-ceph.cephfs.csi.ceph.com"), manifests: podsClaim("data", "1Gi", many+manual)},
		"no scheduler": {
			cluster: manualClassOf("example.com/disk"), want: []string{"bypasses the scheduler"},
			manifests: join(podsClaim("data", "1Gi", podsOnce+manual), podsOf("StatefulSet", "", podsMounting+"nodeName: a,", "")),
		},
	})
}

func TestManyClaimsAndVolumesArePaired(t *testing.T) {
	const manual = "storageClassName: manual,"
	paired := func(selector func(i int) string, want ...string) scenario {
		var documents []string
		for i := range 12 {
			volume := edited(podsVolume(fmt.Sprint("disk", i), "5Gi", manual), "}, spec", fmt.Sprintf(", labels: {disk: d%d}}, spec", i))
			documents = append(documents, volume, podsClaim(fmt.Sprint("data", i), "1Gi", podsOnce+manual+selector(i)))
		}
		return finds(join(documents...), want...)
	}
	selecting := func(disk int) string { return fmt.Sprintf("selector: {matchLabels: {disk: d%d}}", disk) }
	runScenarios(t, check.VolumeBinding, map[string]scenario{
		"any will do":       paired(func(int) string { return "" }),
		"each has its own":  paired(selecting),
		"two want the same": paired(func(i int) string { return selecting(min(i, 10)) }, "warning PersistentVolumeClaim/data11"),
	})
}

func TestAClaimThatWorkloadsShare(t *testing.T) {
	const cloud = "platform: gke"
	sharing := func(mode, first, second string) string {
		return join(podsClaim("data", "1Gi", "accessModes: ["+mode+"]"),
			podsOf("StatefulSet", "", podsMounting+first, ""), podsNamed("db", "StatefulSet", "", podsMounting+second, ""))
	}
	daemons := join(podsClaim("data", "1Gi", podsOnce), podsOf("DaemonSet", "", podsMounting, ""))
	runScenarios(t, check.VolumeBinding, map[string]scenario{
		"for one pod":         {manifests: sharing("ReadWriteOncePod", "", ""), want: []string{"error StatefulSet/db"}},
		"on different nodes":  {facts: cloud, manifests: sharing("ReadWriteOnce", "nodeName: a,", "nodeName: b,"), want: []string{"error StatefulSet/db"}},
		"on the same node":    {facts: cloud, manifests: sharing("ReadWriteOnce", "nodeName: a,", "nodeName: a,")},
		"kept apart":          {facts: cloud, manifests: sharing("ReadWriteOnce", podsApart(podsNode, "db", ""), ""), want: []string{"cannot share a node"}},
		"left to chance":      {facts: cloud, manifests: sharing("ReadWriteOnce", "", ""), want: []string{"warning StatefulSet/db"}},
		"kept together":       {facts: cloud, manifests: sharing("ReadWriteOnce", "", podsBeside("app", ""))},
		"drawn by the volume": {manifests: sharing("ReadWriteOnce", "", "")},
		"daemons":             {facts: "{platform: gke, " + podsThreeWorkers + "}", manifests: daemons, want: []string{"error DaemonSet/app"}},
		"one daemon":          {facts: "{platform: gke, nodes: {worker: {count: 1}}}", manifests: daemons},
	})
}
