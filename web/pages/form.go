package pages

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/dejapanic/dejapanic/internal/clock"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/app"
	"github.com/dejapanic/dejapanic/web/auth"
)

// Every form that changes something has the same habits:
//
//   - It carries its page's id, so that sending it again repeats nothing.
//   - It carries its page's address, and the answer leads back there.
//   - If it sets something, it carries what the page showed, and is refused once that has changed.
//   - The next page says what was done. A refusal shows the form as it was typed, by page.value, lines, ticked and picked.
//
// A request without these fields, as from a script, is simply carried out.

const (
	maxFormBytes = 1 << 20
	// A double click, or a reload within this time, gets the first answer again.
	replayTime = time.Minute
	maxReplays = 64

	doneCookie = "dejapanic_done"
)

// sentForms holds the answers to the latest forms. The database knows the older ones, and other replicas'.
type sentForms struct {
	sending singleflight.Group
	answers *clock.Cache[string, *recordedAnswer]
}

func newSentForms(c clock.Clock) *sentForms {
	return &sentForms{answers: clock.NewCache[string, *recordedAnswer](c, maxReplays, replayTime)}
}

type recordedAnswer struct {
	status int
	header http.Header
	bytes.Buffer
}

func (a *recordedAnswer) Header() http.Header    { return a.header }
func (a *recordedAnswer) WriteHeader(status int) { a.status = status }

// form reads a form, and lets h carry it out once.
func (p *Pages) form(h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if err := r.ParseForm(); err != nil {
			return problem.New(http.StatusBadRequest, "the form did not arrive whole, or is over %d MiB: send it again", maxFormBytes>>20)
		}
		user := auth.UserOf(r.Context())
		if r.PostFormValue("page") == "" {
			return h(w, r)
		}
		if !user.SignedIn() { // only those who are signed in are shown such a form
			pg := p.page(r, "Signed out", app.Scope{}).refusing(r, errSignedOut)
			return render(w, r, pg, signedOutPage(pg))
		}
		key := digest(user.Name, r.URL.RequestURI(), r.PostForm)
		// The first click's request is given up when the second is sent, and must still finish.
		r = r.WithContext(context.WithoutCancel(r.Context()))
		result, err, _ := p.sent.sending.Do(key, func() (any, error) { return p.sendOnce(key, h, r) })
		if err != nil {
			return err
		}
		answer := result.(*recordedAnswer)
		maps.Copy(w.Header(), answer.header)
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.Bytes()) // a failed write means that the browser has gone
		return nil
	}
}

func (p *Pages) sendOnce(key string, h handler, r *http.Request) (*recordedAnswer, error) {
	if answer, ok := p.sent.answers.Get(key); ok {
		return answer, nil
	}
	answer := &recordedAnswer{status: http.StatusOK, header: http.Header{}}
	first, err := p.app.Store.ClaimForm(r.Context(), key)
	if err != nil {
		return nil, err
	}
	if !first {
		return answer, done(answer, r, back(r, "/"), "That form had been sent already, so nothing was done again.")
	}
	if err := h(answer, r); err != nil || answer.status >= http.StatusBadRequest {
		return answer, errors.Join(err, p.app.Store.ReleaseForm(r.Context(), key))
	}
	p.sent.answers.Add(key, answer)
	return answer, nil
}

func digest(values ...any) string {
	text, _ := json.Marshal(values) // they are strings, numbers and times
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

func newPageID() string { return rand.Text()[:16] }

var errSignedOut = problem.New(http.StatusForbidden, "you were signed out after you opened the page, so nothing was saved")

var errStale = problem.New(http.StatusConflict,
	"this was changed after you opened the page, so nothing was saved: it now shows as it stands, and you can make your change again")

// unchanged fails if a form was made for other values than these. See formSaw.
func unchanged(r *http.Request, values ...any) error {
	if saw := r.PostFormValue("saw"); saw != "" && saw != digest(values...) {
		return errStale
	}
	return nil
}

// back is the page that a form was on, or else usual.
func back(r *http.Request, usual string) string {
	if from := r.PostFormValue("from"); from != "" && localPath(from) == from {
		return from
	}
	return usual
}

// done leads to a page, which then says what was done.
func done(w http.ResponseWriter, r *http.Request, path, format string, args ...any) error {
	said := base64.RawURLEncoding.EncodeToString([]byte(shorten(fmt.Sprintf(format, args...), 1000)))
	http.SetCookie(w, &http.Cookie{Name: doneCookie, Value: said, Path: "/", MaxAge: 60, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	return redirect(w, r, path)
}

// takeDone returns what done has left for this page, and forgets it.
func takeDone(w http.ResponseWriter, r *http.Request) string {
	cookie, err := r.Cookie(doneCookie)
	if err != nil {
		return ""
	}
	http.SetCookie(w, &http.Cookie{Name: doneCookie, Path: "/", MaxAge: -1})
	said, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // a damaged one says nothing
	return string(said)
}
