package github

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// WebhookPath is where GitHub delivers events.
const WebhookPath = "/webhooks/github"

// maxDelivery is far above the events that matter, whose texts have at most 65,536 characters each.
const maxDelivery = 4 << 20

var webhookEvents = []string{"issues", "issue_comment", "pull_request", "milestone", "release", "repository"}

// HasWebhook reports whether the server has a secret to check deliveries with.
func (s *Service) HasWebhook() bool { return s.webhookSecret != "" }

// TakeDelivery takes a webhook's delivery as a sign that something has changed, and asks for a run to find out what.
func (s *Service) TakeDelivery(w http.ResponseWriter, r *http.Request) error {
	payload, err := s.verified(w, r)
	if err != nil || !slices.Contains(webhookEvents, gh.WebHookType(r)) {
		return err
	}
	var event struct {
		Repository store.Repo             `json:"repository"`
		Issue      struct{ Number int32 } `json:"issue"`
		Pull       struct{ Number int32 } `json:"pull_request"`
	}
	if err := json.Unmarshal(payload, &event); err != nil {
		return problem.New(http.StatusBadRequest, "the body is not one of GitHub's events: %.200s", err.Error())
	}
	projects, err := s.db.TouchTrackers(r.Context(), event.Repository.ID, event.Repository.Name, int(max(event.Issue.Number, event.Pull.Number)))
	for _, id := range projects {
		if err == nil {
			err = s.wake(r.Context(), id, false)
		}
	}
	return err
}

func (s *Service) verified(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if !s.HasWebhook() {
		return nil, problem.New(http.StatusForbidden, "the webhook is off: start the server with --github-webhook-secret")
	}
	unsigned := problem.New(http.StatusForbidden, "the signature is missing or wrong: give GitHub the same secret as --github-webhook-secret")
	signature := r.Header.Get(gh.SHA256SignatureHeader)
	if !strings.HasPrefix(signature, "sha256=") {
		return nil, unsigned
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDelivery))
	if err != nil {
		return nil, err
	}
	if gh.ValidateSignature(signature, body, []byte(s.webhookSecret)) != nil {
		return nil, unsigned
	}
	if !strings.HasPrefix(string(body), "payload=") {
		return body, nil
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, problem.New(http.StatusBadRequest, "the body is neither JSON nor a form")
	}
	return []byte(form.Get("payload")), nil
}
