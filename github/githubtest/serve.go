package githubtest

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
)

const (
	apiRoot           = "/api/v3"
	exchangePath      = "/login/oauth/access_token"
	installationToken = "ghs_1_header.payload.signature"
	// A gist's file is cut here, and the rest is at its raw address.
	maxGistFile = 1 << 20
	maxBody     = 65536
)

func (g *GitHub) routes() http.Handler {
	repo := chi.NewRouter()
	repo.Get("/", g.inRepo(showRepo))
	repo.Get("/installation", func(w http.ResponseWriter, r *http.Request) {
		if chi.URLParam(r, "owner") != "acme" {
			Refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		g.asApp(object{"id": 7})(w, r)
	})
	repo.Get("/collaborators/{login}/permission", g.inRepo(showPermission))
	repo.Get("/issues", g.inRepo(listIssues))
	repo.Post("/issues", g.inRepo(createIssue))
	repo.Get("/issues/comments", g.inRepo(listAllComments))
	repo.Patch("/issues/comments/{comment}", g.inRepo(editComment))
	repo.Get("/issues/{number}", g.inIssue(func(w http.ResponseWriter, r *http.Request, i *Issue) { reply(w, r, http.StatusOK, i.json()) }))
	repo.Patch("/issues/{number}", g.inIssue(editIssue))
	repo.Get("/issues/{number}/comments", g.inIssue(func(w http.ResponseWriter, r *http.Request, i *Issue) {
		replyPage(w, r, i.repo, i.comments, (*Comment).json)
	}))
	repo.Post("/issues/{number}/comments", g.inIssue(createComment))
	repo.Post("/issues/{number}/labels", g.inIssue(addLabels))
	repo.Get("/issues/{number}/timeline", g.inIssue(showTimeline))
	repo.Get("/pulls/{number}", g.inIssue(showPull))
	repo.Get("/tags", g.inRepo(listTags))
	repo.Get("/releases", g.inRepo(listReleases))
	repo.Get("/compare/{range}", g.inRepo(compare))

	r := chi.NewRouter()
	r.Use(g.admit)
	r.Mount(apiRoot+"/repos/{owner}/{repo}", repo)
	r.Mount(apiRoot+"/repositories/{id}", repo)
	r.Post(apiRoot+"/app/installations/7/access_tokens", g.asApp(object{"token": installationToken, "expires_at": time.Now().Add(time.Hour).UTC()}))
	r.Post(exchangePath, g.exchangeCode)
	r.Get(apiRoot+"/user", g.showUser)
	r.Post("/api/graphql", g.answerQuery)
	r.Get(apiRoot+"/gists/{id}", g.showGist)
	r.Get("/gist/reporter/{id}/raw", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, g.gists[chi.URLParam(r, "id")]) })
	r.Get("/user-attachments/*", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/storage"+r.URL.Path, http.StatusFound)
	})
	r.Get("/storage/*", func(w http.ResponseWriter, r *http.Request) {
		if content := g.files[strings.TrimPrefix(r.URL.Path, "/storage")]; content != nil {
			_, _ = w.Write(content)
		} else {
			http.NotFound(w, r)
		}
	})
	r.NotFound(func(w http.ResponseWriter, _ *http.Request) { Refuse(w, http.StatusNotFound, "Not Found") })
	return r
}

func bearer(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// admit runs the hook, checks credentials and logs the request. Handlers run under the lock.
func (g *GitHub) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		w, token := middleware.NewWrapResponseWriter(plain, r.ProtoMajor), bearer(r)
		g.mu.Lock()
		hook := g.hook
		w.Header().Set("Date", g.now.Format(http.TimeFormat))
		g.mu.Unlock()
		answered := hook != nil && hook(w, r)
		g.mu.Lock()
		defer g.mu.Unlock()
		if isGit := strings.HasSuffix(r.URL.Path, ".git/info/refs"); token != "" && !isGit && !strings.HasPrefix(r.URL.Path, "/api/") {
			g.t.Errorf("credentials were sent outside the API, to %s", r.URL.Path)
		}
		switch {
		case answered:
		case token != "" && !g.accepts(token):
			Refuse(w, http.StatusUnauthorized, "Bad credentials")
		case token == "" && r.Method != http.MethodGet && r.URL.Path != exchangePath:
			Refuse(w, http.StatusUnauthorized, "Requires authentication")
		default:
			next.ServeHTTP(w, r)
		}
		g.requests = append(g.requests, Request{r.Method, strings.TrimPrefix(r.URL.RequestURI(), apiRoot), w.Status(), token != ""})
	})
}

func (g *GitHub) signedByApp(token string) bool {
	at := strings.LastIndexByte(token, '.')
	signature, err := base64.RawURLEncoding.DecodeString(token[at+1:])
	if at < 0 || err != nil || g.appKey == nil {
		return false
	}
	sum := sha256.Sum256([]byte(token[:at]))
	return rsa.VerifyPKCS1v15(g.appKey, crypto.SHA256, sum[:], signature) == nil
}

func (g *GitHub) asApp(answer object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !g.signedByApp(bearer(r)) {
			Refuse(w, http.StatusUnauthorized, "A JSON web token could not be decoded")
			return
		}
		reply(w, r, http.StatusOK, encode(answer))
	}
}

// Refuse answers with an error in GitHub's form.
func Refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(object{"message": message, "documentation_url": "https://docs.github.com/rest"}))
}

// PrimaryLimit answers that the hour's requests are spent until a time.
func PrimaryLimit(w http.ResponseWriter, status int, reset time.Time) {
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header().Set("X-RateLimit-Remaining", "0")
	w.Header().Set("X-RateLimit-Reset", decimal(reset.Unix()))
	Refuse(w, status, "API rate limit exceeded")
}

// SecondaryLimit answers that requests came too fast, although the hour's are not spent.
func SecondaryLimit(w http.ResponseWriter, status, seconds int) {
	w.Header().Set("X-RateLimit-Remaining", "4000")
	w.Header().Set("X-RateLimit-Reset", decimal(time.Now().Add(time.Hour).Unix()))
	w.Header().Set("Retry-After", decimal(seconds))
	Refuse(w, status, "You have exceeded a secondary rate limit")
}

func reply(w http.ResponseWriter, r *http.Request, status int, body []byte) {
	etag := fmt.Sprintf(`W/"%x"`, crc32.ChecksumIEEE(body))
	w.Header().Set("ETag", etag)
	if r.Method == http.MethodGet && r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// afterRepo returns what follows the repository in a request's path.
func afterRepo(r *http.Request) string {
	parts := strings.Split(strings.TrimPrefix(r.URL.Path, apiRoot+"/"), "/")
	if parts[0] == "repos" {
		parts = parts[1:]
	}
	return strings.Join(append([]string{""}, parts[2:]...), "/")
}

func (r *Repo) byID() string { return r.g.URL + apiRoot + "/repositories/" + decimal(r.id) }

func (g *GitHub) inRepo(serve func(http.ResponseWriter, *http.Request, *Repo)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := chi.URLParam(r, "owner") + "/" + chi.URLParam(r, "repo")
		at := slices.IndexFunc(g.repos, func(repo *Repo) bool {
			return decimal(repo.id) == chi.URLParam(r, "id") || slices.ContainsFunc(repo.names, func(had string) bool { return strings.EqualFold(had, name) })
		})
		switch {
		case at < 0 || g.repos[at].private && bearer(r) == "":
			Refuse(w, http.StatusNotFound, "Not Found")
		case name != "/" && !strings.EqualFold(name, g.repos[at].name()):
			http.Redirect(w, r, g.repos[at].byID()+afterRepo(r)+"?"+r.URL.RawQuery, http.StatusMovedPermanently)
		default:
			serve(w, r, g.repos[at])
		}
	}
}

func (g *GitHub) inIssue(serve func(http.ResponseWriter, *http.Request, *Issue)) http.HandlerFunc {
	return g.inRepo(func(w http.ResponseWriter, r *http.Request, repo *Repo) {
		number, _ := strconv.Atoi(chi.URLParam(r, "number"))
		switch i := repo.get(number); {
		case i == nil:
			Refuse(w, http.StatusNotFound, "Not Found")
		case i.movedTo != nil:
			http.Redirect(w, r, i.movedTo.api(), http.StatusMovedPermanently)
		case i.deleted:
			Refuse(w, http.StatusGone, "This issue was deleted")
		default:
			serve(w, r, i)
		}
	})
}

func (g *GitHub) showGist(w http.ResponseWriter, r *http.Request) {
	id := chi.URLParam(r, "id")
	content, ok := g.gists[id]
	switch {
	case isInstallation(bearer(r)):
		Refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	case !ok:
		Refuse(w, http.StatusNotFound, "Not Found")
	default:
		reply(w, r, http.StatusOK, encode(object{"id": id, "files": object{"removed.txt": nil, "crash.txt": object{
			"size": len(content), "content": content[:min(len(content), maxGistFile)], "truncated": len(content) > maxGistFile,
			"raw_url": g.URL + "/gist/reporter/" + id + "/raw",
		}}}))
	}
}

// A form is what a write may carry.
type form struct {
	Title, Body, State string
	Labels             []string
}

func (g *GitHub) readForm(w http.ResponseWriter, r *http.Request) (f form, ok bool) {
	if err := json.NewDecoder(r.Body).Decode(&f); err != nil || utf8.RuneCountInString(f.Body) > maxBody {
		Refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return f, false
	}
	g.tick()
	return f, true
}

func createIssue(w http.ResponseWriter, r *http.Request, repo *Repo) {
	if f, ok := repo.g.readForm(w, r); ok {
		reply(w, r, http.StatusCreated, repo.open(bot, f.Title, f.Body).json())
	}
}

func editIssue(w http.ResponseWriter, r *http.Request, i *Issue) {
	if f, ok := i.repo.g.readForm(w, r); ok {
		if f.State == "open" && !i.closed.IsZero() {
			i.reopen()
		}
		reply(w, r, http.StatusOK, i.json())
	}
}

func addLabels(w http.ResponseWriter, r *http.Request, i *Issue) {
	if i.repo.labelsRefused {
		Refuse(w, http.StatusForbidden, "Must have admin rights to Repository.")
	} else if f, ok := i.repo.g.readForm(w, r); ok {
		i.labels = slices.Compact(slices.Sorted(slices.Values(append(i.labels, f.Labels...))))
		i.touch()
		reply(w, r, http.StatusOK, encode(i.object()["labels"]))
	}
}

func createComment(w http.ResponseWriter, r *http.Request, i *Issue) {
	if f, ok := i.repo.g.readForm(w, r); ok {
		reply(w, r, http.StatusCreated, i.comment(bot, f.Body).json())
	}
}

func editComment(w http.ResponseWriter, r *http.Request, repo *Repo) {
	at := slices.IndexFunc(repo.comments, func(c *Comment) bool { return decimal(c.id) == chi.URLParam(r, "comment") })
	if at < 0 {
		Refuse(w, http.StatusNotFound, "Not Found")
	} else if f, ok := repo.g.readForm(w, r); ok {
		c := repo.comments[at]
		c.edit(f.Body)
		reply(w, r, http.StatusOK, c.json())
	}
}
