package githubtest

import (
	"slices"
	"strings"
	"time"
)

// Author is who wrote something. The zero Author is a deleted account.
type Author struct{ Login, Association string }

// Some authors.
var (
	Reporter   = Author{"reporter", "NONE"}
	Passerby   = Author{"passerby", "CONTRIBUTOR"}
	Maintainer = Author{"maintainer", "MEMBER"}
	bot        = Author{"dejapanic[bot]", "NONE"}
)

type text struct {
	id               int64
	author           Author
	body             string
	created, updated time.Time
	rendered         []byte // its JSON, until it changes
}

// Issue is an issue or a pull request.
type Issue struct {
	Number int
	text
	repo                     *Repo
	title, reason, milestone string
	closed, merged           time.Time
	pull, locked, deleted    bool
	mergeCommit, base        string
	movedTo, closer          *Issue
	labels                   []string
	comments                 []*Comment
	timeline                 []object
}

// Comment is a comment on an issue.
type Comment struct {
	text
	issue *Issue
}

// Issue opens one as [Reporter]. An empty body is sent as null.
func (r *Repo) Issue(title, body string) *Issue { return r.IssueBy(Reporter, title, body) }

// IssueBy opens one.
func (r *Repo) IssueBy(author Author, title, body string) (i *Issue) {
	r.g.change(func() { i = r.open(author, title, body) })
	return i
}

// Pull opens a pull request.
func (r *Repo) Pull(title, body string) (i *Issue) {
	r.g.change(func() {
		i = r.open(Maintainer, title, body)
		i.pull, i.base = true, "trunk"
	})
	return i
}

func (r *Repo) open(author Author, title, body string) *Issue {
	i := &Issue{Number: len(r.issues) + 1, repo: r, title: title, text: r.g.write(author, body)}
	r.issues = append(r.issues, i)
	return i
}

func (g *GitHub) write(author Author, body string) text {
	return text{id: g.newID(), author: author, body: body, created: g.now, updated: g.now}
}

// Get returns an issue by its number, or nil.
func (r *Repo) Get(number int) *Issue {
	r.g.mu.Lock()
	defer r.g.mu.Unlock()
	return r.get(number)
}

func (r *Repo) get(number int) *Issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

func (i *Issue) change(do func()) {
	i.repo.g.change(func() {
		do()
		i.touch()
	})
}

func (i *Issue) touch() { i.updated, i.rendered = i.repo.g.now, nil }

// Edit replaces the body.
func (i *Issue) Edit(body string) { i.change(func() { i.body = body }) }

// Lock locks the conversation.
func (i *Issue) Lock() { i.change(func() { i.locked = true }) }

// SetMilestone puts it in a closed milestone.
func (i *Issue) SetMilestone(title string) { i.change(func() { i.milestone = title }) }

// Close closes it by hand: as "completed", "not_planned" or "duplicate".
func (i *Issue) Close(reason string) { i.change(func() { i.close(reason, nil, "") }) }

// Fix closes it by a new commit, whose hash it returns.
func (i *Issue) Fix() string { return i.FixFrom(i.repo) }

// FixFrom is like Fix, with a commit in any repository.
func (i *Issue) FixFrom(r *Repo) (commit string) {
	i.change(func() {
		commit = r.commit()
		i.close("completed", r, commit)
	})
	return commit
}

func (i *Issue) close(reason string, from *Repo, commit string) {
	i.closed, i.reason, i.closer = i.repo.g.now, reason, nil
	event := object{"event": "closed", "created_at": i.closed, "actor": i.repo.g.user(Maintainer), "commit_id": nil, "commit_url": nil}
	if from != nil {
		event["commit_id"], event["commit_url"] = commit, from.api()+"/commits/"+commit
	}
	i.timeline = append(i.timeline, event)
	i.touch()
}

// Merge merges a pull request that refers to some issues, and returns its commit.
// It closes those that its body says it fixes, with no commit in their timelines.
func (i *Issue) Merge(refers ...*Issue) (commit string) {
	i.change(func() {
		commit = i.repo.commit()
		i.merge(commit, refers)
		for _, other := range refers {
			if strings.Contains(i.body, "Fixes "+other.reference()) {
				other.close("completed", nil, "")
				other.closer = i
			}
		}
	})
	return commit
}

func (i *Issue) merge(commit string, refers []*Issue) {
	i.close("", nil, "")
	i.merged, i.mergeCommit = i.closed, commit
	for _, other := range refers {
		other.timeline = append(other.timeline, object{"event": "cross-referenced", "created_at": i.created, "source": object{"type": "issue", "issue": i.object()}})
	}
}

// Reopen reopens it.
func (i *Issue) Reopen() { i.change(i.reopen) }

func (i *Issue) reopen() {
	i.closed, i.reason = time.Time{}, "reopened"
	i.timeline = append(i.timeline, object{"event": "reopened", "created_at": i.repo.g.now})
	i.touch()
}

// Delete deletes it. No list shows that.
func (i *Issue) Delete() { i.change(i.remove) }

func (i *Issue) remove() {
	i.deleted = true
	i.repo.comments = slices.DeleteFunc(i.repo.comments, func(c *Comment) bool { return c.issue == i })
}

// Transfer moves it to another repository, and returns it there.
func (i *Issue) Transfer(to *Repo) *Issue {
	i.change(func() {
		i.remove()
		i.movedTo = to.open(i.author, i.title, i.body)
		i.movedTo.created = i.created
	})
	return i.movedTo
}

// Comment adds one as [Passerby].
func (i *Issue) Comment(body string) *Comment { return i.CommentBy(Passerby, body) }

// CommentBy adds one.
func (i *Issue) CommentBy(author Author, body string) (c *Comment) {
	i.change(func() { c = i.comment(author, body) })
	return c
}

// CommentAtOnce adds several within one second, as a migration from another tracker does.
func (i *Issue) CommentAtOnce(bodies ...string) {
	i.change(func() {
		for _, body := range bodies {
			i.comment(Passerby, body)
		}
	})
}

func (i *Issue) comment(author Author, body string) *Comment {
	c := &Comment{issue: i, text: i.repo.g.write(author, body)}
	i.comments, i.repo.comments = append(i.comments, c), append(i.repo.comments, c)
	i.touch()
	return c
}

// Edit replaces the body.
func (c *Comment) Edit(body string) { c.issue.repo.g.change(func() { c.edit(body) }) }

func (c *Comment) edit(body string) {
	r := c.issue.repo
	c.body, c.updated, c.rendered = body, r.g.now, nil
	r.comments = append(slices.DeleteFunc(r.comments, c.is), c)
}

func (c *Comment) is(other *Comment) bool { return c == other }

// Delete deletes it. No list shows that.
func (c *Comment) Delete() {
	i := c.issue
	i.repo.g.change(func() {
		i.comments, i.repo.comments, i.rendered = slices.DeleteFunc(i.comments, c.is), slices.DeleteFunc(i.repo.comments, c.is), nil
	})
}

// View is an issue as a visitor sees it.
type View struct {
	URL, Title, Body, State string
	Labels, Comments        []string
}

// View returns how it stands.
func (i *Issue) View() View {
	i.repo.g.mu.Lock()
	defer i.repo.g.mu.Unlock()
	v := View{URL: i.page(), Title: i.title, Body: i.body, State: i.state(), Labels: slices.Clone(i.labels)}
	for _, c := range i.comments {
		v.Comments = append(v.Comments, c.body)
	}
	return v
}
