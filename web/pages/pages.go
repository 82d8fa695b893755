// Package pages is the pages: rendered on the server, with their assets embedded,
// and usable without JavaScript. A file is named for what it shows or does.
package pages

//go:generate go tool templ generate -log-level warn

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
)

const (
	// maxRereads bounds the memory of pages that read a stored dump again.
	maxRereads = 4
)

// Pages serves the pages of one server.
type Pages struct {
	app     *app.App
	rereads chan struct{}
	sent    *sentForms
}

// New returns the pages over a server's services.
func New(shared *app.App) *Pages {
	return &Pages{app: shared, rereads: make(chan struct{}, maxRereads), sent: newSentForms(shared.Store.Clock())}
}

type handler func(http.ResponseWriter, *http.Request) error

// Routes returns every page and form.
func (p *Pages) Routes() http.Handler {
	r := chi.NewRouter()
	plain := func(h handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if err := h(w, r); err != nil {
				p.Refuse(w, r, err)
			}
		}
	}
	get := func(pattern string, h handler) { r.Get(pattern, plain(h)) }
	post := func(pattern string, h handler) { r.Post(pattern, plain(p.form(h))) }
	const project = "/projects/{owner}/{repo}"

	get("/", p.showPaste)
	r.Post("/", plain(p.submitPaste)) // reads its own, larger, form

	get(inboxPath, p.showInbox)
	post(inboxPath+"/bulk", p.triageInbox)
	get("/projects", p.listProjects)
	post("/projects", p.createProject)
	get(project, p.showProject)
	post(project+"/bulk", p.triageMany)
	get(project+"/reports", p.listProjectReports)
	get(project+"/flaky", p.listFlaky)
	get(project+"/releases", p.listReleases)
	get(project+"/release", p.showRelease)
	get(project+"/rules", p.showRules)
	post(project+"/rules", p.addRule)
	post(project+"/rules/{id}/delete", p.deleteRule)
	get(project+"/feed.atom", p.serveFeed)
	get(project+"/settings", p.showSettings)
	post(project+"/settings", p.saveSettings)
	post(project+"/tokens", p.createToken)
	post(project+"/tokens/{id}/revoke", p.revokeToken)
	post(project+"/source", p.saveSource)
	post(project+"/alert", p.saveDestination)
	post(project+"/destinations/{id}/test", p.testDestination)
	post(project+"/destinations/{id}/delete", p.deleteDestination)
	post(project+"/members", p.changeMember)
	post(project+"/filing", p.saveAutoFiling)
	get(project+"/duplicates", p.showDuplicates)
	get(project+"/import", p.showImport)
	post(project+"/import", p.startImport)
	post(project+"/github", p.saveWriting)
	post(project+"/strangers", p.deleteStrangersReports)
	post(project+"/delete", p.deleteProject)

	get("/clusters/{id}", p.showCluster)
	get("/clusters/{id}/reports", p.listClusterReports)
	post("/clusters/{id}/status", p.triage(p.setStatus))
	post("/clusters/{id}/rename", p.triage(p.rename))
	get("/clusters/{id}/history", p.showHistory)
	post("/clusters/{id}/assign", p.triage(p.assign))
	post("/clusters/{id}/comments", p.triage(p.comment))
	post("/clusters/{id}/comments/{comment}/delete", p.triage(p.deleteComment))
	post("/clusters/{id}/link", p.triage(p.link))
	post("/clusters/{id}/unlink", p.triage(p.unlink))
	post("/clusters/{id}/merge", p.triage(p.merge))
	post("/clusters/{id}/unmerge", p.triage(p.unmerge))
	post("/clusters/{id}/split", p.triage(p.split))
	post("/clusters/{id}/comment", p.postDuplicateComment)
	post("/clusters/{id}/file", p.triage(p.fileIssue))
	get("/compare", p.showComparison)
	post("/compare", p.decideComparison)

	get("/reports/{id}", p.showReport)
	get("/reports/{id}/goroutines", p.showGoroutines)
	get("/reports/{id}/dump.txt", p.downloadDump)
	post("/reports/{id}/delete", p.deleteReport)

	get("/signin", p.showSignIn)
	post("/signin", p.signInWithToken)
	get("/signin/link", p.signInWithLink)
	get(terminalPath, p.showTerminal)
	post(terminalPath, p.signInTerminal)
	get("/signin/github", p.beginGitHubSignIn)
	get(gitHubCallback, p.finishGitHubSignIn)
	get("/signin/oidc", p.beginOIDCSignIn)
	get(oidcCallback, p.finishOIDCSignIn)
	get(accountPath, p.showAccount)
	post(accountPath+"/tokens", p.createPersonToken)
	post(accountPath+"/tokens/{id}/revoke", p.revokePersonToken)
	post("/signout", p.signOut)

	r.NotFound(plain(func(http.ResponseWriter, *http.Request) error { return problem.NotFound }))
	r.MethodNotAllowed(plain(func(http.ResponseWriter, *http.Request) error {
		return problem.New(http.StatusMethodNotAllowed, "this address belongs to a form: go back to its page")
	}))
	return r
}
