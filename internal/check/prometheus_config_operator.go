package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// ignoredAnnotations finds scrape annotations where the only scraper in sight is the operator's Prometheus, which reads monitors instead.
func ignoredAnnotations(x *index) {
	servers := slices.Concat(x.ofKind(prometheusGroup, "Prometheus"), x.ofKind(prometheusGroup, "PrometheusAgent"))
	if len(servers) == 0 || len(x.ofKind(prometheusGroup, "ScrapeConfig")) > 0 ||
		slices.ContainsFunc(servers, func(o *objects.Object) bool { return o.Get("spec", "additionalScrapeConfigs").IsSet() }) {
		return
	}
	if x.runnerOf("vmagent", "alloy", "grafana-agent", "opentelemetry-collector", "datadog", "telegraf") != nil {
		return
	}
	settled := monitoredPods(x, slices.Concat(x.ofKind(prometheusGroup, "ServiceMonitor"), x.ofKind(prometheusGroup, "PodMonitor")))
	report := func(o *objects.Object, at *doc.Node, monitor string) {
		x.report(o.Errorf(PrometheusConfig, at, "The %s is run by the operator, which ignores this annotation, and no monitor in sight selects these pods. They would not be scraped.", servers[0].Blame()).
			WithFixf("add a %s with the labels that the %s selects", monitor, servers[0].Kind()).AsWarning())
	}
	for _, w := range x.workloads {
		if at := w.annotations.Get(scrapeAnnotation); at.Text() == "true" && !w.IsOperatorPod() && !settled[w.Object] {
			settled[w.Object] = true
			report(w.Object, at, "PodMonitor")
		}
	}
	for _, service := range x.ofKind("", "Service") {
		at := service.Get("metadata", "annotations", scrapeAnnotation)
		if at.Text() == "true" && slices.ContainsFunc(x.podsBehind(service), func(w *workload) bool { return !settled[w.Object] }) {
			report(service, at, "ServiceMonitor")
		}
	}
}

// monitoredPods returns the workloads that monitors select, directly or through a Service.
func monitoredPods(x *index, monitors []*objects.Object) map[*objects.Object]bool {
	monitored := map[*objects.Object]bool{}
	pool := newCandidates(x)
	for _, monitor := range monitors {
		for _, chosen := range selectionsOf(monitor) {
			for _, picked := range pool.pickedBy(chosen) {
				monitored[picked] = true
				if picked.Is("", "Service") {
					for _, w := range x.podsBehind(picked) {
						monitored[w.Object] = true
					}
				}
			}
		}
	}
	return monitored
}
