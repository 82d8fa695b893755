// Package alert tells a project's webhook of new and regressed clusters, and of what else it has chosen. The
// events table is its outbox: a job sends all that is waiting as one message,
// so a storm is one summary and a failed delivery loses nothing.
package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/dejapanic/dejapanic/store"
)

const (
	// maxNews is as far as one message counts.
	maxNews = 10_000
	// After these attempts, some 16 minutes, the next scan starts afresh.
	maxAttempts = 6
)

type scanArgs struct{}

func (scanArgs) Kind() string { return "alert_scan" }

type deliverArgs struct {
	ProjectID int64 `json:"project_id"`
}

func (deliverArgs) Kind() string { return "alert_deliver" }

func (deliverArgs) InsertOpts() river.InsertOpts {
	return river.InsertOpts{MaxAttempts: maxAttempts, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
}

// Register adds the jobs that send alerts, at most one message a project every period.
func Register(jobs *river.Config, s *store.DB, baseURL string, period time.Duration) {
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[scanArgs]) error {
		spikeErr := findSpikes(ctx, s)
		projects, err := s.ProjectsToAlert(ctx)
		err = errors.Join(err, spikeErr)
		for _, id := range projects {
			if _, err := river.ClientFromContext[*sql.Tx](ctx).Insert(ctx, deliverArgs{id}, nil); err != nil {
				return err
			}
		}
		return err
	}))
	river.AddWorker(jobs.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[deliverArgs]) error {
		if err := deliver(ctx, s, baseURL, job.Args.ProjectID); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		return nil // the project or its webhook is gone
	}))
	jobs.PeriodicJobs = append(jobs.PeriodicJobs, river.NewPeriodicJob(river.PeriodicInterval(period),
		func() (river.JobArgs, *river.InsertOpts) { return scanArgs{}, &river.InsertOpts{MaxAttempts: 1} },
		&river.PeriodicJobOpts{RunOnStart: true}))
}

func deliver(ctx context.Context, s *store.DB, baseURL string, projectID int64) error {
	hook, err := s.Alert(ctx, projectID)
	if err != nil {
		return err
	}
	news, err := s.News(ctx, projectID, hook.LastEventID, maxNews)
	if err != nil || len(news) == 0 {
		return err
	}
	project, err := s.ProjectByID(ctx, projectID)
	if err != nil {
		return err
	}
	wanted, err := chosen(ctx, s, hook, project, news)
	if err != nil {
		return err
	}
	if len(wanted) == 0 {
		return s.RecordAlert(ctx, projectID, news[0].ID, hook.LastError, hook.Refused)
	}
	m, err := compose(ctx, s, baseURL, project, wanted)
	if err != nil {
		return err
	}
	err = post(ctx, hook, m)
	if refused, final := errors.AsType[refusal](err); final {
		return s.RecordAlert(ctx, projectID, news[0].ID, string(refused), true)
	}
	if err != nil {
		return errors.Join(err, s.RecordAlert(ctx, projectID, hook.LastEventID, err.Error(), false))
	}
	return s.RecordAlert(ctx, projectID, news[0].ID, "", false)
}

// A refusal is an answer that sending the same again would not change.
type refusal string

func (r refusal) Error() string { return string(r) }

func post(ctx context.Context, hook *store.Alert, m *message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's address is not valid")
	}
	mac := hmac.New(sha256.New, []byte(hook.Secret))
	mac.Write(body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Dejapanic-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	// A redirect would lead somewhere that the administrator did not choose.
	client := http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("the webhook could not be reached: %w", errors.Unwrap(err)) // without the URL, which is a secret
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return fmt.Errorf("the webhook answered %d", status)
	}
	// Slack names the cause in a word, such as channel_is_archived.
	cause, _ := io.ReadAll(io.LimitReader(response.Body, 100))
	return refusal(strings.TrimSpace(fmt.Sprintf("the webhook answered %d %s", response.StatusCode, bytes.Join(bytes.Fields(cause), []byte(" ")))))
}
