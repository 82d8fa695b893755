package web_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s story) search(text string) []int64 {
	s.t.Helper()
	return s.list("q=" + url.QueryEscape(text))
}

var ownCall = regexp.MustCompile(`^\s*(?:created by )?(?:main\.|` + regexp.QuoteMeta(sample.Module) + `[./]).*(?:\)|in goroutine \d+)$`)

// failing is a panic in a function, at a line of quote.go, below many calls.
func failing(message, function string, line int) string {
	text := fmt.Sprintf("panic: %s\n\ngoroutine 7 [running]:\n%s/web.%s(0xc000010000)\n\t/build/web/quote.go:%d +0x1d\n", message, sample.Module, function, line)
	for i := range 80 {
		text += fmt.Sprintf("%s/web.%sStep%c%c()\n\t/build/web/chain.go:%d +0x2b\n", sample.Module, function[len(function)-4:], 'A'+i/26, 'a'+i%26, i+1)
	}
	return text
}

func TestSearchReadsWhatIsMeant(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const lost = "lost the connection to 10.0.3.%d:5432 in request %s"
		const laterID = "9f1c2e4a-77b0-4c1d-8e3f-5a6b7c8d9e0f"
		config := s.Post(failing(fmt.Sprintf(lost, 7, "0a0b0c0d-1111-4222-8333-444455556666"), "(*HTTPServer).UnmarshalConfig", 95), "version=v7.1.3").Cluster.ID
		s.equal("a later crash", s.Post(failing(fmt.Sprintf(lost, 81, laterID), "(*HTTPServer).UnmarshalConfig", 97), "version=v7.1.4").Cluster.ID, config)
		price := s.Post(failing("cannot divide the bill", "splitPrice", 12), "version=v1.2.0").Cluster.ID
		share := s.Post(failing("will not divide a share", "takeShare", 40), "version=v7.10.0").Cluster.ID
		s.Post(strings.Replace(themed("x"), "x.css", "x.css with password=hunter2hunter2", 1), "")
		s.change("POST", price, "/issues", `{"url":"123"}`)
		for text, want := range map[string][]int64{
			"Server.Unmarshal": {config}, "v7.1": {config}, "divide v1.2.0": {price}, "divide v7.10": {share},
			"issue 123": {price}, "GH-123": {price}, "Issue #123": {price},
			laterID: {config}, fmt.Sprintf(lost, 81, laterID): {config}, fmt.Sprintf(lost, 250, "never-5een-1234"): {config},
			"quote.go": {share, price, config}, "quote.go:95": {config, share, price}, "quote.go:97": {config, share, price}, "quote.go:12": {price, share, config},
			"\t/home/runner/work/shelf/web/quote.go:12 +0x99":                                               {price, share, config},
			"2026-03-04T10:15:07Z stderr F " + sample.Module + "/v2/web.splitPrice.func2({0x1?, 0x2}, ...)": {price},
			sample.Module + "/web.riceStepBa()":                                                             {price}, sample.Module + "/web.riceStepDa()": {price},
			strings.ReplaceAll(failing("cannot divide the bill", "splitPrice", 14), "\n", " "): {price},
			"divide bill quickly": nil, "ghp_" + strings.Repeat("aB3", 12): nil,
		} {
			s.equal(fmt.Sprintf("%.100q", text), s.search(text), want)
		}
		s.equal("the depth of the function filter", s.list("function=riceStepBa"), []int64{price})

		var paged []int64
		for cursor := ""; len(paged) == 0 || cursor != ""; {
			page := webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", project+"/clusters?q=quote.go:12&limit=1&cursor="+cursor, ""))
			paged, cursor = append(paged, page.Items[0].ID), string(page.Next)
		}
		s.equal("a page each", paged, []int64{price, share, config})

		s.Admin("GET", project+"/clusters?q=divide+bill+quickly&partial=true", "").Want(200, `"missing":["quickly"]`)
		s.equal("the closest", s.list("q=divide+bill+share+cannot&partial=true"), []int64{price})
		s.equal("the closest that the filters allow", s.list("q=divide+bill+share+cannot&partial=true&version=v7.10.0"), []int64{share})
		s.equal("too little in common", s.list("q=divide+and+conquer+quickly&partial=true"), "[]")
		s.Admin("GET", "/projects/"+sample.Project+"?q=divide+bill+quickly", "").Want(200, "These are the closest, without: quickly", "splitPrice")
		s.equal("since a named day", len(s.list("since=yesterday"))+len(s.list("since=1w")), 8)
	})
}

func TestAListAcrossMoreProjectsThanAPageHolds(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		for i, name := range []string{"a", "b", "c", "d", "e", "b", "b"} {
			s.Clock.Advance(time.Second)
			function := fmt.Sprint("fail", strings.Repeat("Again", i))
			s.Admin("POST", "/api/v1/projects/acme/"+name+"/reports", failing("no "+function, function, 1)).Want(201)
		}
		page := webtest.JSON[wire.List[wire.ListedCluster]](s.Admin("GET", "/api/v1/clusters?limit=3", "")).Items
		s.equal("the first page", []int64{page[0].ID, page[1].ID, page[2].ID}, "[7 6 5]")
		s.equal("all pages", s.inbox(webtest.AdminToken, ""), "[7 6 5 4 3 2 1]")
	})
}

func TestAnArchivesCrashesNameTheirFiles(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.Admin("POST", project+"/reports", zipped("lint.txt", "ok", "build/go.log", "ok")).Want(422, "found in lint.txt or build/go.log")
		logs := zipped("lint.txt", "ok", "unit.txt", sample.Text("nil-author", "v1.0.0"), "home/ann/web-7.log", sample.Text("page-index", "v1.0.0"))
		report := webtest.JSON[wire.Report](s.Admin("POST", project+"/reports", logs))
		s.equal("the first", report.Crashes[0].LogFile, "unit.txt")
		s.equal("a home directory is named", strings.Contains(report.Crashes[1].LogFile, "ann"), false)
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		for _, path := range []string{"/reports/", "/api/v1/reports/"} {
			s.Admin("GET", path+string(report.ID), "").Want(200, "unit.txt", "web-7.log")
			s.equal("a stranger sees the file", strings.Contains(s.Do("", "GET", path+string(report.ID), "").Want(200).Body, "web-7"), false)
		}
	})
}
