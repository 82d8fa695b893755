package webtest

import (
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
)

var (
	describedOnce sync.Once
	described     routers.Router
)

// Description loads and checks the OpenAPI description that the server gives.
func (s *Server) Description() *openapi3.T {
	s.t.Helper()
	document, err := openapi3.NewLoader().LoadFromData([]byte(s.Admin(http.MethodGet, "/api/v1/openapi.json", "").Want(http.StatusOK).Body))
	if err == nil {
		err = document.Validate(s.t.Context())
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return document
}

// checkDescribed holds every answer of the API, in every test, to its description.
func (s *Server) checkDescribed(request *http.Request, response Response) {
	s.t.Helper()
	if !strings.HasPrefix(request.URL.Path, "/api/v1/") || strings.HasSuffix(request.URL.Path, "/openapi.json") {
		return
	}
	describedOnce.Do(func() {
		var err error
		if described, err = legacy.NewRouter(s.Description()); err != nil {
			s.t.Fatal(err)
		}
	})
	request.URL.Scheme, request.URL.Host = "", "" // the description's server is relative
	route, _, err := described.FindRoute(request)
	if err != nil && (response.Status == http.StatusNotFound || response.Status == http.StatusMethodNotAllowed) {
		return
	}
	if err == nil {
		err = openapi3filter.ValidateResponse(s.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
			Status:                 response.Status,
			Header:                 response.Header,
			Body:                   io.NopCloser(strings.NewReader(response.Body)),
		})
	}
	if err != nil {
		s.t.Errorf("%s %s is not answered as described: %.1500v", request.Method, request.URL.Path, err)
	}
}
