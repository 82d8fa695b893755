package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/dejapanic/dejapanic/alert"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// A receiver keeps what is posted to each of its paths.
type receiver struct {
	URL    string
	down   atomic.Bool
	mu     sync.Mutex
	bodies map[string][]string
}

func newReceiver(t *testing.T) *receiver {
	hook := &receiver{bodies: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/hangs":
			<-r.Context().Done()
		case r.URL.Path == "/gone":
			http.Error(w, "channel_is_archived", http.StatusGone)
		case hook.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		default:
			hook.mu.Lock()
			defer hook.mu.Unlock()
			hook.bodies[r.URL.Path] = append(hook.bodies[r.URL.Path], string(body))
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections)
	hook.URL = server.URL
	return hook
}

// told lists the event and cluster of each piece of news that a signed webhook has had.
func (r *receiver) told(path string) (news []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, body := range r.bodies[path] {
		var m struct {
			Clusters []struct {
				ID    int
				Event string
			}
		}
		_ = json.Unmarshal([]byte(body), &m)
		for _, c := range m.Clusters {
			news = append(news, fmt.Sprint(c.Event, c.ID))
		}
	}
	return news
}

func (s story) destination(address, fields string) wire.Destination {
	s.t.Helper()
	return webtest.JSON[wire.Destination](s.Admin("POST", project+"/destinations", fmt.Sprintf(`{"url":%q%s}`, address, fields)))
}

// awaitAlerts returns once no destination has news waiting.
func (s story) awaitAlerts() {
	s.t.Helper()
	webtest.Eventually(s.t, "the alerts", func() bool {
		waiting, err := s.Store.DestinationsWithNews(s.t.Context())
		return err == nil && len(waiting) == 0
	})
}

var quickAlerts = web.Config{AlertPeriod: 100 * time.Millisecond}

func TestEachDestinationGetsItsOwnNews(t *testing.T) {
	tell(t, quickAlerts, func(s story) {
		hook := newReceiver(s.t)
		s.Admin("PATCH", project, `{}`).Want(200)
		s.Admin("PUT", project+"/alert", fmt.Sprintf(`{"url":%q}`, hook.URL+"/all")).Want(200)
		s.destination(hook.URL+"/production", `,"labels":{"environment":"production"}`)
		s.destination(hook.URL+"/eu", `,"labels":{"region":"eu"}`)
		s.destination(hook.URL+"/users", `,"components":["users"]`)
		gone := s.destination(hook.URL+"/gone", "")
		for _, post := range [][2]string{
			{"nil-author", "label=environment=staging&label=service=billing"},
			{"nil-author", "label=environment=production&label=region=us&label=service=billing"},
			{"nil-author", "label=environment=production&label=region=eu&label=service=users"},
			{"page-index", "version=billing@1.0.0"},
			{"page-index", "version=users@1.0.0"},
			{"page-index", "version=users@1.0.1"},
		} {
			s.Post(sample.Text(post[0], "v1.0.0"), post[1])
			s.awaitAlerts()
		}
		for path, want := range map[string]string{"/all": "[new1 new2]", "/production": "[new1]", "/eu": "[new1]", "/users": "[new1 new2]"} {
			s.equal(path, hook.told(path), want)
		}
		listed := webtest.JSON[wire.List[wire.Destination]](s.Admin("GET", project+"/destinations", "")).Items
		s.equal("the first, and its deliveries", fmt.Sprint(listed[0].URL, " ", len(listed[0].Deliveries)), hook.URL+"/all 2")
		s.equal("a refusal", fmt.Sprint(listed[4].Refused, " ", listed[4].Deliveries[0].Error), "true the webhook answered 410 channel_is_archived")
		s.Admin("POST", fmt.Sprint(project, "/destinations/", gone.ID, "/test"), "").Want(200, "channel_is_archived")
		s.Admin("POST", project+"/destinations/1/test", "").Want(200, `"error":null`)

		s.Admin("PATCH", "/api/v1/projects/acme/other", `{}`).Want(200)
		s.Admin("DELETE", "/api/v1/projects/acme/other/destinations/1", "").Want(404)
		s.Admin("POST", project+"/destinations", `{"url":"kim@example.com"}`).Want(400, "--smtp-url")
		s.Admin("POST", project+"/destinations", `{"url":""}`).Want(400, "https://")
	})
}

func TestAnAlertGoesToTheOwners(t *testing.T) {
	tell(t, quickAlerts, func(s story) {
		hook, revisions := newReceiver(s.t), sourcetest.Revisions()
		for i := range revisions {
			revisions[i] = sourcetest.With(revisions[i], "CODEOWNERS", "* @acme/all\n/till/ @acme/sales\n")
		}
		s.turnOn(sourcetest.Repository(s.t, revisions))
		s.destination(hook.URL+"/sales", `,"owners":["@Acme/Sales"]`)
		s.destination(hook.URL+"/others", `,"owners":["@acme/all"]`)
		s.destination(hook.URL+"/chat", `,"kind":"mattermost"`)
		s.till("no-buyer", "v1.0.0")
		s.awaitAlerts()
		s.equal("told", fmt.Sprint(hook.told("/sales"), hook.told("/others")), "[new1] []")
		chat := hook.bodies["/chat"][0]
		s.equal("the message has the owner, and no code: "+chat, fmt.Sprint(strings.Contains(chat, "acme/sales"), strings.Contains(chat, buyerLine)), "true false")
	})
}

func TestAnAlertOutlivesAnOutageAndDelaysNoOther(t *testing.T) {
	tell(t, quickAlerts, func(s story) {
		hook := newReceiver(s.t)
		s.Admin("PATCH", project, `{}`).Want(200)
		for range 6 {
			s.destination(hook.URL+"/hangs", "")
		}
		last := s.destination(hook.URL+"/last", "")
		hook.down.Store(true)
		s.crash("nil-author", "v1.0.0")
		var listed []wire.Destination
		webtest.Eventually(s.t, "a failed delivery", func() bool {
			listed = webtest.JSON[wire.List[wire.Destination]](s.Admin("GET", project+"/destinations", "")).Items
			return listed[6].LastError != ""
		})
		for _, d := range listed {
			if d.ID != last.ID {
				s.Admin("DELETE", fmt.Sprint(project, "/destinations/", d.ID), "").Want(204)
			}
		}
		s.Stop()
		s.exec(`DELETE FROM river_job`) // as after a restore: the news is in the events, and not in a job
		hook.down.Store(false)
		config := quickAlerts
		config.Database = s.database
		s.Server = webtest.Start(s.t, config)
		s.awaitAlerts()
		s.equal("told", hook.told("/last"), "[new1]")
	})
}

// A mailbox is a session of a real SMTP server.
type mailbox struct {
	to      []string
	letters chan string
}

func (*mailbox) Reset()                               {}
func (*mailbox) Logout() error                        { return nil }
func (*mailbox) Mail(string, *smtp.MailOptions) error { return nil }

func (m *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	m.to = append(m.to, to)
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	letter, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	m.letters <- fmt.Sprintf("%v %s [%s]\n%s", m.to, letter.Header.Get("Subject"), letter.Header.Get("Bcc"), text)
	return err
}

func TestAnAlertByEMail(t *testing.T) {
	t.Parallel()
	letters := make(chan string, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{letters: letters}, nil }))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go server.Serve(listener) //nolint:errcheck // it ends with Close
	defer server.Close()
	config := quickAlerts
	config.Database = storetest.New(t, "sqlite")
	if config.Mail, err = alert.NewMail("smtp://"+listener.Addr().String(), "crashes@example.com"); err != nil {
		t.Fatal(err)
	}
	s := story{webtest.Start(t, config), t, config.Database}
	s.crash("nil-author", "v1.0.0")
	s.change("PATCH", 1, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
	s.equal("kind", s.destination("kim@example.com, Lee <lee@example.com>", "").Kind, "email")
	s.destination("mailto:nobody@example.com", "")
	s.Post(sample.Text("nil-author", "v1.1.0"), "label=service=billing&label=environment=production")
	s.awaitAlerts()
	letter := <-letters
	for _, want := range []string{"[kim@example.com lee@example.com] acme/shelf: 1 regression []", "billing", "v1.1.0, production", "book.go:", "2 crashes", "was fixed in v1.1.0", "/clusters/1"} {
		s.equal("the letter has "+want+": "+letter, strings.Contains(letter, want), true)
	}
	s.Admin("GET", project+"/destinations", "").Want(200, `"refused":true`, "no such user")
	s.Admin("POST", project+"/destinations", `{"url":"mailto:kim@example.com\r\nBcc: x@example.com"}`).Want(400)
}
