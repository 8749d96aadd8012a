package prune_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
)

func TestSuccessorOfARemovedStatefulSet(t *testing.T) {
	set := func(bundle, namespace, name, claim, image string) *objects.Object {
		all, found := objects.Read("set.yaml", fmt.Appendf(nil, `{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: %s, name: %s},
 spec: {volumeClaimTemplates: [{metadata: {name: %s}}], template: {spec: {containers: [{name: main, image: %s}]}}}}`, namespace, name, claim, image))
		require.Empty(t, found)
		all[0].Bundle = bundle
		return all[0]
	}
	removed := set("shop", "shop", "main-db", "data", "postgres")
	sameName := set("other", "other", "main-db", "data", "mysql")
	sameBundle := set("shop", "other", "b", "data", "mysql")
	sameProgram := set("other", "shop", "c", "data", "postgres")
	sameClaims := set("other", "shop", "db", "data-main", "mysql")
	stranger := set("other", "other", "a", "data", "postgres")
	for name, c := range map[string]struct {
		added []*objects.Object
		want  *objects.Object
	}{
		"by name first":       {[]*objects.Object{stranger, sameProgram, sameBundle, sameName}, sameName},
		"then by bundle":      {[]*objects.Object{stranger, sameProgram, sameBundle}, sameBundle},
		"then by program":     {[]*objects.Object{stranger, sameProgram}, sameProgram},
		"the first of equals": {[]*objects.Object{set("shop", "other", "z", "data", "mysql"), sameBundle}, sameBundle},
		"nothing in common":   {[]*objects.Object{stranger}, nil},
		"claims taken over":   {[]*objects.Object{sameName, sameClaims}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			upgrade := prune.NewUpgrade([]*objects.Object{removed}, c.added, agent.Flux, nil)
			assert.Same(t, c.want, upgrade.Removal(removed).Successor)
		})
	}
}
