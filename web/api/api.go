// Package api is the JSON API, served under /api/v1.
package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/refusal"
)

const maxJSONBytes = 1 << 20

type api struct{ *app.App }

// An endpoint returns the status and body of its answer. A nil body is none.
type endpoint func(w http.ResponseWriter, r *http.Request) (status int, body any, err error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body, err := e(w, r)
	if err != nil {
		refusal.Write(w, r, err)
		return
	}
	if body == nil {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = wire.Write(w, body) // a failed write means that the client has gone
}

// Routes returns the API's routes.
func Routes(shared *app.App) http.Handler {
	a := api{shared}
	r := chi.NewRouter()
	route := func(method, pattern string, e endpoint) { r.Method(method, pattern, e) }
	const project = "/projects/{owner}/{repo}"

	route("GET", "/openapi.json", a.showDescription)

	route("GET", "/session", a.showSession)
	route("POST", "/session", a.startSession)
	route("POST", "/session/link", a.linkBrowser)
	route("DELETE", "/session", a.endSession)

	route("GET", "/projects", a.listProjects)
	route("GET", project, a.showProject)
	route("PATCH", project, a.editProject)
	route("DELETE", project, a.deleteProject)
	route("POST", project+"/reports", a.submitReport)
	route("DELETE", project+"/strangers-reports", a.deleteStrangersReports)
	route("POST", project+"/match", a.matchReport)
	route("GET", project+"/clusters", a.listClusters)
	route("GET", project+"/duplicates", a.listDuplicates)
	route("GET", project+"/import", a.showImport)
	route("POST", project+"/import", a.startImport)
	route("GET", project+"/tokens", a.listTokens)
	route("POST", project+"/tokens", a.createToken)
	route("DELETE", project+"/tokens/{id}", a.revokeToken)
	route("GET", project+"/source", a.showSource)
	route("PUT", project+"/source", a.setSource)
	route("GET", project+"/rules", a.listRules)
	route("POST", project+"/rules", a.addRule)
	route("DELETE", project+"/rules/{id}", a.deleteRule)
	route("GET", project+"/flaky", a.listFlaky)
	route("GET", project+"/releases", a.listReleases)
	route("GET", project+"/release", a.showRelease)
	route("GET", project+"/alert", a.showAlert)
	route("PUT", project+"/alert", a.setAlert)

	route("GET", project+"/destinations", a.listDestinations)
	route("POST", project+"/destinations", a.addDestination)
	route("DELETE", project+"/destinations/{id}", a.deleteDestination)
	route("POST", project+"/destinations/{id}/test", a.testDestination)
	route("GET", project+"/members", a.listMembers)
	route("PUT", project+"/members", a.setMembers)
	route("GET", "/clusters", a.listAllClusters)
	route("GET", "/clusters/{id}/brief", a.showBrief)
	route("POST", "/clusters/{id}/file", a.fileIssue)
	route("GET", "/clusters/{id}", a.showCluster)
	route("PATCH", "/clusters/{id}", a.editCluster)
	route("GET", "/clusters/{id}/reports", a.listClusterReports)
	route("POST", "/clusters/{id}/issues", a.linkIssue)
	route("DELETE", "/clusters/{id}/issues", a.unlinkIssue)
	route("GET", "/clusters/{id}/comments", a.listComments)
	route("POST", "/clusters/{id}/comments", a.addComment)
	route("DELETE", "/clusters/{id}/comments/{comment}", a.deleteComment)
	route("POST", "/clusters/{id}/merge", a.mergeCluster)
	route("POST", "/clusters/{id}/unmerge", a.unmergeCluster)
	route("POST", "/clusters/{id}/split", a.splitCluster)

	route("GET", "/reports/{id}", a.showReport)
	route("DELETE", "/reports/{id}", a.deleteReport)

	r.NotFound(func(w http.ResponseWriter, r *http.Request) {
		refusal.Write(w, r, problem.New(http.StatusNotFound, "the API has no such route: /api/v1/openapi.json lists them"))
	})
	r.MethodNotAllowed(func(w http.ResponseWriter, req *http.Request) {
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			if r.Match(chi.NewRouteContext(), method, chi.RouteContext(req.Context()).RoutePath) {
				w.Header().Add("Allow", method)
			}
		}
		refusal.Write(w, req, problem.New(http.StatusMethodNotAllowed, "this route does not take %.10s: the Allow header says what it takes", req.Method))
	})
	return r
}

// decode refuses unknown fields, so that a misspelt one is not silently ignored.
func decode(w http.ResponseWriter, r *http.Request, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxJSONBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err == nil || tooLarge {
		return err
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return problem.New(http.StatusBadRequest, "the body is a JSON %s: send an object", mismatch.Value)
		}
		return problem.New(http.StatusBadRequest, "%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if errors.Is(err, io.EOF) {
		return problem.New(http.StatusBadRequest, "the body is empty: send a JSON object")
	}
	return problem.New(http.StatusBadRequest, "the body is not the JSON object that this route takes: %.200s", err.Error())
}
