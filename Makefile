# Everything is built with the same flags, so each dependency is compiled once.
# The tag drops kustomize's Go plugin loader, which keeps the linker from removing unused code.
export CGO_ENABLED := 0
TAGS := kustomize_disable_go_plugin_support
export GOFLAGS := -trimpath -tags=$(TAGS) $(filter-out -trimpath -tags=%,$(GOFLAGS))

# Programs that are not on PATH are fetched into TOOLS, from: auto, conda-forge or releases.
TOOLS ?= .tools
TOOLS_FROM ?= auto
export PATH := $(PATH):$(abspath $(TOOLS))/bin
FETCH = go run ./internal/tools/fetch -dir '$(TOOLS)' -from $(TOOLS_FROM)
CLUSTER := etcd kube-apiserver kube-controller-manager kube-scheduler kubectl

# The two programs that run on nodes are for Linux only.
LINUX = $(filter linux,$(shell go env GOOS))
PROGRAMS = $(addprefix ./cmd/,npu-render kubectl-npu $(if $(LINUX),npu-agent npu-setup))
VERSION ?= $(shell git describe --tags --match 'v*' --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST ?= dist
RELEASE = go -C internal/tools/release run . -source ../../.. -out '$(abspath $(DIST))' -version '$(VERSION)' -platforms '$(PLATFORMS)'

# The modules that are tested, vetted and linted. Argo CD's takes minutes to
# compile, so it has a target of its own.
MODULES := . test/e2e test/gitops/flux internal/tools/release internal/tools/dashboard
ARGOCD := test/gitops/argocd
each-module = status=0; for module in $(MODULES); do (cd $$module && $(1)) || status=1; done; exit $$status

.PHONY: build demo release dist image push test-unit test test-race test-containerd test-node test-vendor test-argocd bench vet lint generate check-generated tidy tools help

build: ## Build the programs into bin/
	go build -ldflags='-X $(shell go list -m)/fn/version.version=$(VERSION)' -o bin/ $(PROGRAMS)

demo: build ## Run a local cluster with simulated NPU nodes, until Ctrl-C
	$(FETCH) $(CLUSTER)
	go build -o bin/demo ./test/demo
	@exec bin/demo bin

release: ## Push the images to REGISTRY, and build archives into dist/ whose programs default to them
	@$(RELEASE) -registry '$(REGISTRY)' -download-url '$(DOWNLOAD_URL)' release

dist: ## Build an archive for each of PLATFORMS into dist/, of programs that know no image
	$(RELEASE) dist

image: ## Build the two images as OCI archives into dist/
	$(RELEASE) image

push: ## Build the two images and push them to REGISTRY
	$(RELEASE) -registry '$(REGISTRY)' push

# Under -short, the rig skips each test that asks it for a program, a cluster or a node.
test-unit: ## Run the tests that need no cluster, download or root
	go test -short -vet=off $(TESTFLAGS) ./...

# Tests run programs that they build, which Go's test cache cannot see: hence -count=1.
# Their own vet pass would analyse every dependency a second time, after "make vet".
test: tools ## Run every test, and say which were skipped and why
	go run ./internal/tools/runtests '$(MODULES)' -count=1 -vet=off -timeout=20m $(TESTFLAGS) ./...

# The detector compiles every dependency again and slows each test, so this lists only what runs our goroutines: whole
# packages, and the test that takes a fleet through the commands. The agent's tests build the agent with it too.
CONCURRENT = $(addprefix ./cmd/kubectl-npu/internal/,kube nodetest upgrade) $(if $(LINUX),./cmd/npu-agent)
RACE = CGO_ENABLED=1 go test -race -count=1 -vet=off -timeout=20m $(TESTFLAGS)

test-race: tools ## Test the concurrent packages under the race detector; needs a C compiler
	$(RACE) $(CONCURRENT)
	$(RACE) -run TestAFleetFromStartToTrouble ./cmd/kubectl-npu/internal/cli

# Each has a module in test/rig/testnode, and takes minutes to compile. MORE_CONTAINERDS can add programs on PATH.
OTHER_CONTAINERDS := containerd1.7 containerd2.0 containerd2.1

test-containerd: $(CONTAINERD2) $(addprefix $(TOOLS)/bin/,$(OTHER_CONTAINERDS)) ## Test every set-up on five releases of containerd; needs root
	CI=true MORE_CONTAINERDS='$(OTHER_CONTAINERDS) $(MORE_CONTAINERDS)' go test -count=1 -vet=off -timeout=60m $(TESTFLAGS) ./cmd/npu-setup

test-node: tools ## Test on a real node under qemu; needs root
	$(FETCH) kubelet
	go test -tags=$(TAGS),nodesuite -count=1 -vet=off -timeout=60m -v $(TESTFLAGS) ./test/node

test-vendor: tools ## Test with MindCluster's and Volcano's programs from VENDOR_PROGRAMS; needs root
	VENDOR_PROGRAMS='$(abspath $(VENDOR_PROGRAMS))' VENDOR_FILES='$(abspath $(VENDOR_FILES))' \
		go test -tags=$(TAGS),vendorsuite -count=1 -vet=off -timeout=60m -v $(TESTFLAGS) ./test/mindcluster

test-argocd: build tools ## Test and lint against Argo CD's own code
	$(FETCH) golangci-lint
	cd $(ARGOCD) && PATH="$(CURDIR)/bin:$$PATH" go test -count=1 -vet=off ./... && golangci-lint run --allow-serial-runners ./...

bench: tools ## Run the benchmarks, one package at a time
	go test -p=1 -run='^$$' -bench=. -timeout=60m ./...

ALL_TAGS := $(TAGS),nodesuite,vendorsuite

vet: ## Run go vet
	$(call each-module,go vet -tags=$(ALL_TAGS) ./...)

lint: ## Run golangci-lint, and actionlint on the GitHub workflows
	$(FETCH) golangci-lint actionlint
	actionlint .github/workflows/*.yaml overlays/ci/github-actions.yaml
	$(call each-module,golangci-lint run --allow-serial-runners ./...)

# The bases embed the CRDs and the dashboard, and the other generators import the bases.
generate: ## Make the generated files again
	internal/tools/crdgen/generate.sh
	go -C internal/tools/dashboard run . ../../../bases/exporter-dashboard/configmap.yaml
	go generate ./bases/...
	go generate ./fn/... ./cmd/...

check-generated: ## Fail if a generated file is stale
	internal/tools/check-generated.sh

tidy: ## Tidy the modules; those of the end-to-end and Flux tests follow the main one
	$(call each-module,go mod tidy)

# The tests that run containerd need root, so only root builds it.
CONTAINERD2 = $(if $(LINUX),$(if $(filter 0,$(shell id -u)),$(if $(shell command -v containerd2),,$(TOOLS)/bin/containerd2) $(TOOLS)/bin/shim2))
BUILD_CONTAINERD = build -tags=no_aufs,no_btrfs,no_devmapper,no_zfs,no_tracing -ldflags='-s -w' -o '$(abspath $@)'

$(TOOLS)/bin/containerd1%:
	go -C test/rig/testnode/$(@F) $(BUILD_CONTAINERD) github.com/containerd/containerd/cmd/containerd

$(TOOLS)/bin/containerd%:
	go -C test/rig/testnode/$(@F) $(BUILD_CONTAINERD) github.com/containerd/containerd/v2/cmd/containerd

$(TOOLS)/bin/shim2:
	go -C test/rig/testnode/containerd2 $(BUILD_CONTAINERD) github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2

tools: $(CONTAINERD2) ## Fetch the programs that the tests need
	$(FETCH) $(CLUSTER) kustomize actionlint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' Makefile
