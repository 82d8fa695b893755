package cluster_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/parse"
)

func signature(c *parse.Crash) string { return cluster.NewFingerprint(c).Signature() }

func TestSignatureIgnores(t *testing.T) {
	for _, p := range []pairing{
		both("lines and files", nilPointer, "~a.get:a:1 ~a.Load:a:2", "~a.get:b:7 ~a.Load:b:8", ""),
		both("vendoring and major versions", nilPointer, "~vendor/x.io/m.Get ~a.Load", "x.io/m/v2.Get ~v3/a.Load", ""),
		both("a recover handler", nilPointer, "~a.get", "runtime/debug.Stack ~web.rescue panic runtime.panicmem runtime.sigpanic ~a.get runtime.goexit", ""),
		both("a logger", unusual, "log.Panicf ~a.get", "go.uber.org/zap/zapcore.(*CheckedEntry).Write go.uber.org/zap.(*Logger).Panic ~a.get", ""),
		both("the map implementation", mapWrite, "runtime.throw runtime.mapassign_faststr ~a.put", "internal/runtime/maps.fatal ~a.put", ""),
		{"a map race's missing headline", crash(mapWrite, "internal/runtime/maps.fatal ~a.put"), crash("fatal error: concurrent map access", "internal/runtime/maps.fatal ~a.put"), ""},
		both("the standard library's insides", "fatal error: sync: unlock of unlocked mutex",
			"sync.fatal sync.(*Mutex).unlockSlow sync.(*Mutex).Unlock ~a.put", "internal/sync.fatal internal/sync.(*Mutex).Unlock sync.(*Mutex).Unlock ~a.put", ""),
		both("standard callers", nilPointer, "~a.less sort.insertionSort sort.Slice ~a.Top", "~a.less sort.insertionSort_func sort.pdqsort_func sort.Slice ~a.Top", ""),
		both("closure numbers and wrappers", nilPointer, "~a.log.func1 ~a.Load", "~a.New.log.func3 ~a.Load ~a.Load-fm ~a.Start.gowrap1", ""),
		both("recursion depth", nilPointer, "~a.leaf ~a.node ~a.Load", "~a.leaf "+strings.Repeat("~a.node ", 3000)+"~a.Load", ""),
		both("where a cycle overflowed", overflow, strings.Repeat("~a.f ~a.g ", 50), "runtime.mallocgc ~a.leaf "+strings.Repeat("~a.g ~a.f ", 50)+"main.main", ""),
		{"the frames of an innocent stack", crash("fatal error: out of memory", "~a.f"), crash("fatal error: runtime: out of memory", "~b.g"), ""},
		{"the order of accesses", dataRace("~a.Get", "~a.Set"), dataRace("~a.Set", "~a.Get"), ""},
		{"counts and idle goroutines",
			dump("1 semacquire | "+lock+"~a.Get", "2 semacquire | "+lock+"~a.Set"),
			dump("9 select | ~jobs.work", "70 sync.Mutex.Lock | "+lock+"~a.Get", "1 sync.Mutex.Lock | "+lock+"~a.Set"), ""},
	} {
		if signature(p.a) != signature(p.b) {
			t.Errorf("the signature depends on %s", p.name)
		}
	}
}

func TestVersionsOfAnAPIHaveTheirOwnSignatures(t *testing.T) {
	if signature(crash(nilPointer, "~api/v2.List:api/v2/list")) == signature(crash(nilPointer, "~api/v3.List:api/v3/list")) {
		t.Error("api/v2 and api/v3 share a signature")
	}
}

func TestSignatureIsTheSameAcrossGoVersions(t *testing.T) {
	// These paths are unchanged between the two releases.
	for _, bug := range []string{"nil-author", "upstream", "missing-theme", "map-race", "data-race", "lock-order", "series-cycle", "audit-deadlock", "flush-timeout"} {
		if signature(recorded(t, bug, "v1.1.0")) != signature(recorded(t, bug, "v1.2.0")) {
			t.Errorf("%s has two signatures", bug)
		}
	}
}

// Signatures, keys and fingerprints lie in users' databases. A change to what
// this test expects needs a new Scheme.
func TestStoredFormats(t *testing.T) {
	c := in("v1.2.0", crash(nilPointer, "panic ~a.get:a:7 main.main:main:3 ..."))
	c.FaultAddress = "0x18"
	f := cluster.NewFingerprint(c)
	encoded, err := json.Marshal(f)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(f.Signature(), f.Keys(), f.UpstreamKeys()) + string(encoded)
	const want = `1:e314d5cb0a16cb44afa10c6458d3b955 [-8499005056706416402 -1884057099027005258 -1758588298675859582 -1115642988184255156 6492099394443087912 7120165732686653462] [-2531973212685284739]
{"kind":"panic","message":"runtime error: invalid memory address or nil pointer dereference",` +
		`"stacks":[{"frames":[{"func":"panic","file":"/src/code.go","line":0},{"func":"github.com/acme/shelf/a.get","file":"/src/a.go","line":7},` +
		`{"func":"main.main","file":"/src/main.go","line":3}],"machinery":1}],` +
		`"modules":["github.com/acme/shelf"],"version":"v1.2.0","fault_address":"0x18","truncated":true}`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFingerprintSurvivesStorage(t *testing.T) {
	for _, dump := range sample.All() {
		f := cluster.NewFingerprint(read(t, dump.Text))
		encoded, err := json.Marshal(f)
		var decoded cluster.Fingerprint
		if err != nil || json.Unmarshal(encoded, &decoded) != nil || !reflect.DeepEqual(f, &decoded) {
			t.Errorf("%s of %s: %+v came back as %+v (%v)", dump.Bug, dump.Version, f, decoded, err)
		}
	}
}

func TestRedactingChangesNothing(t *testing.T) {
	const text = "panic: dial postgres://shelf:tr0ub4dor@db/shelf failed\n\ngoroutine 1 [running]:\nmain.main()\n\t/home/casey/shelf/main.go:9 +0x1d\n"
	raw, redacted := cluster.NewFingerprint(read(t, text)), cluster.NewFingerprint(read(t, redact.String(text)))
	if kept := fmt.Sprint(raw); !reflect.DeepEqual(raw, redacted) || strings.Contains(kept, "tr0ub4dor") || strings.Contains(kept, "casey") {
		t.Errorf("got %+v, and after redacting %+v", raw, redacted)
	}
}

func TestFingerprintOfAHugeCrashIsSmall(t *testing.T) {
	var stack strings.Builder
	var goroutines []string
	for i := range 50_000 {
		fmt.Fprintf(&stack, "x.io/p%d.f%d ", i%100, i)
		goroutines = append(goroutines, fmt.Sprintf("1 semacquire | %s~a.(*C).f%d ~a.(*C).Run", lock, i))
	}
	for _, c := range []*parse.Crash{crash(strings.Repeat("word ", 1<<20), stack.String()), dump(goroutines...)} {
		f := cluster.NewFingerprint(c)
		encoded, err := json.Marshal(f)
		if err != nil || len(encoded) > 8<<10 || len(f.Keys()) > 48 {
			t.Errorf("%s: %d bytes and %d keys (%v)", c.Kind, len(encoded), len(f.Keys()), err)
		}
	}
}

func TestUpstreamKeysJoinPrograms(t *testing.T) {
	keys := func(message, stack string) string {
		return fmt.Sprint(cluster.NewFingerprint(crash(message, stack)).UpstreamKeys())
	}
	here := keys(outOfRange, "~vendor/x.io/m.link ~vendor/x.io/m.Render ~a.Card")
	if elsewhere := keys(outOfRange, "x.io/m/v2.link x.io/m/v2.Render other.org/blog.Post"); here != elsewhere || here == "[]" {
		t.Errorf("one failure has keys %s and %s", here, elsewhere)
	}
	if here == keys(nilPointer, "x.io/m.link x.io/m.Render ~a.Card") || keys(nilPointer, "main.run main.main") != "[]" {
		t.Error("another failure, or one in package main, has keys to match")
	}
}

func TestTitle(t *testing.T) {
	for bug, want := range map[string]string{
		"nil-author":    "nil pointer dereference in catalog.(*Book).byline",
		"no-copies":     "invariant violated in loans.(*Desk).Reserve",
		"upstream":      "slice bounds out of range in web.(*Server).showBlurb",
		"data-race":     "data race between stats.(*Views).Latest and stats.(*Views).setLatest",
		"lock-order":    "hang in loans.(*Desk).Lend",
		"flush-timeout": "test timeout in loans.(*Reminders).awaitReceipt",
		"series-cycle":  "stack overflow in catalog.(*Book).pageCount",
		"out-of-memory": "out of memory",
	} {
		if got := cluster.NewFingerprint(recorded(t, bug, "v1.0.0")).Title(cluster.Options{}); got != want {
			t.Errorf("%s: got %q, want %q", bug, got, want)
		}
	}
}
