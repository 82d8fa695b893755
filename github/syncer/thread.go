package syncer

import (
	"slices"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// A thread is an issue with all that has been found in it.
type thread struct {
	*store.Listing
	finds   []*store.Find
	changed bool
	// wasClosed says that an earlier run saw it closed.
	wasClosed bool
}

func (t *thread) find(commentID int64, file string) *store.Find {
	at := slices.IndexFunc(t.finds, func(f *store.Find) bool { return f.CommentID == commentID && f.File == file })
	if at < 0 {
		return nil
	}
	return t.finds[at]
}

func (t *thread) drop(gone func(*store.Find) bool) {
	before := len(t.finds)
	t.finds = slices.DeleteFunc(t.finds, gone)
	t.changed = t.changed || len(t.finds) < before
}

func (t *thread) put(found *store.Find) {
	t.drop(func(f *store.Find) bool { return f.CommentID == found.CommentID && f.File == found.File })
	t.finds, t.changed = append(t.finds, found), true
}

// ownCrash reports whether a comment supplies the dump that its author left out of their issue.
func (t *thread) ownCrash(p *rest.Post, found *store.Find) bool {
	if p.User.Login == "" || p.User.Login == "ghost" || p.User.Login != t.Author {
		return false
	}
	return !slices.ContainsFunc(t.finds, func(f *store.Find) bool {
		return !f.Mention && f.CommentID != found.CommentID && slices.ContainsFunc(f.Dumps, func(d store.Dump) bool { return d.Signature != "" })
	})
}

// addedAfterClose reports whether a stranger has put another crash into an issue
// that was closed already. As a link, it would let them resolve any cluster by that fix.
func (t *thread) addedAfterClose(p *rest.Post, found *store.Find, dumps []store.Dump) bool {
	if p.Trusted() || t.State != "closed" || found.CommentID == 0 && !t.wasClosed || found.CommentID != 0 && !p.UpdatedAt.After(t.ClosedAt) {
		return false
	}
	return slices.ContainsFunc(dumps, func(d store.Dump) bool {
		return !slices.ContainsFunc(t.finds, func(f *store.Find) bool {
			return !f.Mention && slices.ContainsFunc(f.Dumps, func(had store.Dump) bool { return had.Signature == d.Signature })
		})
	})
}

// repeats reports whether a crash is a copy of one elsewhere in the issue. A
// quotation may be any part of its original, so less has to match.
func (t *thread) repeats(found *store.Find, d store.Dump, c *parse.Crash, quoted bool) bool {
	for _, f := range t.finds {
		if f.CommentID == found.CommentID && f.File == found.File || found.CommentID == 0 && f.CommentID != 0 {
			continue
		}
		for _, earlier := range f.Dumps {
			if earlier.Exact == d.Exact && (d.Version == "" || d.Version == earlier.Version) ||
				quoted && (earlier.Signature == d.Signature || earlier.Message == d.Message || c.Kind == parse.KindTrace || c.Incomplete()) {
				return true
			}
		}
	}
	return false
}

// dropCopiesOf forgets the comments whose dumps an edit has moved up into the body.
func (t *thread) dropCopiesOf(body *store.Find) {
	for _, f := range t.finds {
		others := slices.ContainsFunc(f.Dumps, func(d store.Dump) bool {
			return !slices.ContainsFunc(body.Dumps, func(own store.Dump) bool {
				return own.Exact == d.Exact && (d.Version == "" || d.Version == own.Version)
			})
		})
		if f.CommentID != 0 && !others {
			f.Dumps, f.ReportID = nil, ""
		}
	}
}
