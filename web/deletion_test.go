package web_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/dejapanic/dejapanic/internal/clock/clocktest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// stores reports whether any row, or any report's text, holds a word.
func (s story) stores(word string) bool {
	var all strings.Builder
	if err := s.Store.Export(s.t.Context(), &all); err != nil {
		s.t.Fatal(err)
	}
	reports, _, err := s.Store.Reports(s.t.Context(), 1, store.Page{Limit: 1000})
	if err != nil {
		s.t.Fatal(err)
	}
	for _, r := range reports {
		text, _ := s.Store.ReportText(s.t.Context(), r.ID) // it may have been dropped
		all.Write(text)
	}
	return strings.Contains(all.String(), word)
}

func TestADeletedMessageIsNowhere(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		saying := func(message string) string {
			text := sample.Text("negative-fine", "v1.0.0")
			start := strings.Index(text, "panic: ")
			return text[:start] + "panic: " + message + text[start+strings.IndexByte(text[start:], '\n'):]
		}
		leak := s.Post(saying("the vault opens with swordfish"), "")
		neighbour := s.Post(saying("a quite different failure"), "")
		s.equal("the neighbour's answer names it", strings.Contains(fmt.Sprint(neighbour.Similar), "swordfish"), true)
		other := s.crash("page-index", "v1.0.0").Cluster.ID
		s.change("POST", leak.Cluster.ID, "/merge", fmt.Sprintf(`{"into":%d}`, other))

		s.Admin("DELETE", "/api/v1/reports/"+reportID(leak), "").Want(204)
		s.equal("it is stored", s.stores("swordfish"), false)
		s.Admin("GET", "/api/v1/reports/"+reportID(neighbour), "").Want(200, "a quite different failure")
		s.page(other)
	})
}

func TestAClusterGetsAStackBackAfterItsSampleIsDeleted(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		first, _ := s.crash("nil-author", "v1.0.0"), s.crash("nil-author", "v1.0.0")
		dropText := func() {
			if _, err := s.Store.DropOldText(s.t.Context(), time.Now().Add(time.Hour)); err != nil {
				s.t.Fatal(err)
			}
		}
		dropText()
		s.Admin("DELETE", "/api/v1/reports/"+reportID(first), "").Want(204)
		s.equal("its frames meanwhile", s.cluster(first.Cluster.ID).Frames[0].Func, first.Site.Func)
		next := s.crash("nil-author", "v1.0.0")
		dropText()
		s.Admin("GET", "/reports/"+reportID(next)+"/dump.txt", "").Want(200, "byline")
	})
}

func TestOldReportsGoAndTheirCountsStay(t *testing.T) {
	tell(t, web.Config{Clock: clocktest.Ticking()}, func(s story) {
		var drifted string
		for range 3 {
			s.crash("nil-author", "v1.0.0")
			drifted = s.crash("nil-author", "v2.0.0").Signature
		}
		s.Clock.Advance(40 * 24 * time.Hour)
		id := s.crash("nil-author", "v1.0.0").Cluster.ID
		s.Stop()
		s.Server = webtest.Start(s.t, web.Config{Database: s.database, Clock: s.Clock, ReportRetention: 30 * 24 * time.Hour})
		webtest.Eventually(s.t, "two samples and the new report", func() bool { return storetest.Count(s.t, s.database, "reports") == 3 })
		s.equal("count", s.cluster(id).Count, 7)
		apart := s.change("POST", id, "/split", fmt.Sprintf(`{"signatures":[%q]}`, drifted))
		s.equal("after a split", fmt.Sprint(s.cluster(id).Count, s.cluster(id).Versions, apart.Count, apart.Versions), "4 [v1.0.0] 3 [v2.0.0]")
		s.Admin("GET", clusterPath(apart.ID)+"/reports", "").Want(200, `"verdict":"known"`)
	})
}

func TestTodaysRedactionReachesWhatIsStored(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		first := s.Post(themed("MYSQL_XYZ=swordfish")+sample.Text("page-index", "v1.0.0"), "")
		s.Post(themed("MYSQL_XYZ=swordfish"), "")
		// As an earlier release would have stored a name that it did not know.
		asOfOld := strings.NewReplacer("XYZ", "PWD").Replace
		ctx := s.t.Context()
		reports, err := s.Store.ReportsAfter(ctx, 1, "", 10)
		for _, r := range reports {
			text, _ := s.Store.ReportText(ctx, r.ID)
			// The store takes no text with a secret, so this goes past it.
			packed := zstd.EncodeTo(nil, []byte(asOfOld(string(text))))
			_, err = storetest.SQL(s.t, s.database).Exec(`UPDATE reports SET text = $2 WHERE id = $1`, r.ID, packed)
		}
		s.equal("setting up", err, nil)
		for _, column := range []string{"crashes.message", "clusters.message", "clusters.title", "signatures.fingerprint", "answer_parts.text"} {
			table, name, _ := strings.Cut(column, ".")
			s.exec(fmt.Sprintf(`UPDATE %s SET %s = replace(%[2]s, 'XYZ', 'PWD')`, table, name))
		}

		for _, want := range []int{2, 0} {
			done, err := s.Maintain.Redact(ctx, 1)
			s.equal("reports changed", fmt.Sprint(done.Changed, err), fmt.Sprint(want, nil))
		}
		s.equal("it is stored", s.stores("swordfish"), false)
		s.Admin("GET", "/reports/"+reportID(first)+"/dump.txt?crash=1", "").Want(200, "index out of range")
		s.equal("the next such crash", s.Post(themed("MYSQL_PWD=other"), "").Cluster.ID, first.Cluster.ID)
	})
}
