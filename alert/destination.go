package alert

import (
	"context"
	"crypto/rand"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

const maxDestinations, maxChoices = 20, 20

// New returns a destination of a project's that is yet to be saved.
func New(projectID int64) *store.Destination {
	return &store.Destination{ProjectID: projectID, Secret: rand.Text(), Choice: store.AlertChoice{Events: Usual}}
}

// First returns a project's first destination, or else a new signed webhook.
func (s *Service) First(ctx context.Context, projectID int64) (*store.Destination, error) {
	all, err := s.DB.Destinations(ctx, projectID)
	if len(all) > 0 {
		return all[0], nil
	}
	d := New(projectID)
	d.Kind = Webhook
	return d, err
}

// Save checks a destination and stores it. Without a kind, it gets the one that its address suggests.
func (s *Service) Save(ctx context.Context, d *store.Destination) error {
	d.URL = strings.TrimSpace(d.URL)
	if !strings.Contains(d.URL, ":") && strings.Contains(d.URL, "@") {
		d.URL = mailto + d.URL
	}
	if d.Kind == "" {
		d.Kind = kindFor(d.URL).Name
	}
	if err := s.checkAddress(d); err != nil {
		return err
	}
	if err := checkChoice(d.Choice); err != nil {
		return err
	}
	others, err := s.DB.Destinations(ctx, d.ProjectID)
	if err != nil {
		return err
	}
	if d.ID == 0 && len(others) >= maxDestinations {
		return problem.Invalid("a project has at most %d destinations: delete one first", maxDestinations)
	}
	return s.DB.SaveDestination(ctx, d)
}

func (s *Service) checkAddress(d *store.Destination) error {
	if KindNamed(d.Kind).Name != d.Kind {
		return problem.Invalid("%.40q is no kind of destination: choose among slack, discord, teams, mattermost, email and webhook", d.Kind)
	}
	if d.Kind == email {
		if s.Mail == nil {
			return problem.Invalid("e-mail needs a mail server: start dejapanic with --smtp-url and --smtp-from")
		}
		_, err := recipients(d.URL)
		return err
	}
	u, err := url.Parse(d.URL)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || !utf8.ValidString(d.URL) {
		return problem.Invalid("the webhook's address must start with https:// or http://")
	}
	return nil
}

func checkChoice(c store.AlertChoice) error {
	for _, name := range c.Events {
		if !slices.ContainsFunc(Events, func(e Event) bool { return e.Name == name }) {
			return problem.Invalid("%.40q is no event: choose among new, regression, recurrence, spike and unignored", name)
		}
	}
	isBadPattern := func(pattern string) bool {
		_, err := path.Match(pattern, "")
		return err != nil
	}
	switch {
	case !areNames(c.Branches) || slices.ContainsFunc(c.Branches, isBadPattern):
		return problem.Invalid("give up to %d branches, by name or like release/*", maxChoices)
	case !areNames(c.Components):
		return problem.Invalid("give up to %d components, like billing", maxChoices)
	case !areNames(c.Owners):
		return problem.Invalid("give up to %d owners, as CODEOWNERS has them, like @acme/payments", maxChoices)
	case len(c.Components) > 0 && c.Labels.Get(label.Service) != "":
		return problem.Invalid("name the services as components, or one as the label service, but not both")
	}
	return nil
}

func areNames(names []string) bool {
	return len(names) <= maxChoices && !slices.ContainsFunc(names, func(name string) bool {
		return name == "" || len(name) > 250 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl)
	})
}
