package check

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// PrometheusConfig names this rule.
const PrometheusConfig findings.Rule = "prometheus-config"

var prometheusConfigRule = Rule{
	ID: PrometheusConfig, run: prometheusConfig,
	Summary: "Prometheus would not load a rule file, or not scrape a target.",
}

const scrapeAnnotation = "prometheus.io/scrape"

// A scrapeConfig is a Prometheus configuration file in a ConfigMap.
type scrapeConfig struct {
	holder   *objects.Object
	at, root *doc.Node
}

func prometheusConfig(x *index) {
	var configs []scrapeConfig
	for _, o := range x.ofKind("", "ConfigMap") {
		if !holdsOf(o.Get("data"), "has scrape_configs", func(data *doc.Node) bool { return saysAny(data, "scrape_configs:") }) {
			continue
		}
		for _, file := range o.Get("data").Fields() {
			if root := prometheusFile(file.Value.Str(), "scrape_configs:"); root.Get("scrape_configs").Len() > 0 {
				configs = append(configs, scrapeConfig{o, file.Value, root})
			}
		}
	}
	if len(configs) > 0 {
		unscraped(x, configs)
	} else {
		ignoredAnnotations(x)
	}
	for _, w := range x.workloads {
		misplacedScrape(x, w)
		for _, container := range w.pod.Get("containers").Items() {
			if name, _ := programOf(container); name == "Prometheus" {
				unlistedRules(x, w, container)
			}
		}
	}
}

// prometheusFile parses content only if it has the sign. It is nil otherwise, and for what is not YAML.
func prometheusFile(content, sign string) *doc.Node {
	if !strings.Contains(content, sign) {
		return nil
	}
	root, err := yamlio.ReadOne("", []byte(content))
	if err != nil {
		return nil
	}
	return root
}

func unlistedRules(x *index, w *workload, container *doc.Node) {
	files := x.mountedFiles(w, container)
	configPath := path.Clean(cmp.Or(flagNamed(container, "config.file").value, "/etc/prometheus/prometheus.yml"))
	i := slices.IndexFunc(files, func(file mountedFile) bool { return file.path == configPath })
	if i < 0 {
		return
	}
	config := prometheusFile(files[i].content, ":")
	listed := func(file mountedFile) bool {
		return slices.ContainsFunc(config.Get("rule_files").Strs(), func(pattern string) bool {
			if !path.IsAbs(pattern) {
				pattern = path.Join(path.Dir(configPath), pattern)
			}
			matches, err := path.Match(pattern, file.path)
			return matches || err != nil
		})
	}
	for _, file := range files {
		// A file may be mounted twice.
		loaded := slices.ContainsFunc(files, func(other mountedFile) bool {
			return other.holder == file.holder && other.at == file.at && listed(other)
		})
		if config != nil && !loaded && prometheusFile(file.content, "expr:").Get("groups").Len() > 0 {
			x.report(file.holder.Errorf(PrometheusConfig, file.at, "These rules are mounted at %s, which rule_files in %s does not list, so Prometheus would never load them.", file.path, configPath).
				WithFixf("add %s to rule_files, or move the rules to a file that it lists", file.path).AsWarning())
		}
	}
}

// annotationRole returns "pod" or "service" for a job that keeps only what has the scrape annotation, and "" for any other.
func annotationRole(job *doc.Node) string {
	for _, step := range job.Get("relabel_configs").Items() {
		for _, role := range []string{"pod", "service"} {
			if step.Get("action").Str() == "keep" && step.Get("source_labels").Holds("__meta_kubernetes_"+role+"_annotation_prometheus_io_scrape") {
				return role
			}
		}
	}
	return ""
}

// unscraped holds the annotations against the jobs that read them.
func unscraped(x *index, configs []scrapeConfig) {
	// By role, the first configuration with such a job. The role "" is for jobs that find their targets in another way.
	readers := map[string]*scrapeConfig{}
	for i, config := range configs {
		for _, job := range config.root.Get("scrape_configs").Items() {
			role := annotationRole(job)
			readers[role] = cmp.Or(readers[role], &configs[i])
		}
	}
	reader := cmp.Or(readers["service"], readers["pod"])
	if reader == nil {
		return
	}
	asks := func(holder *doc.Node) bool {
		return holder.Get("metadata", "annotations", scrapeAnnotation).Text() == "true"
	}
	podAsks := func(w *workload) bool { return asks(w.Template()) }
	anyAsks := slices.ContainsFunc(x.allWorkloads(), podAsks)
	var applications []*objects.Object
	for _, service := range x.ofKind("", "Service") {
		pods := x.podsBehind(service)
		anyAsks = anyAsks || asks(service.Root)
		if len(pods) == 0 || strings.Contains(service.Name(), "prometheus") {
			continue
		}
		applications = append(applications, service)
		annotations := service.Get("metadata", "annotations")
		byService := asks(service.Root)
		byPod := slices.ContainsFunc(pods, podAsks)
		switch hint := cmp.Or(annotations.Get("prometheus.io/port"), annotations.Get("prometheus.io/path")); {
		case byService && readers["service"] != nil, byPod && readers["pod"] != nil:
		case byService:
			x.report(service.Errorf(PrometheusConfig, annotations.Get(scrapeAnnotation), "The jobs in the %s read this annotation only on pods, so they would not scrape this Service.", reader.holder.Blame()).
				WithFix("put the prometheus.io annotations on the pod template").AsWarning())
		case byPod:
			x.report(pods[0].Errorf(PrometheusConfig, pods[0].Template().Get("metadata", "annotations"), "The jobs in the %s read %s only on Services, so they would not scrape these pods.", reader.holder.Blame(), scrapeAnnotation).
				WithFixf("put the prometheus.io annotations on the %s", service.Blame()).AsWarning())
		case hint != nil && annotations.Get(scrapeAnnotation) == nil:
			anyAsks = true // This finding says more than the one below.
			x.report(service.Errorf(PrometheusConfig, hint, "The jobs in the %s keep only what has the annotation %s, so they would not scrape this Service.", reader.holder.Blame(), scrapeAnnotation).
				WithFixf("add the annotation %s: \"true\"", scrapeAnnotation).AsWarning())
		}
	}
	if !anyAsks && readers[""] == nil && len(applications) > 0 {
		where := "its pods' template"
		if readers["service"] != nil {
			where = "it"
		}
		x.report(reader.holder.Errorf(PrometheusConfig, reader.at, "Every job here keeps only what has the annotation %s, and nothing in sight has it, so not even the %s would be scraped.", scrapeAnnotation, applications[0].Blame()).
			WithFixf("for each Service that has metrics, annotate %s with %s: \"true\"", where, scrapeAnnotation).AsWarning())
	}
}

// misplacedScrape finds the annotation on a workload, from which its pods do not inherit it.
func misplacedScrape(x *index, w *workload) {
	at := w.Get("metadata", "annotations", scrapeAnnotation)
	if at.Text() != "true" || w.custom || w.annotations.Get(scrapeAnnotation) != nil {
		return
	}
	if !slices.ContainsFunc(x.traffic().servicesIn[w.Namespace()], func(service *objects.Object) bool {
		return annotationAt(service, scrapeAnnotation) != nil && slices.Contains(x.podsBehind(service), w)
	}) {
		x.report(w.Errorf(PrometheusConfig, at, "Prometheus reads this annotation on pods and Services, and not on a %s, so the pods would not be scraped.", w.Kind()).
			WithFix("move the prometheus.io annotations to the pod template").AsWarning())
	}
}
