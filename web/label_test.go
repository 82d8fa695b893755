package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// shipped is a sample crash as a shipper delivers it, with where it ran.
func shipped(bug, environment, host string) string {
	return fmt.Sprintf(`{"log":%q,"env":%q,"hostname":%q,"customer":"inside-ann"}`, sample.Text(bug, "v1.0.0"), environment, host)
}

func TestClustersAndReportsAreFoundByLabel(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		first := s.Post(shipped("nil-author", "production", "node-1"), "label=team=books,+mostly")
		s.Post(shipped("nil-author", "production", "node-2"), "")
		s.Post(shipped("nil-author", "staging", "node-2"), "")
		author, index := first.Cluster.ID, s.Post(shipped("page-index", "staging", "node-3"), "").Cluster.ID

		s.Admin("GET", "/api/v1/reports/"+reportID(first), "").Want(200, `"labels":{"environment":"production","host":"node-1","team":"books, mostly"}`)
		s.equal("the breakdown", s.cluster(author).Labels, "[{environment [{production 2} {staging 1}] 0} {host [{node-2 2} {node-1 1}] 0} {team [{books, mostly 1}] 0}]")
		for query, want := range map[string][]int64{
			"label=environment=production":                           {author},
			"label=environment=staging&sort=count":                   {author, index},
			"label=environment=staging&label=environment=production": {author},
			"label=environment=staging&label=host=node-3":            {index},
			"label=environment=Production":                           nil,
		} {
			s.equal(query, s.list(query), want)
		}
		reports := webtest.JSON[wire.List[wire.Report]](s.Admin("GET", clusterPath(author)+"/reports?label=host=node-2&label=environment=production", ""))
		s.equal("reports with both labels", len(reports.Items), 1)
		s.Admin("GET", project+"/clusters?label=production", "").Want(400, "environment=production")
		s.Admin("POST", project+"/reports?label=a+b=c", themed("a")).Want(400, "key")
		s.Admin("POST", project+"/reports?label=a="+strings.Repeat("x", 201), themed("a")).Want(400, "200 bytes")

		s.Admin("POST", project+"/rules", `{"labels":{"environment":"staging"},"preview":true}`).Want(200, `"crashes":1`)
		s.Admin("POST", project+"/rules", `{"labels":{"environment":""}}`).Want(400, "no value")
		s.equal("a rule's", s.rule(`{"labels":{"environment":"staging"},"action":"drop","apply":true}`).Labels, "map[environment:staging]")
		s.equal("what it leaves", fmt.Sprint(s.list(""), s.cluster(author).Labels[0]), fmt.Sprint([]int64{author}, " {environment [{production 2}] 0}"))
		s.Admin("POST", project+"/reports?label=environment=staging", themed("a")).Want(200, `"verdict":"dropped"`)
	})
}

func TestStrangersSeeOnlyPublicLabels(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		s.Admin("PUT", project+"/alert", `{"url":"`+newListener(s.t).URL+`","labels":{"host":"inside-1"}}`).Want(200)
		s.rule(`{"labels":{"host":"inside-1"}}`)
		crash := s.Post(shipped("nil-author", "production", "inside-1"), "label=pod=inside-2")
		cluster, report, list := fmt.Sprint("/clusters/", crash.Cluster.ID), "/reports/"+reportID(crash), "/projects/"+sample.Project
		for _, path := range []string{
			cluster, cluster + "/history", report, list + "/rules", "/api/v1" + cluster, "/api/v1" + cluster + "/reports", "/api/v1" + report, project + "/rules",
		} {
			s.Admin("GET", path, "").Want(200, "inside-")
			s.equal(path+" names a machine", strings.Contains(s.Do("", "GET", path, "").Want(200).Body, "inside-"), false)
		}
		for _, path := range []string{list, list + "/feed.atom", list + "/reports", cluster + "/reports", report + "/dump.txt", report + "/goroutines"} {
			s.equal(path+" names a machine", strings.Contains(s.Do("", "GET", path, "").Want(200).Body, "inside-"), false)
		}
		for _, path := range []string{list, cluster + "/reports", project + "/clusters", "/api/v1" + cluster + "/reports"} {
			s.Do("", "GET", path+"?label=environment=production", "").Want(200, "nil pointer")
			s.Do("", "GET", path+"?label=host=inside-1", "").Want(403, "team")
		}
		s.Do("", "GET", "/api/v1"+cluster, "").Want(200, `"value":"production"`)
		reader := webtest.JSON[wire.Token](s.Admin("POST", project+"/tokens", `{"name":"board","read_only":true}`)).Token
		s.Do(reader, "GET", project+"/clusters?label=host=inside-1", "").Want(200, "nil pointer")
	})
}

// A listener is a webhook that keeps what it is told.
type listener struct {
	*httptest.Server
	mu    sync.Mutex
	text  string
	heard []string
}

func newListener(t *testing.T) *listener {
	l := &listener{}
	l.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Text     string
			Clusters []struct {
				ID     int64
				Event  string
				Labels map[string]string
			}
		}
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &message) != nil {
			t.Errorf("the webhook got %s", body)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.text += message.Text
		for _, c := range message.Clusters {
			l.heard = append(l.heard, fmt.Sprint(c.Event, " ", c.ID, " ", c.Labels["environment"]))
		}
	}))
	t.Cleanup(l.Close)
	return l
}

// news waits until nothing is left to send, and returns what the webhook has heard since the last call.
func (l *listener) news(s story) (heard []string, text string) {
	s.t.Helper()
	webtest.Eventually(s.t, "the alerts", func() bool {
		waiting, err := s.Store.DestinationsWithNews(s.t.Context())
		return err == nil && len(waiting) == 0
	})
	l.mu.Lock()
	defer l.mu.Unlock()
	heard, text, l.heard, l.text = slices.Sorted(slices.Values(l.heard)), l.text, nil, ""
	return heard, text
}

func TestAlertsAreLimitedToLabels(t *testing.T) {
	tell(t, web.Config{AlertPeriod: time.Second}, func(s story) {
		hook := newListener(s.t)
		post := func(bug, environment, version string) int64 {
			return s.Post(sample.Text(bug, "v1.0.0"), "label=environment="+environment+"&version="+version).Cluster.ID
		}
		post("no-copies", "production", "v1.0.0")
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`","labels":{"a b":"c"}}`).Want(400, "key")
		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`","labels":{"environment":"production"}}`).Want(200)
		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`"}`).Want(200, `"labels":{"environment":"production"}`)

		post("no-copies", "production", "v1.0.0")
		author := post("nil-author", "staging", "v1.0.0")
		s.stranger(sample.Text("nil-cover", "v1.0.0"), "label=environment=production")
		heard, _ := hook.news(s)
		s.equal("an old cluster, staging and a stranger", heard, "[]")

		post("nil-author", "production", "v1.0.1")
		post("nil-author", "production", "v1.0.1")
		index := post("page-index", "production", "v1.0.1")
		post("page-index", "production", "v1.0.1")
		heard, text := hook.news(s)
		s.equal("first in production", heard, fmt.Sprintf("[new %d production new %d production]", author, index))
		s.equal("they name the release and the environment", strings.Count(text, "(v1.0.1, production)"), 2)

		s.change("PATCH", author, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
		post("nil-author", "staging", "v1.2.0")
		post("nil-author", "production", "v1.0.1")
		heard, _ = hook.news(s)
		s.equal("a regression in staging, and an old build in production", heard, "[]")
		post("nil-author", "production", "v1.2.0")
		post("nil-author", "production", "v1.2.0")
		heard, _ = hook.news(s)
		s.equal("once that release is in production", heard, fmt.Sprintf("[regression %d production]", author))
		s.Admin("GET", fmt.Sprint("/clusters/", author), "").Want(200, "Regressed in v1.2.0 (environment=staging)", "labels, in v1.2.0 (environment=production)")

		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`","labels":{}}`).Want(200, `"labels":{}`)
		zero := post("fine-by-zero", "staging", "v1.2.0")
		heard, _ = hook.news(s)
		s.equal("with no limit", heard, fmt.Sprintf("[new %d staging]", zero))
	})
}

func TestOnlyTodaysCrashesWithTheLabelsSpike(t *testing.T) {
	tell(t, web.Config{AlertPeriod: time.Second}, func(s story) {
		hook := newListener(s.t)
		s.Admin("PATCH", project, `{}`).Want(200)
		s.Admin("PUT", project+"/alert", `{"url":"`+hook.URL+`","events":["spike"],"labels":{"environment":"production"}}`).Want(200)
		loop := func(bug, environment string, at time.Time) int64 {
			line := fmt.Sprintf(`{"time":%q,"env":%q,"log":%q}`+"\n", at.Format(time.RFC3339), environment, sample.Text(bug, "v1.0.0"))
			return s.Post(strings.Repeat(line, 25), "").Cluster.ID
		}
		loop("nil-author", "production", time.Now().Add(-2*time.Hour))
		s.Post(shipped("nil-author", "production", "node-1"), "")
		loop("nil-cover", "staging", time.Now())
		spiking := loop("page-index", "production", time.Now())
		var heard []string
		webtest.Eventually(s.t, "the spike", func() bool {
			heard, _ = hook.news(s)
			return len(heard) > 0
		})
		s.equal("spikes", heard, fmt.Sprintf("[spike %d production]", spiking))
	})
}

func TestPagesSayThatAStormIsSampled(t *testing.T) {
	start := time.Now().Truncate(time.Hour)
	tell(t, web.Config{Clock: clocktest.Stopped(start)}, func(s story) {
		id := s.Post(themed("a"), "live=true").Cluster.ID
		s.equal("sampled at first", s.cluster(id).Sampled, false)
		for range 99 {
			s.Post(themed("a"), "live=true")
		}
		for range 3 {
			s.Admin("POST", project+"/reports?live=true", themed("a")).Want(200, `"id":null`, "counted and not kept")
		}
		s.equal("counted, and sampled", fmt.Sprint(s.cluster(id).Count, s.cluster(id).Sampled), "103 true")
		for _, page := range []string{"", "/reports"} {
			s.Admin("GET", fmt.Sprint("/clusters/", id, page), "").Want(200, "These are a sample", "no report kept: 3 crashes")
		}
	})
}
