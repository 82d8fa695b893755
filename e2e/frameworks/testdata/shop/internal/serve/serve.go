// Package serve lets a service take one request from itself.
package serve

import (
	"log"
	"net/http"
	"net/http/httptest"
	"os"
)

// Version is set by the linker.
var Version = "v1.0.0"

// Start logs a start-up line.
func Start(name string) { log.Printf("starting %s version=%s", name, Version) }

// Once requests the path that the first argument names.
func Once(handler http.Handler) {
	server := httptest.NewServer(handler)
	defer server.Close()
	response, err := http.Get(server.URL + "/" + os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	response.Body.Close()
}
