package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/ingest/sentry"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/refusal"
	"github.com/dejapanic/dejapanic/web/upload"
)

// DSN returns what a Sentry SDK needs to send to a project, given the server's address.
func DSN(server, token string, projectID int64) string {
	scheme, rest, _ := strings.Cut(server, "://")
	return fmt.Sprintf("%s://%s@%s/%d", scheme, token, rest, projectID)
}

// storePath is where older SDKs post an event, with no envelope.
const storePath = "/store/"

// itemTypes are those that are counted under their own names. A sender must not make up metrics.
var itemTypes = strings.Fields("transaction span attachment session sessions client_report check_in log trace_metric profile profile_chunk feedback user_report")

func (s *Service) serveEnvelope(w http.ResponseWriter, r *http.Request) {
	answer := map[string]string{}
	id, err := s.takeEnvelope(w, r)
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		answer["detail"] = refuseEnvelope(w, r, err)
	} else if id != "" {
		answer["id"] = id
	}
	_ = json.NewEncoder(w).Encode(answer) // a failed write means that the client has gone
}

// refuseEnvelope writes the headers of a refusal, and returns its words. Only 429 makes an SDK pause.
func refuseEnvelope(w http.ResponseWriter, r *http.Request, err error) string {
	e := *refusal.Of(r, err)
	if errors.Is(err, upload.ErrBusy) {
		e.Status = http.StatusTooManyRequests
	}
	refusal.SetHeaders(w, &e)
	if e.Status == http.StatusTooManyRequests {
		w.Header().Set("X-Sentry-Rate-Limits", fmt.Sprintf("%d::key", int(e.RetryAfter.Seconds())))
	}
	w.Header().Set("X-Sentry-Error", e.Detail)
	w.WriteHeader(e.Status)
	return e.Detail
}

func (s *Service) takeEnvelope(w http.ResponseWriter, r *http.Request) (eventID string, err error) {
	key, err := requestKey(r)
	if err != nil {
		return "", err
	}
	var projectID int64
	if key != "" {
		projectID, err = s.authoriseKey(w, r, key)
	} else {
		err = s.config.AllowStranger(w, r) // until the envelope shows its DSN
	}
	if err != nil {
		return "", err
	}
	body, places, err := s.config.Uploads.ReadWhole(w, r, key != "")
	if err != nil {
		return "", err
	}
	defer places.Close()
	if strings.HasSuffix(r.URL.Path, storePath) {
		body = sentry.Wrap(body)
	}
	header, rest, err := sentry.ReadHeader(body)
	if err != nil && key != "" { // without a key, that is the first thing to say
		return "", invalidEnvelope(err)
	}
	if key, err = oneKey(key, dsnKey(header.DSN)); err == nil && projectID == 0 {
		projectID, err = s.authoriseKey(w, r, key)
	}
	if err != nil {
		return "", err
	}
	return s.takeItems(r, projectID, header, rest)
}

func (s *Service) takeItems(r *http.Request, projectID int64, header sentry.Header, text []byte) (eventID string, err error) {
	items, err := sentry.ReadItems(text)
	if err != nil {
		return "", invalidEnvelope(err)
	}
	var (
		crashes []ingest.Submission
		dropped []string
	)
	eventID = sentry.NormalID(header.EventID)
	for _, item := range items {
		if item.Type != "event" {
			if !slices.Contains(itemTypes, item.Type) {
				item.Type = "other"
			}
			dropped = append(dropped, item.Type)
			continue
		}
		var found []ingest.Submission
		if found, eventID, err = sentry.ReadEvent(header, item.Payload); err != nil {
			return "", invalidEnvelope(err)
		}
		crashes = found
		if len(found) == 0 {
			dropped = append(dropped, Stackless)
		}
	}
	if err := s.submit(r.Context(), projectID, crashes); err != nil {
		return "", err
	}
	for _, kind := range dropped {
		s.drop(projectID, "sentry", kind, 1)
	}
	return eventID, nil
}

func invalidEnvelope(err error) error {
	if errors.Is(err, sentry.ErrTooLarge) {
		return problem.New(http.StatusRequestEntityTooLarge, "%s", err)
	}
	return problem.New(http.StatusBadRequest, "%s", err)
}

func (s *Service) authoriseKey(w http.ResponseWriter, r *http.Request, key string) (int64, error) {
	if key == "" {
		return 0, problem.New(http.StatusForbidden, "the request has no key: copy the DSN from the project's settings")
	}
	projectID, err := s.authorise(w, r, key)
	if err == nil && strconv.FormatInt(projectID, 10) != chi.URLParam(r, "project") {
		return 0, problem.New(http.StatusForbidden, "the key is another project's: its DSN ends in /%d", projectID)
	}
	return projectID, err
}

func requestKey(r *http.Request) (string, error) {
	return oneKey(headerKey(r.Header.Get("X-Sentry-Auth")), headerKey(r.Header.Get("Authorization")), r.URL.Query().Get("sentry_key"))
}

// oneKey returns the key that all the places agree on, as the protocol requires.
func oneKey(keys ...string) (string, error) {
	key := cmp.Or(keys...)
	if slices.ContainsFunc(keys, func(other string) bool { return other != "" && other != key }) {
		return "", problem.New(http.StatusForbidden, "the request has two different keys: send one")
	}
	return key, nil
}

var keyInHeader = regexp.MustCompile(`^(?i:Bearer) +(\S+)|(?:^|[ ,])sentry_key=\s*"?([^\s,"]+)`)

// headerKey reads "Sentry sentry_version=7, sentry_key=KEY", or a bearer token.
func headerKey(header string) string {
	if m := keyInHeader.FindStringSubmatch(header); m != nil {
		return m[1] + m[2]
	}
	return ""
}

func dsnKey(dsn string) string {
	u, err := url.Parse(dsn)
	if err != nil {
		return ""
	}
	return u.User.Username()
}
