package auth

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/dejapanic/dejapanic/internal/problem"
)

const (
	stateCookie = "dejapanic_signin"
	stateLife   = 10 * time.Minute // that of a provider's code
)

// An attempt is a sign-in that has gone to another site. A cookie holds it meanwhile.
type attempt struct{ state, nonce, verifier, next string }

func (s *Service) begin(w http.ResponseWriter, next string) attempt {
	a := attempt{state: rand.Text(), nonce: rand.Text(), verifier: oauth2.GenerateVerifier(), next: next}
	s.setCookie(w, stateCookie, url.Values{"state": {a.state}, "nonce": {a.nonce}, "verifier": {a.verifier}, "next": {next}}.Encode(), stateLife)
	return a
}

// resume returns the attempt that a browser has come back from, once.
func (s *Service) resume(w http.ResponseWriter, r *http.Request) (attempt, error) {
	begun, err := url.ParseQuery(s.cookie(r, stateCookie))
	if err != nil || begun.Get("state") == "" || begun.Get("state") != r.FormValue("state") {
		return attempt{}, problem.New(http.StatusBadRequest, "this sign-in did not start here, or took over ten minutes: start again")
	}
	s.setCookie(w, stateCookie, "", -time.Second)
	return attempt{state: begun.Get("state"), nonce: begun.Get("nonce"), verifier: begun.Get("verifier"), next: begun.Get("next")}, nil
}
