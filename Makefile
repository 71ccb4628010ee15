DRIFT_TOOLS ?= $(HOME)/.cache/drift-sentinel/tools
VERSION     ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS   ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST        ?= dist
PACKAGES    ?= ./...
BUILD_FLAGS ?= -trimpath

# Not LDFLAGS, which C toolchains set in the environment.
GO_LDFLAGS = -X github.com/driftsentinel/drift-sentinel/internal/support/version.Release=$(VERSION)

export DRIFT_TOOLS
export CGO_ENABLED = 0
export CHECKPOINT_DISABLE = 1
# A cache for each checkout. The linter's results hold absolute paths, and those of a removed checkout lose their nolint.
export GOLANGCI_LINT_CACHE = $(DRIFT_TOOLS)/lint-cache$(CURDIR)

.PHONY: build quick test lint bench dist tools

build:
	go build $(BUILD_FLAGS) -ldflags '$(GO_LDFLAGS)' -o bin/drift-sentinel ./cmd/drift-sentinel
	go build $(BUILD_FLAGS) -ldflags '$(GO_LDFLAGS)' -o bin/drift-sentinel-local ./cmd/local

# With -short, testenv skips each test that asks for a program or calls testenv.Slow.
quick:
	go test -short -vet=off $$(go list $(PACKAGES) | grep -v -e '/e2e$$' -e '/testkit/simulation$$')
	@echo 'Left out: e2e, the simulation, the vendors module, four of the five oracle modes, the tests of very'
	@echo 'large inputs, and all that needs an emulator, Terraform, git, gcloud or a browser. "make test" runs them.'

# Two packages at a time, since several start an emulator or a browser of their own.
TEST_ARGS = -p 2 -timeout 30m $(PACKAGES)
# A module of its own, which keeps the vendors' clients out of the product.
VENDORS = internal/testkit/vendors
GOTESTSUM = $(DRIFT_TOOLS)/bin/gotestsum

# gotestsum ends by listing each skipped test with its reason. With CI=true, testenv.Skip fails instead.
test:
	@scripts/tools.sh || echo 'Going on without some tools. The tests that need them are reported as skipped.' >&2
	@if [ -x '$(GOTESTSUM)' ]; then '$(GOTESTSUM)' --format-hide-empty-pkg -- $(TEST_ARGS); else go test -v $(TEST_ARGS); fi
	go test -C $(VENDORS) .

lint: tools
	go build $(PACKAGES)
	go vet $(PACKAGES)
	'$(DRIFT_TOOLS)/bin/golangci-lint' run $(PACKAGES)
	cd $(VENDORS) && '$(DRIFT_TOOLS)/bin/golangci-lint' run ./...

bench:
	go run ./internal/testkit/bench

dist:
	@GOFLAGS="$$(go env GOFLAGS) $(BUILD_FLAGS)" scripts/dist.sh '$(DIST)' '$(VERSION)' '-s -w $(GO_LDFLAGS)' $(PLATFORMS)

tools:
	@scripts/tools.sh
