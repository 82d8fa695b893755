package web_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestAlertIsSignedRetriedAndSummarised(t *testing.T) {
	tell(t, web.Config{AlertPeriod: time.Second}, func(s story) {
		type delivery struct{ body, signature string }
		var up atomic.Bool
		deliveries := make(chan delivery, 10)
		hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); up.Load() {
				deliveries <- delivery{string(body), r.Header.Get("X-Dejapanic-Signature-256")}
			} else {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		defer hook.Close()
		old := s.crash("nil-author", "v1.0.0").Cluster.ID
		s.change("PATCH", old, "", `{"status":"resolved","fixed_in":["v1.0.0"],"title":"<!channel> & co"}`)
		secret := webtest.JSON[wire.Alert](s.Admin("PUT", project+"/alert", fmt.Sprintf(`{"url":%q}`, hook.URL))).Secret

		for _, d := range sample.All() {
			if d.Version == "v1.0.0" {
				s.Post(d.Text, "")
			}
		}
		webtest.Eventually(s.t, "a failed delivery", func() bool { return strings.Contains(s.Admin("GET", project+"/alert", "").Body, "answered 503") })
		up.Store(true)
		webtest.Eventually(s.t, "the retry", func() bool { return len(deliveries) > 0 })

		got, mac := <-deliveries, hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(got.body))
		s.equal("signature", got.signature, "sha256="+hex.EncodeToString(mac.Sum(nil)))
		fresh := len(s.list("")) - 1
		for _, want := range []string{fmt.Sprintf("1 regression and %d new clusters", fresh), fmt.Sprintf("and %d more", fresh-9), `\u0026lt;!channel\u0026gt;`} {
			s.equal("the message holds "+want, strings.Contains(got.body, want), true)
		}
	})
}
