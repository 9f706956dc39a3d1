VERSION        ?= $(shell git describe --tags --always --dirty 2>/dev/null)
PLATFORMS      ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
IMAGE          ?= poolkeeper:latest
CONTAINER_TOOL ?= $(shell command -v podman || echo docker)
STATIC_BIN     ?= bin/poolkeeper-static
DIST           ?= dist
OCI_PLATFORMS  ?= linux/amd64 linux/arm64
FUZZTIME       ?= 20s
# For each part of `make test`. Many packages start API servers, which take CPU even while they are starved of it.
TEST_PACKAGES_AT_ONCE ?= $(shell echo $$(( ($$(getconf _NPROCESSORS_ONLN) + 1) / 2 )))
# RACE=1 runs the same tests with the race detector on all that is concurrent, as CI does. That takes half as long again.
RACE ?=

# The linter's cache holds absolute paths, so one that checkouts share reports findings in files that are gone.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache

STAMP := -X poolkeeper.io/poolkeeper/pkg/version.stamped=$(VERSION)
RELEASE := $(or $(VERSION),devel)

# A prefix for commands that start the lab's servers.
WITH_SERVERS := KUBEBUILDER_ASSETS="$$(hack/server-binaries.sh)" && export KUBEBUILDER_ASSETS &&
# Unlike `go run`, exec leaves nothing between make and the program, so a signal reaches it and it can clean up.
WITH_BINARY := $(WITH_SERVERS) POOLKEEPER_BIN="$(CURDIR)/bin/poolkeeper" exec

# `make lint` vets. Tests have small heaps, and at the default pace spend much of their time collecting them.
# A race binary would sleep for a second at each exit.
# The lab's controllers import kustomize, whose plugins would double the time to link each test.
GO_TEST := env TMPDIR="$$(hack/test-tmpdir.sh)" GOGC=400 GORACE=atexit_sleep_ms=0 \
	go test -tags=kustomize_disable_go_plugin_support -vet=off -timeout 30m -p $(TEST_PACKAGES_AT_ONCE)
# The longest packages come first.
CONTROLLER_TESTS := ./test/e2e/pools ./test/e2e/gate ./test/e2e/leader
COMMAND_TESTS := ./test/e2e/deploy ./test/e2e/cli
# These only compute, so the race detector would only slow them down. Any other in pkg gets it.
PURE := /(hack/.*|test/simulation|pkg/(annotations|apis/.*|capacity|cli/(poolfile|view)|gate|handback|health|model|plan|providers(/aws)?|rollout|stages|status))$$

.PHONY: help build static test test-controllers test-commands test-lab test-packages test-pure quick lint vendor generate verify compat demo picture lab soak bench fuzz dist oci chart sbom release test-dist image tools bin/demo bin/bench FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/poolkeeper
	go build -ldflags '$(STAMP)' -o bin/poolkeeper ./cmd/poolkeeper

static: ## Build the static, stripped binary that archives and the image hold
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w $(STAMP)' -o '$(STATIC_BIN)' ./cmd/poolkeeper

# The parts run side by side, since each spends much of its time waiting.
test: tools ## Run every test (RACE=1 adds the race detector)
	go build -ldflags=-s -o bin/plain/poolkeeper ./cmd/poolkeeper
	$(if $(RACE),go build -ldflags=-w -race -o bin/race/poolkeeper ./cmd/poolkeeper)
	$(MAKE) --no-print-directory --keep-going --jobs=5 test-controllers test-commands test-lab test-packages test-pure

# The race detector watches poolkeeper, and not the lab around it, which would double the time.
test-controllers:
	$(WITH_SERVERS) POOLKEEPER_BIN=bin/$(if $(RACE),race,plain)/poolkeeper $(GO_TEST) $(CONTROLLER_TESTS)

test-commands:
	$(WITH_SERVERS) POOLKEEPER_BIN=bin/plain/poolkeeper $(GO_TEST) $(COMMAND_TESTS)

test-packages:
	$(WITH_SERVERS) $(GO_TEST) $(if $(RACE),-race) $$(go list ./pkg/... | grep -Ev '$(PURE)')

test-lab:
	$(WITH_SERVERS) POOLKEEPER_BIN=bin/plain/poolkeeper $(GO_TEST) \
		$$(go list ./... | grep -v -e /pkg/ $(patsubst .%,-e %,$(CONTROLLER_TESTS) $(COMMAND_TESTS)) | grep -Ev '$(PURE)')

# These never wait, so they take the CPU that the others leave, and the cores are busy to the end.
test-pure:
	nice -n 10 $(GO_TEST) $$(go list ./... | grep -E '$(PURE)')
	$(if $(RACE),nice -n 10 $(GO_TEST) -race ./test/simulation -run '^TestHistories$$' -histories 24)

quick: ## Run the tests that need no server
	go test $$(go list ./pkg/... | grep -v -e /pkg/operator -e /pkg/spoke) ./test/simulation

tools: ## Fetch what the tests need besides the lab's servers
	@hack/tool.sh helm >/dev/null && hack/tool.sh promtool >/dev/null && hack/server-binaries.sh oldest >/dev/null

lint: ## Run golangci-lint and actionlint
	linter="$$(hack/tool.sh golangci-lint)" && "$$linter" run
	linter="$$(hack/tool.sh actionlint)" && "$$linter" .github/workflows/*.yaml docs/examples/pull-request.yaml

vendor: ## Fill vendor/ for offline builds
	go mod vendor

generate: ## Regenerate code, CRDs and reference pages
	go generate ./...

verify: ## Check that generated files and go.mod are current
	hack/verify.sh

compat: ## Check that nothing released is gone (ARGS=-update makes this checkout the baseline)
	$(WITH_SERVERS) go test -count=1 ./test/compat $(ARGS)

demo: build bin/demo ## Show poolkeeper at work on real API servers
	@$(WITH_BINARY) bin/demo

picture: ## Redraw the README's picture from the demo's output
	$(WITH_SERVERS) go test -count=1 ./test/demo -run TestStoryIsTrue -update

lab: build bin/demo ## Leave the demo's clusters running (ARGS=-no-controller to run your own)
	@$(WITH_BINARY) bin/demo -stay $(ARGS)

soak: ## Simulate 10,000 random histories, as many bad days, and 400 staged fleets
	go test -v ./test/simulation -run 'TestHistories|TestBadDays|TestStagedHistories' -timeout 2h -histories 10000 -keep-going

bench: build bin/bench ## Measure the controller on a simulated fleet (flags go in ARGS)
	@$(WITH_BINARY) bin/bench $(ARGS)

fuzz: ## Run every fuzz target for FUZZTIME
	hack/fuzz.sh $(FUZZTIME)

dist: $(PLATFORMS:%=bin/static/%/poolkeeper) ## Write release archives for PLATFORMS, and their checksums, to dist/
	hack/dist.sh '$(RELEASE)' '$(DIST)' $^

oci: $(OCI_PLATFORMS:%=bin/static/%/poolkeeper) ## Write the image to dist/poolkeeper-image.tar, with no container engine
	go run ./hack/oci -version '$(RELEASE)' -o '$(DIST)/poolkeeper-image.tar' $^
	hack/checksums.sh '$(DIST)'

chart: ## Package the Helm chart into dist/
	hack/chart.sh '$(RELEASE)' '$(DIST)'

sbom: $(PLATFORMS:%=bin/static/%/poolkeeper) ## Write an SPDX list of the binaries' modules to dist/
	hack/sbom.sh '$(RELEASE)' '$(DIST)' bin/static

release: dist oci chart sbom ## Write all that a release publishes to dist/
	hack/checksums.sh '$(DIST)'

test-dist: ## Reconcile a pool with the archive and the image that are in dist/
	$(WITH_SERVERS) POOLKEEPER_DIST='$(abspath $(DIST))' go test -count=1 -run TestReleasedBinary ./test/e2e/deploy

image: ## Build the container image IMAGE with podman or docker
	$(CONTAINER_TOOL) build --file Containerfile --build-arg VERSION='$(VERSION)' --tag '$(IMAGE)' .

bin/demo bin/bench: bin/%:
	go build -o $@ ./test/$*

# The stem is OS/ARCH. Go's own cache knows what is current.
bin/static/%/poolkeeper: FORCE
	GOOS=$(*D) GOARCH=$(*F) $(MAKE) --no-print-directory static VERSION='$(RELEASE)' STATIC_BIN=$@
