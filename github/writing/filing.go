package writing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// GitHub may take an issue and still fail to answer. So a filing is recorded
// first, with a marker that its body carries, and whoever meets the marker links the issue.

const (
	markerStart = "<!-- dejapanic filing "
	// filingTime is longer than the requests of one filing can take.
	filingTime = 2 * time.Minute
	// After filingLife, an issue that has not turned up was never filed.
	filingLife = time.Hour
)

// HasFilingMarker reports whether an issue's body says that it was filed from here.
func HasFilingMarker(body string) bool { return strings.Contains(body, markerStart) }

// File opens an issue for a cluster that has no open one, and links it.
func (w *Writer) File(ctx context.Context, p *store.Project, c *triage.Cluster, d Draft, actor string) error {
	if err := untracked(p, c); err != nil {
		return err
	}
	if strings.TrimSpace(d.Title) == "" {
		return problem.Invalid("an issue needs a title")
	}
	return w.byHand(ctx, p, func(send sender) error {
		repo, err := send.prepareFiling(ctx, p)
		if err != nil {
			return err
		}
		return send.fileOnce(ctx, p, repo, c.ID, d, actor)
	})
}

// prepareFiling asks for the repository as it is now, and links the issues of any filings that got no answer.
func (s sender) prepareFiling(ctx context.Context, p *store.Project) (store.Repo, error) {
	// A write does not follow a rename, and the title must be hidden if the repository is private.
	repo := store.Repo{Name: p.Name}
	if _, err := s.github.Get(ctx, "repos/"+p.Name, "", &repo); err != nil {
		return repo, err
	}
	return repo, s.writer.SettleFilings(ctx, p, s.github, repo)
}

func (s sender) fileOnce(ctx context.Context, p *store.Project, repo store.Repo, clusterID int64, d Draft, actor string) error {
	ctx = context.WithoutCancel(ctx) // an issue that is filed must be linked, even if the browser has gone
	filing, retried, err := s.claim(ctx, clusterID, actor)
	if err != nil {
		return err
	}
	filed, failed := s.file(ctx, p, repo, filing, d)
	if failed == nil {
		return s.writer.Adopt(ctx, p, repo, filed)
	}
	doubt := inDoubt(failed)
	if err := s.endFiling(ctx, filing.Marker, doubt != nil || retried); err != nil || doubt == nil {
		return cmp.Or(err, failed)
	}
	return problem.New(http.StatusBadGateway,
		"%s, so the issue may or may not be filed: if it is, it will be linked here, and filing it again cannot repeat it", plainly(doubt))
}

func untracked(p *store.Project, c *triage.Cluster) error {
	if open := OpenIssue(p, c); open != nil {
		return problem.New(http.StatusConflict, "issue %d already tracks this crash", open.Number)
	}
	return nil
}

// claim lets one filing at a time go ahead for a cluster. A retry keeps the marker of the one that got no answer.
func (s sender) claim(ctx context.Context, clusterID int64, actor string) (filing store.Filing, retried bool, err error) {
	filing = store.Filing{ClusterID: clusterID, Marker: markerStart + rand.Text() + " -->", Actor: actor, At: s.clock().Now()}
	err = s.tracker.EditWriting(ctx, func(writing *store.Writing) error {
		at := slices.IndexFunc(writing.Filings, func(f store.Filing) bool { return f.ClusterID == clusterID })
		retried = at >= 0
		if !retried {
			writing.Filings = append(writing.Filings, filing)
			return nil
		}
		earlier := writing.Filings[at]
		if !earlier.Unanswered && s.clock().Since(earlier.At) < filingTime {
			return problem.New(http.StatusConflict, "an issue about this crash is being filed just now: reload the page in a moment")
		}
		filing.Marker = earlier.Marker
		writing.Filings[at] = filing
		return nil
	})
	return filing, retried, err
}

func (s sender) file(ctx context.Context, p *store.Project, repo store.Repo, filing store.Filing, d Draft) (*rest.Issue, error) {
	// Another filing may have ended since the cluster was read.
	c, err := s.writer.DB.Cluster(ctx, filing.ClusterID)
	if err != nil {
		return nil, err
	}
	if err := untracked(p, c); err != nil {
		return nil, err
	}
	if err := s.spend(ctx); err != nil {
		return nil, err
	}
	body := d.Body + "\n\n" + filing.Marker
	filed := rest.Issue{Post: rest.Post{Body: body}}
	return &filed, s.github.Send(ctx, http.MethodPost, "repos/"+repo.Name+"/issues", map[string]string{"title": d.Title, "body": body}, &filed)
}

// endFiling forgets a filing or, if it is unanswered, keeps it to be looked for.
func (s sender) endFiling(ctx context.Context, marker string, unanswered bool) error {
	return s.tracker.EditWriting(ctx, func(writing *store.Writing) error {
		switch at := slices.IndexFunc(writing.Filings, func(f store.Filing) bool { return f.Marker == marker }); {
		case at < 0: // a run has met its issue meanwhile
		case unanswered:
			writing.Filings[at].Unanswered = true
		default:
			writing.Filings = slices.Delete(writing.Filings, at, at+1)
		}
		return nil
	})
}

// Adopt links an issue to the cluster that it was filed for, if it is that of a filing.
func (w *Writer) Adopt(ctx context.Context, p *store.Project, repo store.Repo, filed *rest.Issue) error {
	s := sender{writer: w, tracker: w.DB.Tracker(p.ID)}
	writing, err := s.tracker.Writing(ctx)
	at := slices.IndexFunc(writing.Filings, func(f store.Filing) bool { return strings.Contains(filed.Body, f.Marker) })
	if err != nil || at < 0 {
		return err
	}
	filing, listing := writing.Filings[at], issuetext.Listing(w.Access.Site, repo.Name, filed)
	issue := issuetext.Stored(repo, listing)
	if err := w.Maintain.Link(ctx, filing.ClusterID, issue, filing.Actor); errors.Is(err, store.ErrNotFound) {
		return s.endFiling(ctx, filing.Marker, false) // its cluster has been deleted
	} else if err != nil {
		return err
	}
	// Its dump is counted already, so an import must take it as read.
	if reading, _ := issuetext.ReadLog(strings.NewReader(filed.Body)); reading != nil {
		dumps := issuetext.DumpsOf(reading, issuetext.VersionFor(reading, listing.Version))
		if err := s.tracker.SaveFinds(ctx, issue.ID, []*store.Find{{Digest: issuetext.Digest(dumps), Dumps: dumps}}); err != nil {
			return err
		}
	}
	return s.endFiling(ctx, filing.Marker, false)
}

// SettleFilings looks among a repository's newest issues for those whose filing got no answer.
func (w *Writer) SettleFilings(ctx context.Context, p *store.Project, github rest.Client, repo store.Repo) error {
	t := w.DB.Tracker(p.ID)
	writing, err := t.Writing(ctx)
	if err != nil || len(writing.Filings) == 0 || repo.Name == "" {
		return err
	}
	var newest []rest.Issue
	if _, err := github.Get(ctx, "repos/"+repo.Name+"/issues?state=all&sort=created&direction=desc&per_page=100", "", &newest); err != nil {
		return err
	}
	for _, issue := range slices.Backward(newest) {
		if !HasFilingMarker(issue.Body) {
			continue
		}
		if err := w.Adopt(ctx, p, repo, &issue); err != nil {
			return err
		}
	}
	return t.EditWriting(ctx, func(writing *store.Writing) error {
		writing.Filings = slices.DeleteFunc(writing.Filings, func(f store.Filing) bool { return w.DB.Clock().Since(f.At) > filingLife })
		return nil
	})
}
