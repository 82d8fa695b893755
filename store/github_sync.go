package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// Sync is how far a project has been brought in step with GitHub.
type Sync struct {
	// Imports and Nudges count the runs that people, and that events, have asked for.
	Imports, Nudges int64
	Progress
}

// Wanted reports whether a run has been asked for since the latest began.
func (s *Sync) Wanted() bool { return s.Imports > s.ImportsServed || s.Nudges > s.NudgesServed }

// Progress is all that a run needs in order to go on after a restart.
type Progress struct {
	ImportsServed int64 `json:"imports_served"`
	NudgesServed  int64 `json:"nudges_served"`
	// Phase is empty between runs. Asked says that a person is waiting for this one.
	Phase      string    `json:"phase"`
	Asked      bool      `json:"asked"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at"`

	Repo     Repo `json:"repo"`
	Issues   Walk `json:"issues"`
	Comments Walk `json:"comments"`
	// Imported says that the first import is complete. Baseline is the highest issue that it saw.
	Imported bool `json:"imported"`
	Baseline int  `json:"baseline"`

	// Trouble is why the run waits until WaitUntil or, if that is zero, why it failed.
	Trouble   string    `json:"trouble"`
	WaitUntil time.Time `json:"wait_until"`
	Retries   int       `json:"retries"`
	// PutOff says what the latest run has left for the next, and why.
	PutOff []string `json:"put_off,omitempty"`
}

// Repo is a repository, with the names that GitHub gives its fields.
type Repo struct {
	ID            int64  `json:"id"`
	Name          string `json:"full_name"`
	Private       bool   `json:"private"`
	DefaultBranch string `json:"default_branch"`
	HasIssues     *bool  `json:"has_issues"`
	Owner         struct {
		Type string `json:"type"`
	} `json:"owner"`
}

// Walk is a position in one of GitHub's lists.
type Walk struct {
	// Next is the page to read, or empty between walks.
	Next string `json:"next"`
	// Since is how far the list is known to have been read.
	Since time.Time `json:"since"`
	// Began is GitHub's time at the first page, and Latest the last change seen.
	Began  time.Time `json:"began"`
	Latest time.Time `json:"latest"`
	// ETag belongs to the page at ETagURL. It is kept only if the whole list fitted on that page.
	ETag    string `json:"etag"`
	ETagURL string `json:"etag_url"`
	// Read counts the items in all walks, and Highest is the greatest id among them.
	Read    int   `json:"read"`
	Highest int64 `json:"highest"`
}

// Tracker is what is stored of one project's dealings with GitHub.
type Tracker struct {
	s       *Queries
	project int64
}

// Tracker returns the stored state of one project's sync with GitHub.
func (s *Queries) Tracker(projectID int64) Tracker { return Tracker{s, projectID} }

// TrackersDue lists the projects whose next run has been asked for or is due.
func (s *Queries) TrackersDue(ctx context.Context) ([]int64, error) {
	return queryAll(ctx, s, scanValue[int64], `SELECT project_id FROM github_syncs WHERE due_at <= $1 OR imports + nudges > served`, toMillis(s.Now()))
}

// TouchTrackers asks for a run of the projects that follow a repository or its
// issue, and for a look at that issue. Number 0 stands for none.
func (s *Queries) TouchTrackers(ctx context.Context, repoID int64, repo string, number int) (projects []int64, err error) {
	repo = strings.ToLower(clip(repo, maxName))
	err = s.transact(ctx, func(tx *Queries) error {
		err := tx.exec(ctx, `UPDATE github_checks SET checked_at = 0, etag = ''
			WHERE issue_id IN (SELECT id FROM issues WHERE repo_key = $1 AND number = $2)`, repo, number)
		if err != nil {
			return err
		}
		projects, err = queryAll(ctx, tx, scanValue[int64], `
			UPDATE github_syncs SET nudges = nudges + 1
			WHERE repo_id = $1 AND repo_id <> 0 OR project_id IN (
				SELECT project_id FROM project_names WHERE name = $2
				UNION SELECT k.project_id FROM issues i JOIN github_checks k ON k.issue_id = i.id WHERE i.repo_key = $2 AND (i.number = $3 OR $3 = 0))
			RETURNING project_id`, repoID, repo, number)
		return err
	})
	return projects, err
}

// Sync returns [ErrNotFound] for a project that does not follow GitHub.
func (t Tracker) Sync(ctx context.Context) (*Sync, error) {
	return queryOne(ctx, t.s, func(rows *sql.Rows) (*Sync, error) {
		var s Sync
		return &s, rows.Scan(&s.Imports, &s.Nudges, asJSON{&s.Progress})
	}, `SELECT imports, nudges, progress FROM github_syncs WHERE project_id = $1`, t.project)
}

// Ask asks for a run: an import, or only a look at what the project already follows.
func (t Tracker) Ask(ctx context.Context, toImport bool) error {
	imports, nudges := 0, 1
	if toImport {
		imports, nudges = 1, 0
	}
	return t.s.exec(ctx, `
		INSERT INTO github_syncs (project_id, imports, nudges) VALUES ($1, $2, $3)
		ON CONFLICT (project_id) DO UPDATE SET imports = github_syncs.imports + $2, nudges = github_syncs.nudges + $3`, t.project, imports, nudges)
}

// SaveProgress also says when to go on.
func (t Tracker) SaveProgress(ctx context.Context, p *Progress, due time.Time) error {
	return t.s.exec(ctx, `UPDATE github_syncs SET progress = $2, served = $3, due_at = $4 WHERE project_id = $1`,
		t.project, asJSON{p}, p.ImportsServed+p.NudgesServed, toMillis(due))
}

// SaveRepo brings the project's name, visibility and default branch in line with its repository.
func (t Tracker) SaveRepo(ctx context.Context, repo Repo, lastBranch string) (saved *Project, err error) {
	err = t.s.locked(ctx, t.project, func(tx *Tx) error {
		p := tx.Project
		if err := tx.exec(ctx, `UPDATE github_syncs SET repo_id = $2, private = $3 WHERE project_id = $1`, p.ID, repo.ID, repo.Private); err != nil {
			return err
		}
		if err := tx.Tracker(p.ID).SetPrivate(ctx, p.Name, repo.Private); err != nil {
			return err
		}
		saved, err = tx.EditProject(ctx, p.ID, func(p *Project) {
			p.Public = p.Public && !repo.Private
			if p.DefaultBranch == "" || p.DefaultBranch == lastBranch { // else a maintainer chose it
				p.DefaultBranch = clip(repo.DefaultBranch, maxName)
			}
		})
		return err
	})
	if err != nil || strings.EqualFold(saved.Name, repo.Name) {
		return saved, err
	}
	// A transaction of its own, so that a name that is taken does not keep the project public.
	return t.rename(ctx, repo.Name)
}

func (t Tracker) rename(ctx context.Context, name string) (renamed *Project, err error) {
	err = t.s.locked(ctx, t.project, func(tx *Tx) error {
		p := tx.Project
		if renamed, err = tx.EditProject(ctx, p.ID, func(p *Project) { p.Name = name }); err != nil {
			return err
		}
		issues, err := queryAll(ctx, tx.Queries, scanIssue, `SELECT `+issueColumns+` FROM issues i WHERE repo_key = $1`, strings.ToLower(p.Name))
		if err != nil {
			return err
		}
		for _, i := range issues {
			i.URL, i.Repo = strings.Replace(i.URL, "/"+i.Repo+"/", "/"+name+"/", 1), name
			if err := tx.Tracker(p.ID).MoveIssue(ctx, i.ID, i); err != nil {
				return err
			}
		}
		return nil
	})
	return renamed, err
}

// checkVisibility refuses to publish what was read from a private repository.
func (s *Queries) checkVisibility(ctx context.Context, p *Project) error {
	if !p.Public {
		return nil
	}
	_, err := queryOne(ctx, s, scanValue[int64], `SELECT project_id FROM github_syncs WHERE project_id = $1 AND private`, p.ID)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return problem.Invalid("%s is private on GitHub, so its project cannot be public", p.Name)
}

// Ancestry returns what SaveAncestry stored, or [ErrNotFound].
func (t Tracker) Ancestry(ctx context.Context, fix, build string) (bool, error) {
	return queryOne(ctx, t.s, scanValue[bool], `SELECT has_fix FROM github_ancestry WHERE project_id = $1 AND fix = $2 AND build = $3`, t.project, fix, build)
}

// SaveAncestry remembers whether a commit or tag includes a fixing commit.
func (t Tracker) SaveAncestry(ctx context.Context, fix, build string, has bool) error {
	return t.s.exec(ctx, `INSERT INTO github_ancestry (project_id, fix, build, has_fix) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, t.project, fix, build, has)
}
