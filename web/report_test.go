package web_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestEachBugIsOneClusterAcrossVersionsAndRestarts(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		clusters, bugs := map[string]int64{}, map[int64]string{}
		for _, d := range sample.All() {
			crash := s.Post(d.Text, "")
			if _, seen := clusters[d.Bug]; !seen {
				s.equal(d.Bug+" at first", crash.Verdict, "new")
				clusters[d.Bug], bugs[crash.Cluster.ID] = crash.Cluster.ID, d.Bug
			}
			s.equal("the bug in the cluster of "+d.Bug+" "+d.Version, bugs[crash.Cluster.ID], d.Bug)
		}
		s.change("POST", clusters["nil-author"], "/issues", `{"url":"https://github.com/acme/shelf/issues/7#issuecomment-1"}`)

		s.Stop()
		s.Server = webtest.Start(s.t, web.Config{Database: s.database})
		s.equal("clusters", len(s.list("")), len(clusters))
		again := s.crash("nil-author", "v2.0.0")
		s.equal("summary", again.Summary, "Known: issue 7, seen 5 times.")
		s.equal("versions", again.Cluster.Versions, "[v1.0.0 v1.1.0 v1.2.0 v2.0.0]")
		s.equal("issues", again.Cluster.Issues, []wire.Issue{{URL: "https://github.com/acme/shelf/issues/7", Repo: "acme/shelf", Number: 7}})
		s.equal("nearest miss", again.Similar[0].Cluster.ID, clusters["nil-cover"])
	})
}

func TestIncompleteCrashIsKeptApartWithSuggestions(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		whole := s.crash("map-race", "v1.0.0")
		cut := s.Post(cutBeforeSite(), "")
		s.equal("verdict", cut.Verdict, "incomplete")
		s.equal("cluster", cut.Cluster, "<nil>")
		s.equal("suggestion", cut.Similar[0].Cluster.ID, whole.Cluster.ID)
		s.Admin("GET", "/reports/"+reportID(cut), "").Want(200, "Incomplete")

		s.Admin("POST", "/compare", fmt.Sprintf("a=%s&b=%d&decision=same", cut.ID, whole.Cluster.ID)).Want(303)
		s.equal("count once a maintainer places it", s.cluster(whole.Cluster.ID).Count, 2)
	})
}

func TestMatchStoresNothingAndKeysCountOnce(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		text := sample.Text("nil-author", "v1.0.0")
		first := s.Admin("POST", project+"/reports", gzipped(text), "Idempotency-Key", "job-1", "Content-Encoding", "gzip").Want(201)
		s.Post(text, "")
		s.equal("the repeat", s.Admin("POST", project+"/reports", text, "Idempotency-Key", "job-1").Want(201).Body, first.Body)
		s.equal("read back", s.Admin("GET", "/api/v1/reports/"+string(webtest.JSON[wire.Report](first).ID), "").Body, first.Body)

		s.Admin("POST", project+"/match", sample.Text("nil-author", "v2.0.0")).Want(200, `"verdict":"known"`, `"count":2`)
		s.Admin("POST", project+"/match", sample.Text("page-index", "v2.0.0")).Want(200, `"verdict":"new"`, `"cluster":null`)
		s.equal("reports", storetest.Count(s.t, s.database, "reports"), 2)
		s.equal("signatures", storetest.Count(s.t, s.database, "signatures"), 1)
	})
}

func TestSixteenClientsOnTwoReplicasMakeOneCluster(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		replicas := []*webtest.Server{s.Server, webtest.Start(s.t, web.Config{Database: s.database})}
		answers := make([]webtest.Response, 16)
		var clients sync.WaitGroup
		for i := range answers {
			clients.Go(func() {
				answers[i] = replicas[i%2].Admin("POST", project+"/reports", sample.Text("nil-author", "v1.0.0"))
			})
		}
		clients.Wait()
		verdicts := map[string]int{}
		for _, answer := range answers {
			verdicts[webtest.JSON[wire.Report](answer).Crashes[0].Verdict]++
		}
		s.equal("verdicts", verdicts, map[string]int{"new": 1, "known": 15})
		s.equal("clusters", len(s.list("")), 1)
	})
}

func TestBadBodiesStoreNothing(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		text, reports := sample.Text("nil-author", "v1.0.0"), project+"/reports"
		packed := gzipped(text)
		s.Admin("POST", reports, "").Want(422, "no goroutine dump", "SIGQUIT", "GOTRACEBACK=all", "pprof", "kubectl logs --previous")
		s.Admin("POST", reports, "\x00\x01\xfe\xff\x89PNG").Want(422)
		s.Admin("POST", reports, "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 1\n").Want(422, "Python")
		s.Admin("POST", reports, text, "Content-Encoding", "gzip").Want(400, "gzip")
		s.Admin("POST", reports, packed[:len(packed)-5], "Content-Encoding", "gzip").Want(400, "gzip")
		s.Admin("POST", reports, text, "Content-Encoding", "compress").Want(415)
		s.Admin("POST", reports+"?url=javascript:alert(1)", text).Want(400, "url")
		s.Admin("POST", reports+"?version=%00", text).Want(400, "version")
		s.Admin("POST", "/api/v1/projects/a%20b/c/reports", text).Want(400, "owner/repo")
		s.equal("half-sent", s.sendRaw(len(text)+100, text), 400)
		s.equal("declared too large", s.sendRaw(257<<20, text), 413)
		s.equal("too large, and sent before listening", s.sendRaw(257<<20, strings.Repeat("filler\n", 4<<20)), 413)
		s.equal("projects", storetest.Count(s.t, s.database, "projects"), 0)

		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		s.Do("", "POST", reports, gzipped(text+strings.Repeat("filler\n", 1300_000)), "Content-Encoding", "gzip").Want(413, "8 MiB")
		s.equal("reports", storetest.Count(s.t, s.database, "reports"), 0)
	})
}

// sendRaw posts less than it declares, and returns the answer's status.
func (s story) sendRaw(declared int, body string) int {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "POST %s/reports HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		project, webtest.AdminToken, declared, body)
	if err != nil {
		s.t.Fatal(err)
	}
	_ = conn.(*net.TCPConn).CloseWrite()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestOddBytesAndMarkupStayText(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		text := strings.Replace(sample.Text("nil-author", "v1.0.0"), "runtime error", "<script>alert(1)</script> a\x00b \xff\xfe", 1)
		crash := s.Post(text, "version="+url.QueryEscape(`"><script>`)+"&branch="+url.QueryEscape("<script>"))
		s.change("PATCH", crash.Cluster.ID, "", `{"title":"<script>\u0000"}`)
		for _, path := range []string{
			"/reports/" + reportID(crash), fmt.Sprintf("/clusters/%d", crash.Cluster.ID),
			"/projects/acme/shelf", "/projects/acme/shelf/reports", "/projects/acme/shelf/feed.atom", "/projects/acme/shelf?q=%3Cscript%3E%00%ff%27",
		} {
			if page := s.Admin("GET", path, "").Want(200, "&lt;script&gt;"); strings.Contains(page.Body, "<script>") {
				s.t.Errorf("%s holds the dump's markup", path)
			}
		}
		for _, path := range []string{"/reports/%00%ff", "/api/v1/reports/%ff", "/api/v1/projects/a%00/b%ff"} {
			s.Admin("GET", path, "").Want(404)
		}
	})
}

func TestSecretsNeverReachTheDatabase(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		dump := func(user, password string) string {
			return strings.NewReplacer(
				"runtime error", "dial postgres://app:"+password+"@db/shelf for "+user+"@example.com",
				"\t"+sample.Module, "\t/home/"+user+"/src/shelf",
				"GET /book", "API_TOKEN="+password,
			).Replace(sample.Text("nil-author", "v1.0.0"))
		}
		crash := s.Post(dump("wilhelmina", "hunter2hunter2"), "url="+url.QueryEscape("https://ci:hunter2hunter2@ci.example.com/1"))
		s.equal("another user's signature", s.Post(dump("bartholomew", "swordfish99"), "").Signature, crash.Signature)

		var stored bytes.Buffer
		if err := s.Store.Export(s.t.Context(), &stored); err != nil {
			s.t.Fatal(err)
		}
		text, err := s.Store.ReportText(s.t.Context(), reportID(crash))
		if err != nil {
			s.t.Fatal(err)
		}
		for _, secret := range []string{"wilhelmina", "hunter2"} {
			if strings.Contains(stored.String()+string(text), secret) {
				s.t.Errorf("%q was stored", secret)
			}
		}
		s.Admin("GET", "/reports/"+reportID(crash), "").Want(200, "home directory", "e-mail address")
	})
}

func TestStrangersAreRateLimited(t *testing.T) {
	tell(t, web.Config{PasteRate: 2, Clock: clocktest.Stopped(time.Now())}, func(s story) {
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		text := sample.Text("nil-author", "v1.0.0")
		s.Do("", "POST", project+"/reports", text).Want(201)
		s.Do("", "POST", project+"/match", text).Want(200)
		refused := s.Do("", "POST", project+"/reports", text, "X-Forwarded-For", "203.0.113.9").Want(429, "2 reports a minute")
		s.equal("Retry-After", refused.Header.Get("Retry-After"), 60)
		s.Post(text, "")

		s.Clock.Advance(time.Minute)
		s.Do("", "POST", project+"/match", text).Want(429)
		s.Clock.Advance(30 * time.Second) // half of the first minute has slid out
		s.Do("", "POST", project+"/match", text).Want(200)
		s.Do("", "POST", project+"/match", text).Want(429)
	})
}
