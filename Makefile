AXE := e2e/browser/node_modules/axe-core/axe.min.js

# These have a go.mod of their own, so that users do not inherit what only they need.
TEST_MODULES := $(dir $(wildcard e2e/*/go.mod))

# A test that must wait in real time, builds something big or tries every case of something is in a file with the build tag "slow".
SLOW_FILES = $(shell grep -rlE --include='*_test.go' '^//go:build .*\bslow\b' .)
SLOW_TESTS = $(shell sed -nE 's/^func (Test[A-Za-z0-9_]*).*/\1/p' $(SLOW_FILES) | paste -sd '|' -)

# Four packages at once, since many tests spend their time waiting for a server. Collecting less garbage saves time too.
GO_TEST = GOGC=400 go test -p 4 -timeout 30m $(TESTFLAGS)
# This gives all packages one PostgreSQL server and one built binary.
SHARED = go run ./e2e/shared

.PHONY: run build test test-slow test-race lint generate pictures bench faults dist each-module

# make run ARGS=--demo
run: build
	bin/dejapanic serve $(ARGS)

build:
	CGO_ENABLED=0 go build -o bin/dejapanic ./cmd/dejapanic

test: $(AXE)
	@[ -n "$$DEJAPANIC_TEST_CHROMIUM" ] || command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null || \
		echo "No Chromium: skipping the browser tests. Install it, or set DEJAPANIC_TEST_CHROMIUM."
	$(SHARED) $(MAKE) -s each-module DO='$(GO_TEST) ./...'

test-slow: $(AXE)
	$(SHARED) env $(GO_TEST) -tags slow -run '^($(SLOW_TESTS))$$' $(filter-out ./e2e/browser/,$(sort $(dir $(SLOW_FILES))))
	cd e2e/browser && $(GO_TEST) -tags slow -run '^($(SLOW_TESTS))$$'

# Only the packages whose goroutines share state. With -short, a test that is for both databases uses only PostgreSQL.
# The skipped tests are long only for their bulk, which the race detector makes ten times slower.
test-race:
	$(SHARED) env $(GO_TEST) -race -short -skip 'TestADumpMayBeSplitAtAnyLine|TestBombsAreRefused' \
		./cmd/dejapanic/internal/... ./github ./ingest ./maintain/... ./source ./web ./web/intake

each-module:
	@failed=0; for module in . $(TEST_MODULES); do (cd $$module && $(DO)) || failed=1; done; exit $$failed

$(AXE): e2e/browser/package.json
	@(cd e2e/browser && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --silent) && touch $@ || \
		echo "npm did not install axe-core: skipping the accessibility test."

lint:
	@$(MAKE) -s each-module TEST_MODULES='$(TEST_MODULES) e2e/collector/otelcol' DO='go vet -tags faults,slow,pictures ./... && golangci-lint run --build-tags faults,slow,pictures'

generate:
	go generate ./web/pages

pictures:
	cd e2e/browser && go test -tags pictures -count 1 -run TestPictures .

# One package at a time, so that no benchmark shares the processors.
bench:
	go test -tags faults -p 1 -timeout 2h -run '^$$' -bench . ./...

# Kills, full disks and floods, against the built binary.
faults:
	go test -tags faults -timeout 1h -count 1 -v ./e2e/stress

# A release's archives and checksums, in dist/. It needs GoReleaser, and publishes nothing.
dist:
	goreleaser release --snapshot --clean --skip=docker
