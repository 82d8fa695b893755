package modules

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestProxyOverHTTPS(t *testing.T) {
	var asked atomic.Int32
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		switch r.URL.Path {
		case "/example.com/!big/@v/list":
			_, _ = w.Write([]byte("v1.0.0\nv1.1.0-rc.1\nnonsense\n"))
		case "/example.com/endless/@v/list":
			_, _ = w.Write(make([]byte, maxList+1))
		default:
			_, _ = w.Write([]byte("<html>"))
		}
	}))
	defer proxy.Close()
	r := Reader{Private: "*.corp.example"}
	if err := r.UseProxy(strings.Replace(proxy.URL, "://", "://kim:hunter2@", 1)); err != nil {
		t.Fatal(err)
	}
	r.client.Transport = proxy.Client().Transport
	wantError := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	_, _ = r.Versions(t.Context(), "git.corp.example/a")
	_, err := r.File(t.Context(), "git.corp.example/a", "v1.0.0", "a.go")
	wantError(err, "GOPRIVATE")
	_, err = r.File(t.Context(), "example.com/Big", "v1.0.0", "../a.go")
	wantError(err, "no file of a module")
	if asked.Load() > 0 {
		t.Error("the proxy was asked")
	}

	if versions, err := r.Versions(t.Context(), "example.com/Big"); strings.Join(versions, " ") != "v1.0.0" || err != nil {
		t.Errorf("got %q and %v", versions, err)
	}
	_, err = r.Versions(t.Context(), "example.com/endless")
	wantError(err, "over 1 MiB")
	_, err = r.File(t.Context(), "example.com/Big", "v1.0.0", "a.go")
	wantError(err, "no zip")
	proxy.Close()
	_, err = r.File(t.Context(), "example.com/Big", "v1.0.0", "a.go")
	wantError(err, "did not answer")
	wantError(new(Reader).UseProxy("http://proxy.example"), "https or file")
}

func TestPrivateModulesOfGoEnvAreHeeded(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "env")
	if err := os.WriteFile(saved, []byte("GOPRIVATE=git.corp.example\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOENV", saved)
	t.Setenv("GOPRIVATE", "")
	if private := FromEnvironment().Private; !strings.Contains(private, "git.corp.example") {
		t.Errorf("got %q", private)
	}
}
