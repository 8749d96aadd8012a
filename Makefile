VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
TESTFLAGS ?=
BENCHFLAGS ?=

# Each folder is named after its pins, so every clone with the same pins shares it.
CACHE      = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/sluice-tools
TOOLS      = $(CACHE)/$(shell git hash-object .ci/tools.txt | cut -c1-12)
AGENTS     = $(CACHE)/agents-$(shell cat $(sort $(wildcard e2e/agents/*/go.*)) | git hash-object --stdin | cut -c1-12)
NODE_TOOLS = $(CACHE)/node-$(shell git hash-object .ci/install-node-tools | cut -c1-12)
WITH_TOOLS = PATH="$(TOOLS)/bin:$(AGENTS)/bin:$$PATH"

# Only `release` sets compiler flags or CGO_ENABLED. The other targets share one
# set of compiled packages, and each further set costs minutes.

.PHONY: build test golden generate schemas tools packages agents e2e e2e-node bench lint release help

build: ## Build bin/sluice
	go build -ldflags "-X main.version=$(VERSION)" -o bin/ ./cmd/sluice

test: ## Run the tests that need only Go and git
	go test $(TESTFLAGS) ./...

golden: build ## Rewrite golden/ from the environments
	bin/sluice test --update

generate: ## Rewrite the files that copy a list from Go, CUE or the schemas
	SLUICE_UPDATE=1 go test -count=1 -run TestGeneratedFilesAreCurrent ./internal

schemas: packages ## Rewrite the embedded schemas of each Kubernetes minor, and the merge keys
	$(WITH_TOOLS) go run ./internal/check/openapi/generate internal/check/openapi/schemas
	$(MAKE) generate

tools: packages agents ## Install all that e2e and lint need, in your cache folder

packages: ## Install only the prebuilt tools
	@.ci/install-tools "$(TOOLS)"

agents: ## Build only the controllers of Flux and Argo CD
	@.ci/build-agents "$(AGENTS)"

e2e: tools ## Run the tests against real tools and servers
	$(WITH_TOOLS) go test -tags e2e -count=1 -timeout 30m $(TESTFLAGS) ./e2e/...

e2e-node: packages ## Run the tests against a real kubelet, in namespaces of its own. Needs root
	@.ci/install-node-tools "$(NODE_TOOLS)"
	PATH="$(NODE_TOOLS)/bin:$(TOOLS)/bin:$$PATH" go test -tags e2e,node -count=1 -timeout 15m -run '^TestNode$$' $(TESTFLAGS) ./e2e

bench: build packages ## Measure fleets of CUE and of CHARTS, and any KUSTOMIZATION, beside kustomize and helm
	$(WITH_TOOLS) go run ./e2e/bench $(if $(ENVIRONMENTS),-environments $(ENVIRONMENTS)) $(if $(KUSTOMIZATION),-kustomization "$(KUSTOMIZATION)") \
		$(if $(CHARTS),-charts "$(CHARTS)") $(if $(CHART_ENVIRONMENTS),-chart-environments $(CHART_ENVIRONMENTS)) $(BENCHFLAGS)

lint: packages ## Check formatting, go.mod, and the Go and CUE code
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "gofmt would change: $$unformatted" >&2; exit 1; }
	$(WITH_TOOLS) cue fmt --check ./...
	$(WITH_TOOLS) cue vet -c=false ./...
	go mod tidy -diff
	go vet -tags e2e,node ./...
	$(WITH_TOOLS) golangci-lint run --allow-serial-runners ./...

release: ## Build archives and checksums for PLATFORMS in release/
	.ci/release "$(VERSION)" $(PLATFORMS)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
