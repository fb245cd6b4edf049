.DEFAULT_GOAL := help

GOLANGCI_LINT_VERSION := v2.15.0
AXE_CORE_VERSION := 4.11.0
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
FUZZTIME ?= 10s
PACKAGES ?= ./api/... ./internal/intake/... ./internal/assure/...

BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-X github.com/hookledger/hookledger/internal/cli.version=$(VERSION)'
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
AXE_CORE := bin/axe-core/axe.min.js

.PHONY: help run build test test-citus generate lint bench chaos fuzz dist image axe-core

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Serve with demo traffic, on the embedded database unless DATABASE_URL is set
	@exec bin/hookledger serve --demo $(ARGS)

build: ## Build bin/hookledger
	$(BUILD) -o bin/hookledger .

test: axe-core ## Run every test with the race detector; they start their own PostgreSQL
	go test -race -timeout 30m $(ARGS) ./...

test-citus: axe-core ## Run the tests of PACKAGES on a coordinator and two workers; needs Citus
	HOOKLEDGER_TEST_CITUS=true go test -timeout 60m $(ARGS) $(PACKAGES)

generate: ## Turn the templ files into Go
	go tool templ generate

lint: $(GOLANGCI_LINT) ## Run golangci-lint, tests included
	$(GOLANGCI_LINT) run $(ARGS)

bench: ## Measure intake over HTTP beside two baselines (ARGS=-h lists the options)
	go run ./internal/testkit/bench $(ARGS)

chaos: ## Break things under load, then check the books (ARGS=-h lists the options)
	go run ./internal/testkit/chaos $(ARGS)

fuzz: ## Run every fuzz target for FUZZTIME each
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' .); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' $$file); do \
			echo "$$(dirname $$file) $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$(dirname $$file); \
		done; \
	done

dist: ## Build release archives and their checksums in dist/
	rm -rf dist/hookledger_*
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=hookledger_$(VERSION)_$${os}_$$arch; \
		echo dist/$$name.tar.gz; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o dist/$$name/hookledger .; \
		cp -R README.md docs dist/$$name/; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

image: ## Build the container image in dist/, with no Docker (ARGS=-h lists the options)
	go run ./internal/testkit/image -version $(VERSION) $(ARGS)

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# Only the accessibility checks need axe-core, so the other tests run without npm or a network.
axe-core:
	@test -n "$$AXE_CORE_JS" || $(MAKE) -s $(AXE_CORE) || echo "axe-core could not be fetched with npm; accessibility checks cannot run."

$(AXE_CORE):
	command -v npm >/dev/null
	mkdir -p $(@D)
	cd $(@D) && npm pack --silent --fetch-retries=0 axe-core@$(AXE_CORE_VERSION) >/dev/null
	tar -C $(@D) -xzf $(@D)/axe-core-$(AXE_CORE_VERSION).tgz --strip-components=1 package/axe.min.js
