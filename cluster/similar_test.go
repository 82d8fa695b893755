package cluster_test

import (
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
)

func TestAServersFramesMakeNothingSimilar(t *testing.T) {
	const server = " net/http.HandlerFunc.ServeHTTP x.io/mux.(*Mux).route ~web.recoverer x.io/mux.(*Mux).ServeHTTP net/http.(*conn).serve"
	label := crash(nilPointer, "~a.label:label ~web.routes.func1:routes"+server)
	for _, c := range []struct {
		name    string
		a, b    *parse.Crash
		similar bool
	}{
		{"a hang elsewhere", label, dump("9 sync.Mutex.Lock | sync.(*Mutex).Lock ~a.get:get ~web.routes.func2:routes" + server), false},
		{"a race in the same function", label, dataRace("~a.label:label ~web.routes.func1:routes"+server, "~a.set"), true},
		{"two handlers", crash(nilPointer, "~web.show:show"+server), crash(nilPointer, "~web.list:list"+server), false},
		{"a handler that may have been renamed", crash(nilPointer, "~web.show:show:5"+server), crash(nilPointer, "~web.list:show:90"+server), true},
	} {
		got := cluster.Compare(cluster.NewFingerprint(c.a), cluster.NewFingerprint(c.b), shelf)
		if got.Score >= 0.3 != c.similar {
			t.Errorf("%s: %.2f, %s", c.name, got.Score, got.Reason)
		}
	}
}
