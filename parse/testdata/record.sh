#!/bin/sh
# Records Orchard's failures with each go command given: ./record.sh go /usr/lib/go-1.19/bin/go
# Those that need cgo or the race detector are left out where they do not build.
set -eu
cd "$(dirname "$0")/orchard"
bin=$(mktemp -d)
trap 'rm -r "$bin"' EXIT
for go in "$@"; do
	out=../recorded/$("$go" version | cut -d' ' -f3 | cut -d. -f1,2)
	mkdir -p "$out"
	record() {
		name=$1
		shift
		"$@" >"$out/$name.txt" 2>&1 || true
	}
	# With cgo, the runtime cannot tell a deadlock.
	CGO_ENABLED=0 "$go" build -trimpath -o "$bin/orchard" .
	for name in nil chain repanic lines overflow unlock deadlock http logged callers quit profile1 profile2; do
		record $name "$bin/orchard" $name
	done
	record system env GOTRACEBACK=system "$bin/orchard" nil
	record ancestors env GODEBUG=tracebackancestors=5 "$bin/orchard" ancestors
	record labels env GODEBUG=tracebacklabels=1 "$bin/orchard" labels
	CGO_ENABLED=0 "$go" test -c -trimpath -o "$bin/test" ./press
	record subtest "$bin/test" -test.run Weigh
	record timeout "$bin/test" -test.run Drain -test.timeout 1s
	if CGO_ENABLED=1 CC=gcc "$go" build -trimpath -o "$bin/orchard" .; then
		record cgo "$bin/orchard" cgo
	fi
	if CGO_ENABLED=1 CC=gcc "$go" test -c -race -trimpath -o "$bin/test" ./press; then
		record race "$bin/test" -test.run Count
	fi
done
