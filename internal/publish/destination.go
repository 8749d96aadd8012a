package publish

import (
	"context"

	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/store/oci"
)

// A destination changes in one atomic step: a git branch, a tag of a registry, or an OCI layout. It records outcomes in its deliveries.
type destination interface {
	// recognize finds the recalled trees that are there already, and reads nothing if it has none.
	recognize(ctx context.Context)
	// inspect reads what is there, and writes nothing.
	inspect(ctx context.Context)
	// admit asks the gates about what inspect has read.
	admit(ctx context.Context)
	// write does nothing if inspect failed.
	write(ctx context.Context)
}

func group(deliveries []*delivery, puller *Puller) []destination {
	options := puller.Options
	var destinations []destination
	branches := map[location.BranchKey]*branchDestination{}
	layouts := map[string]*layoutDestination{}
	late := &lateRenderer{render: options.Render, rendered: map[string]Release{}}
	for _, d := range deliveries {
		d.puller = puller
		if d.to.Kind() == location.KindRegistry {
			destinations = append(destinations, &tagDestination{delivery: d, options: options.OCI})
			continue
		}
		if dir := d.to.Address(); d.to.Kind() == location.KindLayout {
			if layouts[dir] == nil {
				layouts[dir] = &layoutDestination{batch: oci.NewBatch(dir)}
				destinations = append(destinations, layouts[dir])
			}
			tag := &tagDestination{delivery: d, options: options.OCI}
			tag.options.Batch = layouts[dir].batch
			layouts[dir].tags = append(layouts[dir].tags, tag)
			continue
		}
		key := d.to.BranchKey()
		if branches[key] == nil {
			branches[key] = &branchDestination{options: options.Git, puller: puller, late: late}
			destinations = append(destinations, branches[key])
		}
		branches[key].deliveries = append(branches[key].deliveries, d)
	}
	return destinations
}
