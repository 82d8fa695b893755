package client

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"
)

func call(t *testing.T, patience time.Duration, handler http.HandlerFunc) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	c, err := New(server.URL, "", patience)
	if err != nil {
		t.Fatal(err)
	}
	return c.Call(t.Context(), Request{Method: http.MethodPost, Project: "a/b", Path: "/reports", Log: "log", Key: "key"}, nil)
}

func TestRetriesUnderOneKeyAfterTheWaitAskedFor(t *testing.T) {
	var keys []string
	var first time.Time
	err := call(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		if keys = append(keys, r.Header.Get("Idempotency-Key")); len(keys) == 1 {
			first = time.Now()
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if time.Since(first) < 2*time.Second {
			t.Error("it came back too soon")
		}
	})
	if err != nil || !slices.Equal(keys, []string{"key", "key"}) {
		t.Errorf("got %v after keys %q", err, keys)
	}
}

func TestGivesUpOnAServerThatWouldHoldTheJob(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"silent": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
		"busy for an hour": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
	} {
		if _, ok := errors.AsType[*UnavailableError](call(t, 300*time.Millisecond, handler)); !ok {
			t.Errorf("a server that is %s did not count as unavailable", name)
		}
	}
}

func TestAnAddressNeedsNoScheme(t *testing.T) {
	for given, want := range map[string]string{
		"127.0.0.1:8080": "http://127.0.0.1:8080", "localhost:8080/": "http://localhost:8080", "[::1]:8080": "http://[::1]:8080",
		"crashes.example.com": "https://crashes.example.com", "crashes:8443": "https://crashes:8443", "localhost.example.com": "https://localhost.example.com",
		"http://crashes.example.com": "http://crashes.example.com", "djp_secret": "", ":8080": "", "ftp://example.com": "",
	} {
		got := ""
		if u, err := ParseAddress(given); err == nil {
			got = u.String()
		}
		if got != want {
			t.Errorf("%s is read as %q, want %q", given, got, want)
		}
	}
}
