package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/gitops"
	"sluice.dev/sluice/internal/render"
)

// An Order is the order in which an environment's bundles are applied, and the reasons for it. Environments share it, so nobody may change it.
type Order struct {
	Bundles []string
	// Edges have no positions.
	Edges []gitops.Edge
}

// An orderCache writes and reads each distinct order once in a run. Both are by its digest.
type orderCache struct {
	kept     memo.Value[string, struct{}]
	recalled memo.Value[string, *Order]
}

// Order returns the order of the environment's bundles. If the cache does not have it, it renders them again.
func (r *Rendered) Order(ctx context.Context) (Order, error) {
	if r.Cached {
		if order := r.cache.recallOrder(r.record.Order); order != nil {
			return *order, nil
		}
	}
	result, _, err := r.Result(ctx)
	if err != nil {
		return Order{}, err
	}
	return orderOf(result), nil
}

func orderOf(result *render.Result) Order {
	order := Order{Bundles: result.Bundles, Edges: slices.Clone(result.Edges)}
	for i := range order.Edges {
		order.Edges[i].Pos = doc.Pos{}
	}
	return order
}

// keepOrder stores an order, and returns its digest.
func (c *renderCache) keepOrder(order Order) string {
	text, _ := json.Marshal(order) // Strings and numbers always encode.
	sum := sha256.Sum256(text)
	digest := hex.EncodeToString(sum[:16])
	c.orders.kept.Get(digest, func() struct{} {
		c.store.Put(c.key("order", digest), text)
		return struct{}{}
	})
	return digest
}

func (c *renderCache) recallOrder(digest string) *Order {
	return c.orders.recalled.Get(digest, func() *Order {
		order := &Order{}
		if !c.get(c.key("order", digest), order) {
			return nil
		}
		return order
	})
}
