package immutable

import (
	"encoding/base64"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/rbac"
)

func configMap(c *comparison) {
	if c.before.Get("immutable").IsTrue() {
		frozen(c, "immutable", "data", "binaryData")
	}
}

func secret(c *comparison) {
	c.fixedOr("type", doc.String("Opaque"))
	if !c.before.Get("immutable").IsTrue() {
		return
	}
	// The server moves stringData to data, where an entry then outlives its removal from stringData.
	c.after = withStringData(c.after, c.after.Get("stringData"), true)
	c.after = withStringData(c.after, c.before.Get("stringData"), false)
	c.before = withStringData(c.before, c.before.Get("stringData"), true)
	decodeAs[map[string][]byte](c, "data")
	frozen(c, "immutable", "data")
}

func withStringData(root, entries *doc.Node, overwrite bool) *doc.Node {
	for _, entry := range entries.Fields() {
		if overwrite || !root.Get("data", entry.Key).IsSet() {
			root = root.Set(doc.String(base64.StdEncoding.EncodeToString([]byte(entry.Value.Str()))), "data", entry.Key)
		}
	}
	return root
}

func frozen(c *comparison, fields ...string) {
	for _, field := range fields {
		c.fixedBecause(field, fmt.Sprintf("the %s was released with `immutable: true`", c.kind))
	}
}

func binding(c *comparison) {
	c.fill("roleRef.apiGroup", doc.String(rbac.Group))
	c.fixed("roleRef")
}

func priorityClass(c *comparison) {
	c.fixedOr("value", doc.Int(0))
	c.fixedOr("preemptionPolicy", doc.String("PreemptLowerPriority"))
}

func resourceQuota(c *comparison) {
	if before, after := c.get("spec.scopes"); !containsAll(before, after) || !containsAll(after, before) {
		c.fixed("spec.scopes")
	}
}

func definition(c *comparison) {
	c.fixed("spec.scope", "spec.names.kind")
	before, after := c.get("spec.versions")
	for _, version := range before.Items() {
		if name := version.Get("name").Str(); version.Get("storage").IsTrue() && after.Find("name", name) == nil {
			c.add(Change{
				Path: pathOf("spec.versions"), Old: namesOf(before), New: namesOf(after),
				Reason: name + " must stay listed until its objects are migrated and it has left status.storedVersions",
			})
		}
	}
}

func namesOf(list *doc.Node) *doc.Node {
	return doc.List(slices.Collect(list.All(doc.Each, "name"))...)
}
