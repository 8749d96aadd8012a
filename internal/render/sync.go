package render

import "sluice.dev/sluice/internal/gitops"

// connect orders the bundles and, if the environment names an agent, prepares the objects for it.
func (r *run) connect() {
	var err error
	if r.graph, err = gitops.NewGraph(r.env, r.objects); !r.record(err, "") || r.env.Delivery.Sync == nil {
		return
	}
	input := r.input
	input.Objects = r.objects // Duplicates are settled by now.
	sync, warnings, err := gitops.Connect(r.env, r.graph, input)
	r.sync, r.findings = sync, append(r.findings, warnings...)
	r.record(err, "")
}
