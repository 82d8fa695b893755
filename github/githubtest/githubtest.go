// Package githubtest is a local GitHub for tests. It follows the documented
// behaviour of the endpoints that dejapanic uses, and the reported limits of
// their lists, in the layout of an Enterprise server.
package githubtest

import (
	"cmp"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/github"
	"github.com/dejapanic/dejapanic/github/rest"
)

// Token is the one that the fake accepts. It also serves requests without any.
const Token = "the-fake-githubs-token"

// GitHub is a running fake.
type GitHub struct {
	URL  string
	Site rest.Site

	mu       sync.Mutex
	now      time.Time
	lastID   int64
	repos    []*Repo
	accounts map[string]Account // by token
	gists    map[string]string
	files    map[string][]byte
	requests []Request
	hook     func(http.ResponseWriter, *http.Request) bool
	appKey   *rsa.PublicKey
	t        testing.TB
}

// Request is one that the fake has answered.
type Request struct {
	Method, Path string
	Status       int
	Authorized   bool
}

// New starts a fake that lasts as long as the test. Its clock starts a year ago
// and moves a minute with each change.
func New(t testing.TB) *GitHub {
	g := &GitHub{now: time.Now().UTC().AddDate(-1, 0, 0).Truncate(time.Second), accounts: map[string]Account{}, gists: map[string]string{}, files: map[string][]byte{}, t: t}
	server := httptest.NewServer(g.routes())
	t.Cleanup(server.Close)
	site, err := rest.ParseSite(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	g.URL, g.Site = server.URL, site
	return g
}

// Config points a server at the fake.
func (g *GitHub) Config() github.Config { return github.Config{Site: g.Site, Token: Token} }

// change runs a change under the lock, at the next minute.
func (g *GitHub) change(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tick()
	do()
}

func (g *GitHub) tick() { g.now = g.now.Add(time.Minute) }

func (g *GitHub) newID() int64 {
	g.lastID++
	return g.lastID
}

// Intercept lets hook see each request first. It returns true if it has answered.
func (g *GitHub) Intercept(hook func(http.ResponseWriter, *http.Request) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hook = hook
}

// Requests returns those since the last call.
func (g *GitHub) Requests() []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	requests := g.requests
	g.requests = nil
	return requests
}

// Repo is a repository.
type Repo struct {
	g                        *GitHub
	id                       int64
	names                    []string // the present one last
	private                  bool
	issues                   []*Issue          // by number
	comments                 []*Comment        // by last change
	head                     string            // of the default branch
	parents                  map[string]string // of every commit
	releases, tags           []release
	members                  []string // whose membership is private
	hugeDiffs, labelsRefused bool
}

type release struct {
	tag, commit string
	at          time.Time
}

// Repo adds a public repository, whose default branch is "trunk".
func (g *GitHub) Repo(name string) *Repo {
	r := &Repo{g: g, names: []string{name}, parents: map[string]string{}}
	g.change(func() { r.id, g.repos = g.newID(), append(g.repos, r) })
	return r
}

func (r *Repo) name() string { return r.names[len(r.names)-1] }

// Rename leaves a redirect behind.
func (r *Repo) Rename(name string) {
	r.g.change(func() {
		r.names = append(r.names, name)
		for _, i := range r.issues {
			i.rendered = nil
		}
	})
}

// SetPrivate hides the repository from requests without a token, or shows it.
func (r *Repo) SetPrivate(private bool) { r.g.change(func() { r.private = private }) }

// RefuseLabels takes away the triage role, which a label needs and a comment does not.
func (r *Repo) RefuseLabels() { r.g.change(func() { r.labelsRefused = true }) }

// Commit adds a commit to the default branch, and returns its hash.
func (r *Repo) Commit() (hash string) {
	r.g.change(func() { hash = r.commit() })
	return hash
}

func (r *Repo) commit() string {
	r.head = r.commitOn(r.head)
	return r.head
}

// Release publishes a tag at a commit.
func (r *Repo) Release(tag, commit string) {
	r.g.change(func() { r.releases = append(r.releases, release{tag, commit, r.g.now}) })
}

// Gist adds one, and returns its address.
func (g *GitHub) Gist(content string) (address string) {
	g.change(func() {
		id := hashOf(g.newID())[:32]
		g.gists[id], address = content, g.URL+"/gist/reporter/"+id
	})
	return address
}

// Attach uploads a file, and returns its address. One without content cannot be read.
func (g *GitHub) Attach(name string, content []byte) (address string) {
	g.change(func() {
		path := "/user-attachments/files/" + decimal(g.newID()) + "/" + cmp.Or(name, "crash.log")
		g.files[path], address = content, g.URL+path
	})
	return address
}

// InstallApp makes the fake take the tokens that an App signs with a key, on every repository whose owner is acme.
func (g *GitHub) InstallApp(key *rsa.PublicKey) { g.change(func() { g.appKey = key }) }
