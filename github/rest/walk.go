package rest

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/dejapanic/dejapanic/internal/guard"
	"github.com/dejapanic/dejapanic/store"
)

const (
	pageSize = 100
	// pagesAhead lets fetching go on while earlier pages are read and stored.
	pagesAhead = 32
	// GitHub ends the comment list at page 300, so a walk starts afresh well before.
	deepPage = 250
	// maxOverlap is how many comments a page may repeat in order to start from a time, not an offset.
	maxOverlap = 5
	// lag allows for GitHub's whole seconds, and for a change that its lists show a moment late.
	lag = 2 * time.Second
)

// List is one of the two that hold a repository's texts.
type List[T any] struct {
	path  string
	query url.Values
	post  func(*T) *Post
	// byUpdate says that it is ordered by last change, and has offsets but no cursors.
	byUpdate bool
}

// Issues lists a repository's, oldest first, an order that edits do not disturb.
func Issues(repo string) List[Issue] {
	return List[Issue]{
		path: "repos/" + repo + "/issues", query: url.Values{"state": {"all"}, "sort": {"created"}},
		post: func(i *Issue) *Post { return &i.Post },
	}
}

// Comments lists all of a repository's.
func Comments(repo string) List[Comment] {
	return List[Comment]{
		path: "repos/" + repo + "/issues/comments", query: url.Values{"sort": {"updated"}},
		post: func(c *Comment) *Post { return &c.Post }, byUpdate: true,
	}
}

// from returns the first page of what has changed at or after a time.
func (l List[T]) from(since time.Time) string {
	address := l.path + "?" + l.query.Encode() + "&direction=asc&per_page=" + strconv.Itoa(pageSize)
	if since.IsZero() {
		return address
	}
	// Whether GitHub includes the second itself is not documented.
	return address + "&since=" + since.Add(-time.Second).UTC().Format(time.RFC3339)
}

// Page is some items, and where the walk stands once they are stored.
type Page[T any] struct {
	Items []T
	Walk  store.Walk
	Err   error
}

// Walk fetches the rest of a list, one request at a time, until ctx ends.
func (l List[T]) Walk(ctx context.Context, c Client, w store.Walk) <-chan Page[T] {
	pages := make(chan Page[T], pagesAhead)
	go func() {
		defer close(pages)
		for {
			p := Page[T]{Err: guard.ErrPanic}
			guard.Do(func() { p = l.fetch(ctx, c, w) })
			select {
			case pages <- p:
			case <-ctx.Done():
				return
			}
			w = p.Walk
			if p.Err != nil || w.Next == "" {
				return
			}
		}
	}()
	return pages
}

func (l List[T]) fetch(ctx context.Context, c Client, w store.Walk) Page[T] {
	address, first, etag := w.Next, w.Next == "", ""
	if first {
		address = l.from(w.Since)
		if address == w.ETagURL {
			etag = w.ETag
		}
	}
	items := make([]T, 0, pageSize)
	a, err := c.getPage(ctx, address, etag, &items)
	if l.byUpdate && HasStatus(err, http.StatusUnprocessableEntity) && sinceOf(l.from(w.Latest)) > sinceOf(address) {
		w.Next = l.from(w.Latest) // the list ends sooner than it used to
		return Page[T]{Walk: w}
	}
	if err != nil || a.Unchanged {
		return Page[T]{Walk: w, Err: err}
	}
	if first {
		w.Began, w.ETag, w.ETagURL = a.Date, "", ""
	}
	known := w.Highest
	for i := range items {
		p := l.post(&items[i])
		// A page can repeat the end of the one before, and a later walk has what was edited.
		if p.ID > known || w.Since.IsZero() && p.UpdatedAt.After(w.Latest) {
			w.Read++
		}
		w.Highest = max(w.Highest, p.ID)
	}
	for i := range items {
		if at := l.post(&items[i]).UpdatedAt; at.After(w.Latest) {
			w.Latest = at
		}
	}
	w.Next = l.after(address, a.Next, items)
	if w.Next != "" {
		return Page[T]{Items: items, Walk: w}
	}
	// What changed during the walk may be on a page that was already read.
	w.Since = w.Began.Add(-lag)
	if w.Latest.Before(w.Since) {
		w.Since = w.Latest
	}
	if first && len(items) < pageSize {
		w.ETag, w.ETagURL = a.ETag, address
	}
	return Page[T]{Items: items, Walk: w}
}

// after returns the page that follows the one at address. Where it is cheap, that
// starts at a time: an edit or deletion shifts offsets, which would skip a comment.
func (l List[T]) after(address, link string, items []T) string {
	byUpdate := func(a, b T) int { return l.post(&a).UpdatedAt.Compare(l.post(&b).UpdatedAt) }
	if !l.byUpdate || len(items) == 0 || link == "" && len(items) < pageSize || !slices.IsSortedFunc(items, byUpdate) {
		return link
	}
	last := l.post(&items[len(items)-1]).UpdatedAt
	fresh := l.from(last)
	if sinceOf(fresh) <= sinceOf(address) {
		return link
	}
	overlap := len(items) - slices.IndexFunc(items, func(item T) bool { return !l.post(&item).UpdatedAt.Before(last.Add(-time.Second)) })
	depth, _ := strconv.Atoi(parameter(address, "page"))
	if link == "" || depth >= deepPage || overlap <= min(maxOverlap, len(items)/2) {
		return fresh
	}
	return link
}

// sinceOf returns a time as text, which sorts as the time does.
func sinceOf(address string) string { return parameter(address, "since") }

func parameter(address, name string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Query().Get(name)
}
