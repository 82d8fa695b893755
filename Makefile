VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
AXE := e2e/browser/node_modules/axe-core/axe.min.js

# These have a go.mod of their own, so that users do not inherit what only they need.
TEST_MODULES := $(dir $(wildcard e2e/*/go.mod))

.PHONY: run build test lint generate bench faults dist each-test-module

# make run ARGS=--demo
run: build
	bin/dejapanic serve $(ARGS)

build:
	CGO_ENABLED=0 go build -o bin/dejapanic ./cmd/dejapanic

test: $(AXE)
	@[ -n "$$DEJAPANIC_TEST_POSTGRES" ] || command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || \
		echo "No PostgreSQL: skipping its tests. Install it, or set DEJAPANIC_TEST_POSTGRES."
	@[ -n "$$DEJAPANIC_TEST_CHROMIUM" ] || command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null || \
		echo "No Chromium: skipping the browser tests. Install it, or set DEJAPANIC_TEST_CHROMIUM."
	go test -timeout 30m $(TESTFLAGS) ./...
	@$(MAKE) -s each-test-module DO='go test -timeout 30m $(TESTFLAGS) ./...'

each-test-module:
	@set -e; for module in $(TEST_MODULES); do (cd $$module && $(DO)); done

$(AXE): e2e/browser/package.json
	@(cd e2e/browser && npm install --no-package-lock --ignore-scripts --no-audit --no-fund --silent) && touch $@ || \
		echo "npm did not install axe-core: skipping the accessibility test."

lint:
	go vet -tags faults ./...
	golangci-lint run --build-tags faults
	@$(MAKE) -s each-test-module DO='go vet ./... && golangci-lint run'

generate:
	go generate ./web/pages

# One package at a time, so that no benchmark shares the processors.
bench:
	go test -p 1 -timeout 2h -run '^$$' -bench . ./...

# Kills, full disks and floods, against the built binary.
faults:
	go test -tags faults -timeout 1h -count 1 -v ./e2e/stress

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=dejapanic_$(VERSION)_$${os}_$$arch; \
		mkdir -p dist/$$name; cp -R LICENSE README.md docs dist/$$name; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w -X main.release=$(VERSION)' -o dist/$$name/ ./cmd/dejapanic; \
		tar -C dist -czf dist/$$name.tar.gz $$name; rm -r dist/$$name; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > checksums.txt
