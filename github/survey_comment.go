package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/github/issuetext"
	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/store"
)

// CommentOutcome is what became of the one comment that an issue may get. It is empty if the issue has none.
type CommentOutcome string

// The outcomes.
const (
	CommentPosted    CommentOutcome = "posted"
	CommentEdited    CommentOutcome = "edited"
	CommentUnchanged CommentOutcome = "unchanged"
)

// comment goes by what GitHub shows and not by the store, which may be lost or out of date.
func (at *visit) comment(ctx context.Context, issue *store.Listing, answer *Judgement) (CommentOutcome, error) {
	api, repo, text := at.service.Access.WithoutApp(), at.project.Name, answer.Answer.Comment()
	own, err := ownComment(ctx, api, repo, issue.Number)
	if err != nil {
		return "", fmt.Errorf("read the comments on issue %d: %w", issue.Number, err)
	}
	method, path, outcome := http.MethodPost, rest.IssuePath(repo, issue.Number)+"/comments", CommentPosted
	switch {
	case own == nil && (!answer.WorthTelling() || issue.State != "open" || issue.Locked):
		return "", nil
	case own != nil && answer.Partial != "": // it may say more than this run could learn
		return CommentUnchanged, nil
	case own != nil && strings.TrimSpace(strings.ReplaceAll(own.Body, "\r\n", "\n")) == text:
		return CommentUnchanged, nil
	case own != nil:
		method, path, outcome = http.MethodPatch, fmt.Sprintf("repos/%s/issues/comments/%d", repo, own.ID), CommentEdited
	}
	err = api.Send(ctx, method, path, map[string]string{"body": text}, nil)
	if rest.HasStatus(err, http.StatusForbidden) {
		err = fmt.Errorf("%w; the token needs the permission issues: write", err)
	}
	if err != nil {
		return "", fmt.Errorf("comment on issue %d: %w", issue.Number, err)
	}
	return outcome, nil
}

// ownComment finds the marked comment. Anyone can copy the marker, so it counts only
// from the token's own account, or from a bot: a workflow's token cannot ask who it is.
func ownComment(ctx context.Context, api rest.Client, repo string, number int) (*rest.Comment, error) {
	comments, err := api.CommentsOf(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	var self *struct{ Login string }
	for _, c := range comments {
		if !strings.HasPrefix(c.Body, issuetext.Marker) {
			continue
		}
		if strings.HasSuffix(c.User.Login, "[bot]") {
			return &c, nil
		}
		if self == nil {
			self = &struct{ Login string }{}
			if _, err := api.Get(ctx, "user", "", self); err != nil && !rest.Absent(err) {
				return nil, err
			}
		}
		if self.Login != "" && strings.EqualFold(self.Login, c.User.Login) {
			return &c, nil
		}
	}
	return nil, nil
}
