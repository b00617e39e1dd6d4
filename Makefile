# Everything is built with the same flags, so each dependency is compiled once.
# The tag drops kustomize's Go plugin loader, which keeps the linker from removing unused code.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -tags=kustomize_disable_go_plugin_support $(filter-out -trimpath -tags=%,$(GOFLAGS))

# Programs that are not on PATH are fetched into TOOLS, from: auto, conda-forge or releases.
TOOLS ?= .tools
TOOLS_FROM ?= auto
export PATH := $(PATH):$(abspath $(TOOLS))/bin
FETCH = go run ./tools/fetch -dir $(TOOLS) -from $(TOOLS_FROM)

# The modules that are tested, vetted and linted.
MODULES := .
each-module = set -e; for module in $(MODULES); do (cd $$module && $(1)); done

.PHONY: build test bench vet lint generate check-generated tools help

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

# Tests run programs that they build, which Go's test cache cannot see: hence -count=1.
test: tools ## Run every test
	$(call each-module,go test -count=1 -timeout=20m $(TESTFLAGS) ./...)

bench: tools ## Run the benchmarks, one package at a time
	go test -p=1 -run='^$$' -bench=. -timeout=60m ./...

vet: ## Run go vet
	$(call each-module,go vet ./...)

lint: ## Run golangci-lint
	$(FETCH) golangci-lint
	$(call each-module,golangci-lint run --allow-serial-runners ./...)

# The bases embed the CRDs, and the other generators import the bases.
generate: ## Make the generated files again
	tools/crdgen/generate.sh
	go generate ./bases/...
	go generate ./fn/... ./cmd/...

check-generated: ## Fail if a generated file is stale
	tools/check-generated.sh

tools: ## Fetch the programs that the tests need
	$(FETCH) etcd kube-apiserver kube-controller-manager kube-scheduler kubectl kustomize

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' Makefile
